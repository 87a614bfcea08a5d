// The hash's share of a tick, and its cost after a small change.
#include "parts.h"

enum { ROUNDS = 7 };

static void add_hash_span(void *total, const char *name, uint32_t worker LS_UNUSED,
                          uint64_t begin_ns, uint64_t end_ns) {
    *(uint64_t *)total += strcmp(name, "hash") == 0 ? end_ns - begin_ns : 0;
}

void measure_hash_share(const ls_module *module) {
    printf("\nHashing's share of the tick, by the engine's profiler, on 1 worker\n");
    for (int32_t units = 100000; units <= 1000000; units *= 10) {
        ls_error error;
        ls_world *world = crowd_world(module, (Crowd){units, 0}, tuning_on(NULL), &error);
        require(world, error.message);
        hashed_ticks(world, TICKS_A_SORT);
        uint64_t hashing = 0, begin = ls_now_ns();
        ls_world_profile(world,
                         &(ls_profiler){sizeof(ls_profiler), &hashing, ls_now_ns, add_hash_span});
        hashed_ticks(world, TICKS_A_SORT * (uint32_t)(4000000 / units));
        printf("  %7d units  %.1f%%\n", units,
               100.0 * (double)hashing / (double)(ls_now_ns() - begin));
        ls_world_destroy(world);
    }
}

static uint64_t time_hash(ls_world *world, const ls_entity *entities, uint32_t count, int32_t n) {
    const ls_value values[] = {LS_VALUE(Unit, n, n), LS_VALUE(Position, n, n), LS_VALUE(Side, n),
                               LS_VALUE(Walk, n, n, n, n, 1), LS_VALUE(Fight, n, n)};
    ls_error error;
    for (size_t i = 0; i < LS_COUNT_OF(values); i++)
        require(ls_world_apply(world, LS_COMMAND_SET, entities, count, values[i], &error),
                error.message);
    uint64_t begin = ls_now_ns(), hash = ls_world_hash(world), taken = ls_now_ns() - begin;
    LS_ASSERT(hash == ls_world_hash_from_scratch(world));
    return taken;
}

void measure_small_change(const ls_module *module) {
    enum { UNITS = 1000000 };
    ls_error error;
    ls_world *world = crowd_world(module, (Crowd){UNITS, 0}, tuning_on(NULL), &error);
    require(world, error.message);
    uint32_t count;
    const ls_entity *ids =
        ls_view_batches(ls_world_view(world, &crowd_units, NULL), &count)->entities;
    uint64_t all = UINT64_MAX, some = UINT64_MAX;
    for (int32_t round = 0; round < ROUNDS; round++) {
        all = ls_min_u64(all, time_hash(world, ids, UNITS, round));
        some = ls_min_u64(some, time_hash(world, ids + UNITS / 3, UNITS / 100, -round - 1));
    }
    printf("\n%d units: the hash takes %.3f ms after all change, and %.3f after an adjacent 1%% "
           "do: %.0fx faster\n",
           UNITS, (double)all / 1e6, (double)some / 1e6, (double)all / (double)some);
    ls_world_destroy(world);
}
