// The whole tick: the crowd game on the engine, interleaved with its engine-free twin.
//   bench_crowd [PART...]     parts: memory 100k 1m clumped hash armies
#include "base/cpu.h"
#include "bench/support/programs.h"
#include "parts.h"
#include "twin.h"
#include <spawn.h>
#include <unistd.h>

typedef struct contender {
    const char *name;
    uint32_t workers;
    int reference; // The contender that it is compared with, or -1 for a twin.
    ls_simd simd;
    bool unhashed, busy_neighbour;
} contender;

enum { TWIN_1, TWIN_2, ONE, TWO, ONE_AVX2, TWO_AVX2, UNHASHED, EIGHT, DISTURBED, CONTENDERS };

static const contender ALL[CONTENDERS] = {
    [TWIN_1] = {"twin, 1 thread", 1, -1},
    [TWIN_2] = {"twin, 2 threads", 2, -1},
    [ONE] = {"1 worker", 1, TWIN_1, LS_SIMD_AVX512},
    [TWO] = {"2 workers", 2, TWIN_2, LS_SIMD_AVX512},
    [ONE_AVX2] = {"1 worker, AVX2 at most", 1, TWIN_1, LS_SIMD_AVX2},
    [TWO_AVX2] = {"2 workers, AVX2 at most", 2, TWIN_2, LS_SIMD_AVX2},
    [UNHASHED] = {"1 worker, no hash", 1, ONE, LS_SIMD_AVX512, .unhashed = true},
    [EIGHT] = {"8 workers", 8, TWO, LS_SIMD_AVX512},
    [DISTURBED] = {"2 workers, busy neighbour", 2, ONE, LS_SIMD_AVX512, .busy_neighbour = true}};

// Not by fork, after which every page of every world would fault at its next write.
static pid_t start_spinning_process(void) {
    char *const arguments[] = {"bench_crowd", "spin", NULL};
    pid_t child;
    LS_ASSERT(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
    ls_sleep_ns(10 * LS_NS_PER_MS);
    return child;
}

// One period of the row sort, so that the mean has its share of it.
static uint64_t time_engine(ls_world *world, const contender *side) {
    ls_error error;
    ls_pool *pool = ls_pool_create(side->workers, &error);
    require(pool, error.message);
    ls_tuning tuning = tuning_on(pool);
    tuning.max_simd = side->simd;
    tuning.hash_on_demand = side->unhashed;
    require(ls_world_tune(world, &tuning, &error), error.message);
    pid_t neighbour = side->busy_neighbour ? start_spinning_process() : 0;
    uint64_t begin = ls_now_ns();
    for (uint32_t tick = 0; tick < TICKS_A_SORT && side->unhashed; tick++)
        require(ls_world_step(world, NULL, &error), error.message);
    hashed_ticks(world, side->unhashed ? 0 : TICKS_A_SORT);
    uint64_t taken = ls_now_ns() - begin;
    if (neighbour)
        kill_child(neighbour);
    require(ls_world_tune(world, NULL, &error), error.message);
    ls_pool_destroy(pool);
    return taken;
}

static uint64_t time_twin(twin *other, uint32_t threads) {
    uint64_t begin = ls_now_ns();
    twin_run(other, TICKS_A_SORT, threads);
    return ls_now_ns() - begin;
}

// Each contender has a world of its own, and all play the same ticks. Returns 1 worker's time.
static double compare(const ls_module *module, Crowd crowd, uint32_t count, uint32_t rounds) {
    twin *twins[] = {twin_create(crowd), twin_create(crowd)};
    ls_world *worlds[CONTENDERS];
    uint64_t best[CONTENDERS];
    ls_error error;
    for (uint32_t i = ONE; i < count; i++)
        require((worlds[i] = crowd_world(module, crowd, tuning_on(NULL), &error)), error.message);
    memset(best, 0xff, sizeof best);
    for (uint32_t round = 0; round <= rounds; round++) // The first only warms up.
        for (uint32_t i = 0; i < count; i++) {
            uint64_t taken =
                i < ONE ? time_twin(twins[i], ALL[i].workers) : time_engine(worlds[i], &ALL[i]);
            best[i] = round ? ls_min_u64(best[i], taken) : UINT64_MAX;
        }
    printf("\n%d units%s: mean ms a tick, best of %u\n", crowd.units,
           crowd.clumps ? " in clumps" : "", rounds);
    for (uint32_t i = 0; i < count; i++) {
        LS_ASSERT((i < ONE ? twin_checksum(twins[i]) : crowd_checksum(worlds[i])) ==
                  twin_checksum(twins[0]));
        printf("  %-27s %8.3f", ALL[i].name, (double)best[i] / TICKS_A_SORT / 1e6);
        if (i >= ONE) {
            printf("  %.3fx %s", (double)best[i] / (double)best[ALL[i].reference],
                   ALL[ALL[i].reference].name);
            ls_world_destroy(worlds[i]);
        }
        printf("\n");
    }
    printf("  2 workers are %.2fx as fast as 1\n", (double)best[ONE] / (double)best[TWO]);
    twin_destroy(twins[0]);
    twin_destroy(twins[1]);
    return (double)best[ONE];
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "spin"))
        for (alarm(10);;)
            (void)ls_now_ns();
    check_parts(argc, argv, "memory 100k 1m clumped hash armies");
    ls_error error;
    ls_module *module = ls_module_open(CROWD_MODULE, &error);
    require(module, error.message);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    printf("The widest path here is %s.\n", ls_simd_name(ls_simd_available()));
    if (wants_part(argc, argv, "memory")) // First, while this process is small.
        measure_memory(module);
    double small =
        wants_part(argc, argv, "100k") ? compare(module, (Crowd){100000, 0}, CONTENDERS, 15) : 0;
    double large =
        wants_part(argc, argv, "1m") ? compare(module, (Crowd){1000000, 0}, EIGHT, 5) : 0;
    if (small > 0 && large > 0)
        printf("  ten times the units take %.1fx the time\n", large / small);
    if (wants_part(argc, argv, "clumped"))
        compare(module, (Crowd){100000, 16}, UNHASHED, 3);
    if (wants_part(argc, argv, "hash")) {
        measure_hash_share(module);
        measure_small_change(module);
    }
    if (wants_part(argc, argv, "armies"))
        measure_armies();
    ls_module_close(module);
    return 0;
}
