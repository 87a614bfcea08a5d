// Lockstep beside flecs, EnTT and bare arrays. They take turns within each round, and each keeps
// its best round, so a machine that changes speed affects them alike.
#include "workloads.h"

#include "base/memory.h"
#include "flags/flags.h"
#include "os/clock.h"
#include <float.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>

enum column { OURS, HASHED, FLECS, ENTT, ARRAYS, COLUMNS, FASTER_PEER = COLUMNS };

static const char *const COLUMN_NAMES[] = {"ours", "hashed", "flecs", "EnTT", "arrays"};

static const contender *const CONTENDERS[COLUMNS] = {
    [OURS] = &on_lockstep, [HASHED] = &on_lockstep,
#ifdef HAVE_FLECS
    [FLECS] = &on_flecs,
#endif
#ifdef HAVE_ENTT
    [ENTT] = &on_entt,
#endif
    [ARRAYS] = &on_arrays,
};

typedef struct workload {
    const char *name;
    uint32_t units; // What a run's time is divided by.
    uint32_t runs;  // In a round.
    double result, result_per_run;
    enum column rival;
    double target; // How many times as fast as the rival.
} workload;

#define FRAGMENTED_ROWS (FRAGMENTS * FRAGMENT_ROWS)
#define WITHIN_A_TENTH (1 / 1.1)

static const workload WORKLOADS[WORKLOAD_COUNT] = {
    [INSERT] = {"insert", BODIES, 15, BODIES, 0, FLECS, 1.4},
    [ITERATE] = {"iterate", BODIES, 301, BODIES, BODIES, FASTER_PEER, 1},
    [FRAGMENTED] = {"fragmented", FRAGMENTED_ROWS, 2001, FRAGMENTED_ROWS, FRAGMENTED_ROWS, FLECS,
                    2},
    [FRAGMENTED_SYSTEM] = {"fragmented-system", FRAGMENTED_ROWS, 1001, FRAGMENTED_ROWS,
                           FRAGMENTED_ROWS, FLECS, 1},
    // After an odd number of runs A is 2 in four tables, and C is 3, 4 and 5 in three.
    [SCHEDULE] = {"schedule", 4 * BODIES, 151, (4 * 2 + 3 + 4 + 5) * BODIES, 0, FLECS, 2},
    [HEAVY] = {"heavy", FEW_BODIES, 3, FEW_BODIES, FEW_BODIES, ARRAYS, WITHIN_A_TENTH},
    [ADD_REMOVE] = {"add-remove-bulk", BODIES, 9, 0, BODIES, FLECS, 4},
    [ADD_REMOVE_EACH] = {"add-remove-each", BODIES, 9, 0, BODIES, FLECS, 1},
    [DEFERRED_MOVE] = {"deferred-add-remove", 2 * DEFERRED, 1, 0, DEFERRED, FLECS, 3},
    [DEFERRED_DESTROY] = {"deferred-destroy", DEFERRED, 1, 0, DEFERRED, FLECS, 2},
    [DEFERRED_SPAWN] = {"deferred-spawn", DEFERRED, 1, 2 * DEFERRED, 0, FLECS, 5},
    [SNAPSHOT] = {"snapshot", FEW_BODIES, 51, FEW_BODIES, 0, ENTT, 10},
    [EMPTY_TICK] = {"empty-tick", 1, 101, 0, JOINS *JOIN_ROWS, FLECS, 15},
};

static double time_round(const trial *entry, scene *state, uint32_t runs) {
    uint64_t preparing_ns = 0, start_ns = ls_now_ns();
    for (uint32_t run = 0; run < runs; run++) {
        if (entry->prepare) {
            uint64_t pause_ns = ls_now_ns();
            entry->prepare(state);
            preparing_ns += ls_now_ns() - pause_ns;
        }
        entry->run(state);
    }
    return (double)(ls_now_ns() - start_ns - preparing_ns) / runs;
}

static bool has_right_result(const workload *load, enum column column, double result,
                             uint32_t rounds) {
    double expected = load->result + load->result_per_run * load->runs * rounds;
    if (result != expected)
        (void)fprintf(stderr, "%s: %s gave %.17g, not %.17g\n", load->name, COLUMN_NAMES[column],
                      result, expected);
    return result == expected;
}

// Fills the nanoseconds a unit, or 0 for a contender that is absent.
static bool measure(workload_id id, trial_options options, uint32_t rounds, int only, double *ns) {
    const workload *load = &WORKLOADS[id];
    scene *states[COLUMNS] = {0};
    for (int column = 0; column < COLUMNS; column++) {
        if (!CONTENDERS[column] || !CONTENDERS[column]->trials[id].run ||
            (only >= 0 && column != only))
            continue;
        options.hashed = column == HASHED;
        states[column] = CONTENDERS[column]->create(&options);
        CONTENDERS[column]->trials[id].set_up(states[column]);
        ns[column] = DBL_MAX;
    }
    for (uint32_t turn = 0; turn < rounds * COLUMNS; turn++) {
        uint32_t column = (turn + turn / COLUMNS) % COLUMNS; // Each round starts with another.
        if (!states[column])
            continue;
        double taken = time_round(&CONTENDERS[column]->trials[id], states[column], load->runs);
        ns[column] = taken / load->units < ns[column] ? taken / load->units : ns[column];
    }
    bool right = true;
    for (enum column column = OURS; column < COLUMNS; column++) {
        if (!states[column])
            continue;
        double result = CONTENDERS[column]->trials[id].result(states[column]);
        right &= has_right_result(load, column, result, rounds);
        CONTENDERS[column]->destroy(states[column]);
    }
    return right;
}

static void print_row(const workload *load, const double *ns) {
    printf("%-20s", load->name);
    for (int column = 0; column < COLUMNS; column++)
        (void)(ns[column] > 0 ? printf(" %9.*f", ns[column] < 100 ? 3 : 0, ns[column])
                              : printf(" %9s", "-"));
    enum column rival = load->rival;
    if (rival == FASTER_PEER)
        rival = ns[ENTT] > 0 && (ns[FLECS] == 0 || ns[ENTT] < ns[FLECS]) ? ENTT : FLECS;
    enum column shown = ns[rival] > 0 ? rival : ARRAYS;
    if (ns[OURS] > 0 && ns[shown] > 0) {
        double ratio = ns[shown] / ns[OURS];
        printf("  %6.2fx %-6s", ratio, COLUMN_NAMES[shown]);
        if (shown == rival)
            printf("  %5.2fx %s", load->target, ratio >= load->target ? "met" : "MISSED");
    }
    putchar('\n');
    (void)fflush(stdout);
}

static void print_heading(uint32_t rounds) {
    printf(
        "Nanoseconds an entity (a tick for empty-tick), best of %u rounds. 2x is twice as fast.\n",
        rounds);
    for (int column = FLECS; column <= ENTT; column++)
        printf("%s: %s\n", COLUMN_NAMES[column],
               CONTENDERS[column] ? CONTENDERS[column]->version
                                  : "not found; install it, or set CMAKE_PREFIX_PATH");
    printf("\n%-20s", "workload");
    for (int column = 0; column < COLUMNS; column++)
        printf(" %9s", COLUMN_NAMES[column]);
    printf("  %-14s  %s\n", "  ours is", "target");
}

static bool is_chosen(const ls_text_list *words, const char *name) {
    for (uint32_t i = 0; i < words->count; i++)
        if (strstr(name, words->items[i]))
            return true;
    return words->count == 0;
}

int main(int argc, char **argv) {
    uint64_t rounds = 41;
    uint32_t only = UINT32_MAX;
    const ls_flag flags[] = {
        {"rounds", "N", "Rounds, made odd. The default is 41.", .number = &rounds, .least = 1,
         .most = 5001},
        {"only", NULL, "Run one contender, for a profiler.", .choice = &only,
         .choices = (const char *const[]){"ours", "hashed", "flecs", "entt", "arrays", NULL}},
        {0}};
    ls_command_line line = {.command = "bench_ecs",
                            .synopsis = "[WORKLOAD...]",
                            .summary = "Times the workloads whose names hold a given word, or all.",
                            .example = "./dev bench ecs deferred",
                            .flags = flags,
                            .most_operands = WORKLOAD_COUNT};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    rounds |= 1; // An even number of swaps would look like none.

    // Freed memory stays in the process, so that nobody is timed on page faults.
    (void)mallopt(M_MMAP_MAX, 0);
    (void)mallopt(M_TRIM_THRESHOLD, INT_MAX);
    bodies *source = LS_NEW(bodies);
    fill_bodies(source);
    ls_pool *pool = ls_pool_create(THREADS, NULL);
    LS_ASSERT(pool);
    trial_options options = {source, ls_pool_executor(pool), false};

    print_heading((uint32_t)rounds);
    bool right = true, any = false;
    for (workload_id id = INSERT; id < WORKLOAD_COUNT; id++) {
        if (!is_chosen(&line.operands, WORKLOADS[id].name))
            continue;
        double ns[COLUMNS] = {0};
        right &= measure(id, options, (uint32_t)rounds, (int)only, ns);
        print_row(&WORKLOADS[id], ns);
        any = true;
    }
    int status = any ? !right : ls_command_misused(&line, "no workload has such a name");
    ls_pool_destroy(pool);
    free(source);
    ls_command_line_free(&line);
    return status;
}
