// The tick of the bundled game `armies`.
#include "games/bundled.h"
#include "parts.h"

static uint64_t time_armies(uint32_t units, uint32_t workers, uint32_t ticks) {
    char settings[32];
    (void)snprintf(settings, sizeof settings, "{\"units\": %u}", units);
    ls_error error;
    ls_pool *pool = ls_pool_create(workers, &error);
    require(pool, error.message);
    ls_tuning tuning = tuning_on(pool);
    ls_world_options options = ls_world_defaults();
    options.settings_json = settings;
    options.tuning = &tuning;
    ls_world *world = ls_world_create(ls_bundled_game("armies"), &options, &error);
    require(world, error.message);
    hashed_ticks(world, TICKS_A_SORT);
    uint64_t begin = ls_now_ns();
    hashed_ticks(world, ticks);
    uint64_t taken = ls_now_ns() - begin;
    ls_world_destroy(world);
    ls_pool_destroy(pool);
    return taken / ticks;
}

void measure_armies(void) {
    static const struct {
        uint32_t units, ticks;
    } sizes[] = {{20000, 320}, {100000, 160}, {1000000, 32}};
    printf("\narmies: mean ms a hashed tick, best of 2\n");
    for (size_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        uint64_t best[2] = {UINT64_MAX, UINT64_MAX};
        for (uint32_t run = 0; run < 4; run++)
            best[run % 2] =
                ls_min_u64(best[run % 2], time_armies(sizes[i].units, run % 2 + 1, sizes[i].ticks));
        printf("  %7u units  1 worker %7.3f  2 workers %7.3f  %.2fx as fast\n", sizes[i].units,
               (double)best[0] / 1e6, (double)best[1] / 1e6, (double)best[0] / (double)best[1]);
    }
}
