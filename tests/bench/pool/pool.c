// The thread pool alone: the cost of a join, of more workers than cores, and of a busy neighbour.
#include <lockstep/executor.h>

#include "base/error.h"
#include "base/numbers.h"
#include "bench/support/programs.h"
#include "os/clock.h"
#include "os/thread.h"
#include <lockstep/random.h>
#include <stdio.h>

#define ROUNDS 7
#define JOINS_A_TICK 10

typedef struct load {
    const char *name;
    uint32_t workers;
    bool busy_neighbour;
    uint32_t ticks, tasks, mixes; // A task of 4,000 mixes takes about as long as a batch of rows.
} load;

static const load LOADS[] = {
    {"1 worker", 1, false, 100, 16, 4000},
    {"2 workers", 2, false, 100, 16, 4000},
    {"8 workers", 8, false, 100, 16, 4000},
    {"128 workers", 128, false, 100, 16, 4000},
    {"2 workers beside a busy process", 2, true, 100, 16, 4000},
    {"2 workers, empty tasks", 2, false, 10000, 2, 0},
};

static void mix(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    uint64_t bits = index + 1;
    for (uint32_t left = ((const load *)data)->mixes; left > 0; left--)
        bits = ls_mix64(bits);
    LS_ASSERT(bits != 0);
}

static pid_t start_neighbour(void) {
    pid_t child = fork_child();
    if (child == 0)
        for (;;)
            (void)ls_now_ns();
    return child;
}

static uint64_t mean_tick_ns(load shape) {
    pid_t neighbour = shape.busy_neighbour ? start_neighbour() : 0;
    ls_pool *pool = ls_pool_create(shape.workers, NULL);
    LS_ASSERT(pool);
    const ls_executor *executor = ls_pool_executor(pool);
    uint64_t start_ns = ls_now_ns();
    for (uint32_t join = 0; join < shape.ticks * JOINS_A_TICK; join++)
        executor->run(executor->self, mix, &shape, shape.tasks);
    uint64_t taken_ns = ls_now_ns() - start_ns;
    ls_pool_destroy(pool);
    if (neighbour)
        kill_child(neighbour);
    return taken_ns / shape.ticks;
}

int main(void) {
    uint64_t best_ns[LS_COUNT_OF(LOADS)], worst_ns[LS_COUNT_OF(LOADS)] = {0};
    memset(best_ns, 0xff, sizeof best_ns);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < LS_COUNT_OF(LOADS); i++) {
            uint64_t taken_ns = mean_tick_ns(LOADS[i]);
            best_ns[i] = ls_min_u64(best_ns[i], taken_ns);
            worst_ns[i] = ls_max_u64(worst_ns[i], taken_ns);
        }
    }
    printf("A tick of %d joins on %u cores, in microseconds, over %d rounds.\n\n", JOINS_A_TICK,
           ls_core_count(), ROUNDS);
    printf("%-32s %9s %9s  %s\n", "", "best", "worst", "best over 1 worker's");
    for (size_t i = 0; i < LS_COUNT_OF(LOADS); i++) {
        printf("%-32s %9.2f %9.2f", LOADS[i].name, (double)best_ns[i] / 1e3,
               (double)worst_ns[i] / 1e3);
        (void)(LOADS[i].mixes ? printf("  %.2f\n", (double)best_ns[i] / (double)best_ns[0])
                              : printf("\n"));
    }
    return 0;
}
