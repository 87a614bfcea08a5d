// What the parts of the whole-tick benchmark share.
#ifndef LS_BENCH_CROWD_PARTS_H
#define LS_BENCH_CROWD_PARTS_H

#include "base/numbers.h"
#include "bench/support/bench.h"
#include "games/crowd/crowd_world.h"

static inline void hashed_ticks(ls_world *world, uint32_t ticks) {
    ls_error error;
    while (ticks--) {
        require(ls_world_step(world, NULL, &error), error.message);
        (void)ls_world_hash(world);
    }
}

static inline ls_tuning tuning_on(ls_pool *pool) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = pool ? ls_pool_executor(pool) : NULL;
    return tuning;
}

void measure_memory(const ls_module *module);
void measure_hash_share(const ls_module *module);
void measure_small_change(const ls_module *module);
void measure_armies(void);

#endif
