// Which datagrams a mirror has applied or failed to rebuild, and the acks that say so.
#ifndef LS_STREAM_RECEIPTS_H
#define LS_STREAM_RECEIPTS_H

#include "stream/record.h"

#define LS_ACK_REPEATS 4 // Each receipt is in at least this many acks.

// Start from all zeros.
typedef struct ls_receipts {
    uint64_t newest;
    uint64_t applied[LS_ACK_WINDOW / 64]; // By sequence number, modulo the window.
    // The oldest datagram applied before each of the last acks and since the one before it, or 0.
    uint64_t oldest[LS_ACK_REPEATS];
    struct {
        uint64_t sequence, until_ack;
    } failures[LS_MAX_ACK_FAILURES];
    uint64_t failure_total, ack_total;
    bool due;
} ls_receipts;

// False for a duplicate, and for one too old to tell.
bool ls_receipts_is_new(const ls_receipts *receipts, uint64_t sequence);
void ls_receipts_add(ls_receipts *receipts, uint64_t sequence);
void ls_receipts_add_failure(ls_receipts *receipts, uint64_t sequence);
void ls_receipts_write_ack(ls_receipts *receipts, ls_buffer *out);

#endif
