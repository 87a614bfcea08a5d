// A sender and a mirror, joined by a seeded bad network whose clock is the update.
#ifndef LS_TESTS_STREAM_LINK_H
#define LS_TESTS_STREAM_LINK_H

#include "state_mirror/mirror.h"
#include "state_sender/sender.h"

typedef struct link_packet {
    ls_buffer bytes;
    uint64_t due;
    bool is_ack;
} link_packet;

typedef struct state_link {
    ls_sender *sender;
    ls_mirror *mirror;
    ls_send_options options;
    uint64_t seed, now;
    // All of these act in both directions but damage, which only datagrams get.
    uint32_t loss_percent, duplicate_percent, damage_percent;
    uint32_t delay, jitter; // In updates, each way.
    // Told of each datagram after the mirror, and of each ack, whose result is LS_MIRROR_APPLIED.
    void (*observer)(struct state_link *link, ls_bytes bytes, bool is_ack, ls_mirror_result result);
    void *data;
    link_packet *packets;
    uint32_t packet_count, packet_capacity;
    uint64_t update_bytes; // Of the last update, with overhead.
} state_link;

// A perfect link with no budget. The callback gets the link as its data.
state_link *link_create(ls_stream *stream, const ls_schema *schema, ls_viewer viewer,
                        ls_presence_callback *callback);
void link_destroy(state_link *link);

// One update, the datagrams that are due, an ack, and the acks that are due.
void link_update(state_link *link, const ls_capture *capture);
// One update whose datagrams are appended as blobs, and not delivered. Returns how many.
uint32_t link_intercept(state_link *link, const ls_capture *capture, ls_buffer *datagrams);
// Updates until the sender is settled, and says whether that came within the limit.
bool link_settle(state_link *link, const ls_capture *capture, uint32_t most_updates);

#endif
