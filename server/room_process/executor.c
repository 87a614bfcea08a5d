// A room's executor. It starts a worker pool only once the room has use for one, so that a server
// of small rooms does not hold a thread for each core in each of them.
#include "os/clock.h"
#include "room_process/internal.h"

// When several rooms run, a room starts to use its pool once its step takes POOL_FROM_NS, and stops
// below POOL_UNTIL_NS. A short step would spend more on waking the pool than it gained, and would
// take cores from the other rooms.
#define POOL_FROM_NS (2 * LS_NS_PER_MS)
#define POOL_UNTIL_NS (LS_NS_PER_MS / 2)

// NULL if the system has no threads to spare, and the room then does all of its work itself.
static const ls_executor *pool_executor(ls_room_process *process) {
    if (!process->pool)
        process->pool = ls_pool_create(process->config->workers, NULL);
    return process->pool ? ls_pool_executor(process->pool) : NULL;
}

static void run_parallel(void *self, ls_task_function *function, void *data, uint32_t count) {
    ls_room_process *process = self;
    const ls_executor *pool = process->uses_pool && count > 1 ? pool_executor(process) : NULL;
    if (pool) {
        pool->run(pool->self, function, data, count);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        function(data, index, 0);
}

static bool start_work(void *self, void (*work)(void *data), void *data) {
    const ls_executor *pool = pool_executor(self);
    return pool && pool->start(pool->self, work, data);
}

void ls_executor_open(ls_room_process *process) {
    process->executor = (ls_executor){sizeof(ls_executor), process->config->workers, process,
                                      run_parallel, start_work};
    process->tuning = ls_tuning_defaults();
    process->tuning.executor = &process->executor;
    ls_executor_choose(process);
}

void ls_executor_choose(ls_room_process *process) {
    process->uses_pool =
        process->launch.room_count <= 1 ||
        process->step_cost_ns > (process->uses_pool ? POOL_UNTIL_NS : POOL_FROM_NS);
}

void ls_executor_count_step(ls_room_process *process, uint64_t cost_ns) {
    // One step that was descheduled must not make a small room look big.
    cost_ns = ls_min_u64(cost_ns, 2 * POOL_FROM_NS);
    process->step_cost_ns = (7 * process->step_cost_ns + cost_ns) / 8;
}
