// Which datagrams a mirror has applied or failed to rebuild, and the acks that say so.
#ifndef LS_STATE_MIRROR_ACK_WINDOW_H
#define LS_STATE_MIRROR_ACK_WINDOW_H

#include "state_codec/record.h"

#define LS_ACK_REPEATS 4 // Each sequence number is reported in at least this many acks.

// Start from all zeros.
typedef struct ls_ack_window {
    uint64_t newest;
    uint64_t applied[LS_ACK_WINDOW / 64]; // By sequence number, modulo the window.
    // For each recent interval between acks, the oldest datagram applied in it, or 0. An ack
    // reaches back to the oldest of these.
    uint64_t oldest[LS_ACK_REPEATS];
    struct {
        uint64_t sequence, until_ack;
    } failures[LS_MAX_ACK_FAILURES];
    uint64_t failure_total, ack_total;
    bool due;
} ls_ack_window;

// False for a duplicate, and for one too old to tell.
bool ls_ack_window_is_new(const ls_ack_window *ack_window, uint64_t sequence);
void ls_ack_window_add(ls_ack_window *ack_window, uint64_t sequence);
void ls_ack_window_add_failure(ls_ack_window *ack_window, uint64_t sequence);
void ls_ack_window_write_ack(ls_ack_window *ack_window, ls_buffer *out);

#endif
