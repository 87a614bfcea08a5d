// The server's counters. To add one, add a field here, add to it with ls_total_add, and print it in
// http/metrics.c. A count that a room makes arrives through ls_room_counts.
#ifndef LS_HOST_TOTALS_H
#define LS_HOST_TOTALS_H

#include "room_task/room_task.h"
#include <stdatomic.h>

#define LS_TICK_BUCKETS 12

// Any thread may add to these.
typedef struct ls_totals {
    atomic_ullong ticks, late_ticks, tick_ns, tick_buckets[LS_TICK_BUCKETS];
    atomic_ullong desyncs, view_mismatches, late_inputs, orders;
    atomic_ullong rooms_opened, refusals, recording_failures;
    atomic_ullong room_restarts, rooms_failed, rooms_set_aside;
} ls_totals;

static inline void ls_total_add(atomic_ullong *total, uint64_t amount) {
    if (amount)
        atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

// The upper bounds of the tick-time histogram: 125 microseconds, doubling.
static inline uint64_t ls_tick_bucket_ns(uint32_t bucket) { return UINT64_C(125000) << bucket; }

static inline void ls_totals_add_counts(ls_totals *totals, const ls_room_counts *counts) {
    if (counts->ticked) {
        uint32_t bucket = 0;
        while (bucket < LS_TICK_BUCKETS && counts->tick_ns > ls_tick_bucket_ns(bucket))
            bucket++;
        ls_total_add(&totals->ticks, 1);
        ls_total_add(&totals->tick_ns, counts->tick_ns);
        if (bucket < LS_TICK_BUCKETS)
            ls_total_add(&totals->tick_buckets[bucket], 1);
    }
    ls_total_add(&totals->late_ticks, counts->late_ticks);
    ls_total_add(&totals->late_inputs, counts->late_inputs);
    ls_total_add(&totals->orders, counts->orders);
    ls_total_add(&totals->desyncs, counts->desyncs);
    ls_total_add(&totals->view_mismatches, counts->view_mismatches);
    ls_total_add(&totals->refusals, counts->refusals);
    ls_total_add(&totals->recording_failures, counts->recording_failures);
    ls_total_add(&totals->room_restarts, counts->restarts);
    ls_total_add(&totals->rooms_failed, counts->failures);
    ls_total_add(&totals->rooms_set_aside, counts->set_aside);
}

#endif
