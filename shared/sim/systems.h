// Running one system: prepare it, run its batches in any order on any threads, and finish it.
#ifndef LS_SIM_SYSTEMS_H
#define LS_SIM_SYSTEMS_H

#include "sim/call.h"

// Delivers the events that it is first to receive, and returns whether its conditions hold.
bool ls_system_begin(ls_world *world, ls_scheduled *system);

// Brings `batches` and `row_count` up to date.
void ls_system_cut_batches(ls_world *world, ls_scheduled *system);

// For the rows and task forms. Gives the number of batches to run. False past the budget.
bool ls_system_prepare(ls_world *world, ls_scheduled *system, uint32_t *batch_count);
// Runs `count` batches from `first` on, in order.
void ls_system_run_batches(ls_world *world, ls_scheduled *system, uint32_t first, uint32_t count,
                           uint32_t worker);
// Merges its reductions, and checks the singletons that it wrote.
void ls_system_finish(ls_world *world, ls_scheduled *system, uint32_t batch_count);

// Marks and checks what the `write` terms reached in some rows.
void ls_system_wrote(ls_call *call, const ls_visit *visit, void *const *data, uint32_t first,
                     uint32_t count);

// The widest path that the system has and the world allows.
static inline ls_simd ls_system_simd(const ls_world *world, const ls_scheduled *system) {
    ls_simd simd = world->simd;
    while (!system->system->run[simd])
        simd--;
    return simd;
}

#endif
