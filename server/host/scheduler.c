#include "host/scheduler.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/clock.h"
#include "os/thread.h"

// Waking a second thread costs more than this much delay is worth.
#define PATIENCE_NS (2 * LS_NS_PER_MS)
// On a busy machine any one run can look slow, and more threads then make it worse. So a task is
// known to be slow only after several, and another gets this long, and longer with each thread.
#define SLOW_RUNS 2
#define DOUBT_NS (10 * LS_NS_PER_MS)

typedef struct lane {
    ls_runner *runner;
    pthread_t thread;
    pthread_cond_t alarm;
    uint64_t wakes_ns;     // While it waits.
    uint64_t slow_from_ns; // While it is busy: when its task counts as slow.
    bool busy;
} lane;

struct ls_runner {
    pthread_mutex_t lock;
    ls_task **queue; // A binary heap on `due_ns`.
    uint32_t queued, queue_capacity;
    lane *lanes;
    uint32_t lane_count, cores;
    bool stopping;
};

static void put(ls_runner *runner, ls_task *task, uint32_t place) {
    runner->queue[place] = task;
    task->place = place;
}

static void sift_up(ls_runner *runner, ls_task *task, uint32_t place) {
    for (; place && runner->queue[(place - 1) / 2]->due_ns > task->due_ns; place = (place - 1) / 2)
        put(runner, runner->queue[(place - 1) / 2], place);
    put(runner, task, place);
}

static void enqueue(ls_runner *runner, ls_task *task) {
    LS_RESERVE(runner->queue, runner->queue_capacity, runner->queued + 1);
    task->queued = true;
    sift_up(runner, task, runner->queued++);
}

static ls_task *dequeue(ls_runner *runner) {
    ls_task **queue = runner->queue;
    ls_task *first = queue[0], *last = queue[--runner->queued];
    uint32_t place = 0;
    for (uint32_t child = 1; child < runner->queued; child = 2 * place + 1) {
        if (child + 1 < runner->queued && queue[child + 1]->due_ns < queue[child]->due_ns)
            child++;
        if (queue[child]->due_ns >= last->due_ns)
            break;
        put(runner, queue[child], place);
        place = child;
    }
    put(runner, last, place);
    first->queued = false;
    return first;
}

// When this lane should take the first task. Each lane covers for the one before it.
static uint64_t start_time(const ls_runner *runner, uint32_t index) {
    if (!runner->queued)
        return LS_TASK_IDLE;
    uint64_t due_ns = runner->queue[0]->due_ns;
    if (index == 0)
        return due_ns;
    const lane *before = &runner->lanes[index - 1];
    // The second lane always keeps watch, so that the first need not signal it for every task.
    if (index > 1 && !before->busy)
        return LS_TASK_IDLE;
    // With every core in use, another thread helps only against a task that is slow.
    if (index >= runner->cores && before->busy)
        due_ns = ls_max_u64(due_ns, before->slow_from_ns);
    return due_ns + PATIENCE_NS;
}

static void *run_lane(void *data);

static bool add_lane(ls_runner *runner, ls_error *error) {
    lane *added = &runner->lanes[runner->lane_count];
    *added = (lane){.runner = runner};
    ls_condition_init(&added->alarm);
    if (!ls_thread_start(&added->thread, "ls-room", run_lane, added, error)) {
        pthread_cond_destroy(&added->alarm);
        return false;
    }
    runner->lane_count++;
    return true;
}

// Sees to it that the first idle lane wakes in time.
static void rouse(ls_runner *runner) {
    uint32_t index = 0;
    while (index < runner->lane_count && runner->lanes[index].busy)
        index++;
    if (index == runner->lane_count) {
        if (runner->queued && !runner->stopping && index < runner->cores + LS_RUNNER_SPARE_THREADS)
            add_lane(runner, NULL); // On failure, the lanes that exist do the work.
    } else if (start_time(runner, index) < runner->lanes[index].wakes_ns) {
        runner->lanes[index].wakes_ns = 0;
        pthread_cond_signal(&runner->lanes[index].alarm);
    }
}

static void run_first(ls_runner *runner, lane *self, uint64_t now_ns) {
    ls_task *task = dequeue(runner);
    task->running = self->busy = true;
    task->due_ns = LS_TASK_IDLE;
    uint32_t spares = (uint32_t)(self - runner->lanes) + 2;
    spares -= ls_min_u32(spares, runner->cores);
    self->slow_from_ns = now_ns + (task->slow_runs >= SLOW_RUNS ? 0 : spares * DOUBT_NS);
    rouse(runner);
    pthread_mutex_unlock(&runner->lock);
    uint64_t next_ns = task->run(task);
    uint64_t ended_ns = ls_now_ns();
    pthread_mutex_lock(&runner->lock);
    task->running = false;
    if (next_ns == LS_TASK_DONE) {
        task->finished = true;
        pthread_mutex_unlock(&runner->lock);
        task->done(task);
        pthread_mutex_lock(&runner->lock);
    } else {
        // A slow room also has quick runs, for its messages, between its ticks.
        if (ended_ns - now_ns > PATIENCE_NS)
            task->slow_runs = ls_min_u32(task->slow_runs + 1, 2 * SLOW_RUNS);
        else if (task->slow_runs)
            task->slow_runs--;
        // A task that has fallen behind goes after those that came due while it ran.
        task->due_ns = ls_max_u64(ls_min_u64(task->due_ns, next_ns), ended_ns);
        if (task->due_ns != LS_TASK_IDLE)
            enqueue(runner, task);
    }
    self->busy = false;
    rouse(runner);
}

static void *run_lane(void *data) {
    lane *self = data;
    ls_runner *runner = self->runner;
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping) {
        uint64_t start_ns = start_time(runner, (uint32_t)(self - runner->lanes));
        uint64_t now_ns = ls_now_ns();
        if (start_ns <= now_ns) {
            run_first(runner, self, now_ns);
        } else {
            self->wakes_ns = start_ns;
            ls_condition_wait_until(&self->alarm, &runner->lock, start_ns);
            self->wakes_ns = 0;
        }
    }
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}

ls_runner *ls_runner_create(uint32_t cores, ls_error *error) {
    ls_runner *runner = LS_NEW(ls_runner);
    runner->cores = cores;
    runner->lanes = ls_allocate(cores + LS_RUNNER_SPARE_THREADS, sizeof(lane));
    pthread_mutex_init(&runner->lock, NULL);
    pthread_mutex_lock(&runner->lock);
    bool started = add_lane(runner, error);
    pthread_mutex_unlock(&runner->lock);
    if (started)
        return runner;
    ls_runner_destroy(runner);
    return NULL;
}

void ls_runner_destroy(ls_runner *runner) {
    if (!runner)
        return;
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    for (uint32_t i = 0; i < runner->lane_count; i++)
        pthread_cond_signal(&runner->lanes[i].alarm);
    pthread_mutex_unlock(&runner->lock);
    for (uint32_t i = 0; i < runner->lane_count; i++)
        ls_thread_join(runner->lanes[i].thread);
    for (uint32_t i = 0; i < runner->lane_count; i++)
        pthread_cond_destroy(&runner->lanes[i].alarm);
    pthread_mutex_destroy(&runner->lock);
    free(runner->lanes);
    free(runner->queue);
    free(runner);
}

void ls_runner_wake(ls_runner *runner, ls_task *task) {
    pthread_mutex_lock(&runner->lock);
    uint64_t now_ns = ls_now_ns();
    if (task->queued) {
        task->due_ns = ls_min_u64(task->due_ns, now_ns);
        sift_up(runner, task, task->place);
    } else if (!task->finished) {
        task->due_ns = now_ns;
        if (!task->running)
            enqueue(runner, task);
    }
    rouse(runner);
    pthread_mutex_unlock(&runner->lock);
}
