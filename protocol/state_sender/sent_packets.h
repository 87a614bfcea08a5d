// The datagrams that a sender remembers, and what each ack means for the pages in them.
#ifndef LS_STATE_SENDER_SENT_PACKETS_H
#define LS_STATE_SENDER_SENT_PACKETS_H

#include "state_sender/page_baselines.h"

#define LS_MAX_SENT_PACKETS 4096

// Start from all zeros. Both rings have a power of two of places, and are indexed by counters.
typedef struct ls_sent_packets {
    struct ls_sent_packet *ring;
    struct ls_sent_record *records;
    uint32_t ring_capacity, record_capacity;
    uint64_t forgotten, sent; // The ring holds sequence numbers `forgotten + 1` to `sent`.
    uint64_t resolved;        // Every datagram up to this one is acknowledged or presumed lost.
    uint64_t newest_acknowledged;
    uint64_t first_record, record_total;
    uint64_t unacknowledged; // The sum of that count over all pages' baselines.
    uint64_t repairs;
} ls_sent_packets;

void ls_sent_packets_free(ls_sent_packets *packets);
void ls_sent_packets_warm(const ls_sent_packets *packets);

// Adds a record to the datagram being built. If an audit is lost, nothing needs sending again.
void ls_sent_packets_add_record(ls_sent_packets *packets, ls_page_baselines *baselines,
                                uint64_t range, bool is_audit);
// Ends that datagram, whose sequence number is then `sent`.
void ls_sent_packets_finish(ls_sent_packets *packets, uint64_t update);

bool ls_sent_packets_acknowledge(ls_sent_packets *packets, ls_bytes ack, ls_error *error);

#endif
