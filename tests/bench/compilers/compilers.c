// Hashed ticks on one thread, in this build and in builds by other compilers, on each SIMD path.
// Each build folder gives its own engine library and its own modules. All are loaded into this
// process and take turns, so a machine that changes speed affects them alike.
#include "base/cpu.h"
#include "base/numbers.h"
#include "bench/support/bench.h"
#include "flags/flags.h"
#include <dlfcn.h>
#include <limits.h>
#include <lockstep/world.h>
#include <string.h>

// A round is one period of each game's row sort.
enum { MAX_BUILDS = 5, MAX_ROUNDS = 999, ROUND_TICKS = 16 };

#define EACH_FUNCTION(X)                                                                           \
    X(ls_module_open)                                                                              \
    X(ls_module_game)                                                                              \
    X(ls_module_close)                                                                             \
    X(ls_world_create) X(ls_world_profile) X(ls_world_step) X(ls_world_hash) X(ls_world_destroy)

typedef struct build {
    const char *folder;
#define DECLARE(name) __typeof__(name) *(name);
    EACH_FUNCTION(DECLARE)
} build;

typedef struct game {
    const char *name, *sweep;
} game;

static const game GAMES[] = {{"crowd", "feel"}, {"armies", "jostle"}};

typedef struct contender {
    const build *engine;
    const game *played;
    ls_module *module;
    ls_world *world;
    uint64_t hash, swept_ns;
    uint64_t tick_ns[MAX_ROUNDS], sweep_ns[MAX_ROUNDS];
} contender;

static build load_build(const char *folder) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/lib/liblockstep.so", folder);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL), *symbol;
    require(library, dlerror());
    build loaded = {.folder = folder};
#define LOAD(name)                                                                                 \
    symbol = dlsym(library, #name);                                                                \
    require(symbol, dlerror());                                                                    \
    memcpy(&loaded.name, &symbol, sizeof symbol);
    EACH_FUNCTION(LOAD)
    return loaded;
}

static void add_sweep_span(void *self, const char *name, uint32_t worker LS_UNUSED,
                           uint64_t begin_ns, uint64_t end_ns) {
    contender *side = self;
    side->swept_ns += strcmp(name, side->played->sweep) == 0 ? end_ns - begin_ns : 0;
}

static void open_world(contender *side, ls_simd simd, uint64_t units) {
    const build *engine = side->engine;
    LS_ASSERT(engine->ls_module_open);
    char path[PATH_MAX], settings[48];
    (void)snprintf(path, sizeof path, "%s/games/%s" MODULE_SUFFIX, engine->folder,
                   side->played->name);
    (void)snprintf(settings, sizeof settings, "{\"units\": %u}", (unsigned)units);
    ls_error error;
    side->module = engine->ls_module_open(path, &error);
    require(side->module, error.message);
    ls_tuning tuning = ls_tuning_defaults();
    tuning.max_simd = simd;
    ls_world_options options = ls_world_defaults();
    options.settings_json = settings;
    options.tuning = &tuning;
    side->world = engine->ls_world_create(engine->ls_module_game(side->module), &options, &error);
    require(side->world, error.message);
    engine->ls_world_profile(side->world,
                             &(ls_profiler){sizeof(ls_profiler), side, ls_now_ns, add_sweep_span});
}

static void play_round(contender *side, uint32_t round) {
    ls_error error;
    side->swept_ns = 0;
    uint64_t begin = ls_now_ns();
    for (uint32_t tick = 0; tick < ROUND_TICKS; tick++) {
        require(side->engine->ls_world_step(side->world, NULL, &error), error.message);
        side->hash = side->engine->ls_world_hash(side->world);
    }
    side->tick_ns[round] = ls_now_ns() - begin;
    side->sweep_ns[round] = side->swept_ns;
}

// The best time, and the median and quartiles of the ratio within a round.
static void print_times(const uint64_t *ns, const uint64_t *reference_ns, uint32_t rounds) {
    double ratios[MAX_ROUNDS];
    uint64_t best = UINT64_MAX;
    for (uint32_t round = 0; round < rounds; round++) {
        ratios[round] = (double)ns[round] / (double)reference_ns[round];
        best = ls_min_u64(best, ns[round]);
    }
    double median = spread_of(ratios, rounds).median;
    printf("  %7.3f %5.2fx (%.2f to %.2f)", (double)best / ROUND_TICKS / 1e6, median,
           ratios[rounds / 4], ratios[rounds - 1 - rounds / 4]);
}

static void compare(const game *played, const build *builds, uint32_t build_count, uint64_t units,
                    uint32_t rounds) {
    static contender sides[LS_SIMD_LEVELS * MAX_BUILDS];
    const uint32_t count = (ls_simd_available() + 1U) * build_count;
    for (uint32_t i = 0; i < count; i++) {
        sides[i] = (contender){.engine = &builds[i % build_count], .played = played};
        open_world(&sides[i], (ls_simd)(i / build_count), units);
        play_round(&sides[i], 0); // To warm up.
    }
    for (uint32_t round = 0; round < rounds; round++)
        for (uint32_t i = 0; i < count; i++)
            play_round(&sides[i], round);
    printf("\n%-8s  %-29s  %-29s  build\n", played->name, "  whole tick", "  its sweep");
    for (uint32_t i = 0; i < count; i++) {
        const contender *side = &sides[i], *reference = side - i % build_count;
        require(side->hash == sides[0].hash, "two worlds ended with different hashes");
        printf("%-8s", ls_simd_name((ls_simd)(i / build_count)));
        print_times(side->tick_ns, reference->tick_ns, rounds);
        print_times(side->sweep_ns, reference->sweep_ns, rounds);
        printf("  %s\n", side == reference ? "this one" : side->engine->folder);
        side->engine->ls_world_destroy(side->world);
        side->engine->ls_module_close(side->module);
    }
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    uint64_t units = 100000, rounds = 15;
    const ls_flag flags[] = {{"units", "N", "Units in each game. The default is 100000.",
                              .number = &units, .least = 100, .most = 1000000},
                             {"rounds", "N", "Rounds of 16 ticks. The default is 15.",
                              .number = &rounds, .least = 1, .most = MAX_ROUNDS},
                             {0}};
    ls_command_line line = {.command = "bench_compilers",
                            .synopsis = "[BUILD_FOLDER...]",
                            .summary = "Times two games in this build and in the given ones.",
                            .example = "./dev bench compilers --units 20000",
                            .flags = flags,
                            .most_operands = MAX_BUILDS - 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    build builds[MAX_BUILDS] = {load_build(OWN_BUILD)};
    for (uint32_t i = 0; i < line.operands.count; i++)
        builds[i + 1] = load_build(line.operands.items[i]);
    printf("%u units. The best of %u rounds in ms a tick, then the time over this build's on the "
           "same path,\nas the median round and the quartiles.\n",
           (unsigned)units, (unsigned)rounds);
    for (size_t i = 0; i < LS_COUNT_OF(GAMES); i++)
        compare(&GAMES[i], builds, line.operands.count + 1, units, (uint32_t)rounds);
    ls_command_line_free(&line);
    return 0;
}
