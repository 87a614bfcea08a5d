// The server's counters. To add one, add a field here and print it in http/metrics.c.
// A count that a room makes arrives through ls_room_counts.
#ifndef LS_HOST_TOTALS_H
#define LS_HOST_TOTALS_H

#include "room_task/room_task.h"

#define LS_TICK_BUCKETS 12

// For the event loop's thread.
typedef struct ls_totals {
    uint64_t ticks, late_ticks, tick_ns, tick_buckets[LS_TICK_BUCKETS];
    uint64_t desyncs, view_mismatches, late_inputs, orders;
    uint64_t rooms_opened, refusals, recording_failures;
    uint64_t room_restarts, rooms_failed, rooms_set_aside;
} ls_totals;

// The upper bounds of the tick-time histogram: 125 microseconds, doubling.
static inline uint64_t ls_tick_bucket_ns(uint32_t bucket) { return UINT64_C(125000) << bucket; }

static inline void ls_totals_add_counts(ls_totals *totals, const ls_room_counts *counts) {
    if (counts->ticked) {
        uint32_t bucket = 0;
        while (bucket < LS_TICK_BUCKETS && counts->tick_ns > ls_tick_bucket_ns(bucket))
            bucket++;
        totals->ticks++;
        totals->tick_ns += counts->tick_ns;
        if (bucket < LS_TICK_BUCKETS)
            totals->tick_buckets[bucket]++;
    }
    totals->late_ticks += counts->late_ticks;
    totals->late_inputs += counts->late_inputs;
    totals->orders += counts->orders;
    totals->desyncs += counts->desyncs;
    totals->view_mismatches += counts->view_mismatches;
    totals->refusals += counts->refusals;
    totals->recording_failures += counts->recording_failures;
    totals->room_restarts += counts->restarts;
    totals->rooms_failed += counts->failures;
    totals->rooms_set_aside += counts->set_aside;
}

#endif
