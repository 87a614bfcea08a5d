// What the parts of the whole-tick benchmark share.
#ifndef LS_BENCH_MEASURE_H
#define LS_BENCH_MEASURE_H

#include "base/error.h"
#include "base/numbers.h"
#include "games/crowd/crowd_world.h"
#include "os/clock.h"
#include <stdio.h>
#include <stdlib.h>

#define COMPONENT_BYTES 48

static inline void require(bool succeeded, const ls_error *error) {
    if (!succeeded) {
        (void)fprintf(stderr, "bench_crowd: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static inline void hashed_ticks(ls_world *world, uint32_t ticks) {
    ls_error error;
    while (ticks--) {
        require(ls_world_step(world, NULL, &error), &error);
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
