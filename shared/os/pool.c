// The thread pool, which runs tasks numbered from 0 by work stealing. The thread that starts a run
// is the caller, and the pool's own threads are helpers.
//
// Each thread has a queue, which is a range of task numbers in one atomic word. The caller divides
// the tasks among the queues, in the same way on every run, so that rows stay in one core's cache.
// A thread takes from the front of its own queue, and then steals from the back of the others. The
// caller works too, so it finishes the run alone if no helper wakes in time. An idle thread spins
// briefly, since the next run usually follows at once, and then sleeps on a futex.
//
// Threads beyond the cores would only take turns, so a pool starts no more than there are cores.
#include <lockstep/executor.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/background.h"
#include "os/clock.h"
#include "os/thread.h"
#include <stdalign.h>
#include <stdatomic.h>

// About the cost of a sleep and a wake. A long spin steals time from the thread that it waits for
// whenever the two share a core.
#define SPIN_NS (40 * LS_NS_PER_US)
#define SPINS_BETWEEN_CLOCK_READS 32

// Two cache lines, since CPUs fetch them in pairs.
#define QUEUE_STRIDE (2 * LS_CACHE_LINE)

typedef struct task_queue {
    _Atomic uint64_t range; // The next index in the low half, and the end in the high half.
    atomic_uint asleep;
    atomic_int cpu; // Where its thread last ran.
    // Read only after claiming an index, which keeps their run from ending.
    ls_task_function *task;
    void *data;
    ls_pool *pool;
    pthread_t thread;
} task_queue;

typedef union padded_queue {
    task_queue queue;
    uint8_t space[QUEUE_STRIDE];
} padded_queue;

struct ls_pool {
    ls_executor executor;
    ls_background *background;
    uint32_t queue_count, started_count;
    atomic_bool stopping;
    alignas(LS_CACHE_LINE) atomic_bool busy;
    alignas(LS_CACHE_LINE) atomic_uint done_by_helpers;
    atomic_uint caller_asleep;
    alignas(LS_CACHE_LINE) padded_queue queues[]; // The first is the caller's.
};

// ---- Waiting.

typedef struct spinner {
    uint32_t spins;
    uint64_t deadline_ns;
} spinner;

// False when it is time to sleep.
static bool spin(spinner *spun) {
    LS_PP_PAUSE();
    if (++spun->spins % SPINS_BETWEEN_CLOCK_READS != 0)
        return true;
    uint64_t now_ns = ls_now_ns();
    if (!spun->deadline_ns)
        spun->deadline_ns = now_ns + SPIN_NS;
    return now_ns < spun->deadline_ns;
}

static int note_cpu(task_queue *own) {
    int cpu = ls_current_cpu();
    if (cpu != atomic_load_explicit(&own->cpu, memory_order_relaxed))
        atomic_store_explicit(&own->cpu, cpu, memory_order_relaxed);
    return cpu;
}

// A thread that is queued on this core cannot move while this one spins.
static bool shares_core(const task_queue *other, int cpu) {
    return atomic_load_explicit(&other->cpu, memory_order_relaxed) == cpu && cpu >= 0;
}

// A sleeper sets its flag and then checks its condition; a waker makes the condition true and then
// checks the flag. All four are sequentially consistent, so one of the two sees the other.
static void sleep_on(atomic_uint *asleep) { ls_futex_wait(asleep, 1); }

static void wake(atomic_uint *asleep) {
    if (atomic_load(asleep) && atomic_exchange(asleep, 0))
        ls_futex_wake(asleep);
}

// ---- Taking tasks.

static bool holds_tasks(uint64_t range) { return (uint32_t)range < (uint32_t)(range >> 32); }

static bool claim(task_queue *from, bool front, uint32_t *index) {
    uint64_t range = atomic_load_explicit(&from->range, memory_order_relaxed);
    while (holds_tasks(range)) {
        *index = front ? (uint32_t)range : (uint32_t)(range >> 32) - 1;
        if (atomic_compare_exchange_weak(&from->range, &range,
                                         front ? range + 1 : range - (UINT64_C(1) << 32)))
            return true;
    }
    return false;
}

static uint32_t take_tasks(ls_pool *pool, uint32_t worker) {
    uint32_t done = 0;
    for (uint32_t step = 0, at = worker; step < pool->queue_count; step++) {
        task_queue *from = &pool->queues[at].queue;
        for (uint32_t index; claim(from, step == 0, &index); done++)
            from->task(from->data, index, worker);
        at = at + 1 == pool->queue_count ? 0 : at + 1;
    }
    return done;
}

// A wake is a system call, so the threads form a binary tree in which each wakes two.
static void wake_children(ls_pool *pool, uint32_t worker) {
    for (uint32_t at = 2 * worker + 1; at <= 2 * worker + 2 && at < pool->queue_count; at++) {
        task_queue *child = &pool->queues[at].queue;
        if (atomic_load(&child->asleep) && holds_tasks(atomic_load(&child->range)))
            wake(&child->asleep);
    }
}

// ---- Helpers.

static bool has_work(task_queue *own) {
    return holds_tasks(atomic_load(&own->range)) || atomic_load(&own->pool->stopping);
}

// May return with nothing to do. The helper then spins again, ready for the tick's next run.
static void await_work(task_queue *own) {
    bool crowded = shares_core(&own->pool->queues[0].queue, note_cpu(own));
    for (spinner spun = {0}; !crowded && spin(&spun);)
        if (has_work(own))
            return;
    atomic_store(&own->asleep, 1);
    if (!has_work(own))
        sleep_on(&own->asleep);
    atomic_store(&own->asleep, 0);
}

static void *run_helper(void *data) {
    padded_queue *own = data;
    ls_pool *pool = own->queue.pool;
    uint32_t worker = (uint32_t)(own - pool->queues);
    while (!atomic_load(&pool->stopping)) {
        await_work(&own->queue);
        note_cpu(&own->queue);
        wake_children(pool, worker);
        uint32_t done = take_tasks(pool, worker);
        if (done) {
            atomic_fetch_add(&pool->done_by_helpers, done);
            wake(&pool->caller_asleep);
        }
    }
    return NULL;
}

// ---- The caller.

// Fills the queues from last to first, so that a helper finds its children's queues filled.
static void distribute(ls_pool *pool, ls_task_function *task, void *data, uint32_t count) {
    uint32_t queues = ls_min_u32(pool->queue_count, count);
    uint32_t each = count / queues, extra = count % queues;
    for (uint32_t at = queues, end = count; at-- > 0;) {
        task_queue *to = &pool->queues[at].queue;
        uint32_t first = end - each - (at < extra);
        to->task = task;
        to->data = data;
        atomic_store(&to->range, (uint64_t)end << 32 | first);
        end = first;
    }
}

static void await_helpers(ls_pool *pool, uint32_t claimed, int cpu) {
    bool crowded = false;
    for (uint32_t at = 1; at < pool->queue_count; at++)
        crowded |= shares_core(&pool->queues[at].queue, cpu);
    for (spinner spun = {0}; atomic_load(&pool->done_by_helpers) != claimed;) {
        if (!crowded && spin(&spun))
            continue;
        atomic_store(&pool->caller_asleep, 1);
        if (atomic_load(&pool->done_by_helpers) != claimed)
            sleep_on(&pool->caller_asleep);
        atomic_store(&pool->caller_asleep, 0);
    }
    atomic_store_explicit(&pool->done_by_helpers, 0, memory_order_relaxed);
}

static void run(void *self, ls_task_function *task, void *data, uint32_t count) {
    ls_pool *pool = self;
    if (count < 2 || pool->queue_count < 2 ||
        atomic_exchange_explicit(&pool->busy, true, memory_order_acquire)) {
        for (uint32_t index = 0; index < count; index++)
            task(data, index, 0);
        return;
    }
    int cpu = note_cpu(&pool->queues[0].queue);
    distribute(pool, task, data, count);
    wake_children(pool, 0);
    uint32_t done = take_tasks(pool, 0);
    if (done < count)
        await_helpers(pool, count - done, cpu);
    atomic_store_explicit(&pool->busy, false, memory_order_release);
}

static bool start(void *self, void (*work)(void *data), void *data) {
    return ls_background_start(((ls_pool *)self)->background, work, data);
}

ls_pool *ls_pool_create(uint32_t workers, ls_error *error) {
    if (workers > LS_MAX_WORKERS) {
        ls_error_set(error, LS_ERROR_LIMIT, "a pool has 1 to %d workers, not %u", LS_MAX_WORKERS,
                     workers);
        return NULL;
    }
    uint32_t cores = ls_core_count();
    workers = workers ? workers : ls_min_u32(cores, LS_MAX_WORKERS);
    // On one core too, a request for several workers gets a second thread.
    uint32_t queues = ls_min_u32(workers, ls_max_u32(cores, 2));
    size_t bytes = sizeof(ls_pool) + queues * sizeof(padded_queue);
    ls_pool *pool = memset(ls_allocate_aligned(bytes), 0, bytes);
    pool->executor = (ls_executor){sizeof(ls_executor), workers, pool, run, start};
    pool->background = ls_background_create(ls_max_u32(queues, 2));
    pool->queue_count = queues;
    for (pool->started_count = 1; pool->started_count < queues; pool->started_count++) {
        padded_queue *own = &pool->queues[pool->started_count];
        own->queue.pool = pool;
        if (!ls_thread_start(&own->queue.thread, "ls-worker", run_helper, own, error)) {
            ls_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void ls_pool_destroy(ls_pool *pool) {
    if (!pool)
        return;
    ls_background_destroy(pool->background);
    atomic_store(&pool->stopping, true);
    for (uint32_t at = 1; at < pool->started_count; at++)
        wake(&pool->queues[at].queue.asleep);
    for (uint32_t at = 1; at < pool->started_count; at++)
        ls_thread_join(pool->queues[at].queue.thread);
    ls_free_aligned(pool);
}

const ls_executor *ls_pool_executor(ls_pool *pool) { return &pool->executor; }
