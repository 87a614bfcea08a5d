#include "room_task/scheduler.h"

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

typedef struct worker {
    ls_scheduler *scheduler;
    pthread_t thread;
    pthread_cond_t alarm;
    uint64_t wakes_ns;     // While it waits.
    uint64_t slow_from_ns; // While it is busy: when its task counts as slow.
    bool busy;
} worker;

struct ls_scheduler {
    pthread_mutex_t lock;
    ls_task **queue; // A binary heap on `due_ns`.
    uint32_t queued, queue_capacity;
    worker *workers;
    uint32_t worker_count, cores;
    bool stopping;
};

static void put(ls_scheduler *scheduler, ls_task *task, uint32_t place) {
    scheduler->queue[place] = task;
    task->place = place;
}

static void sift_up(ls_scheduler *scheduler, ls_task *task, uint32_t place) {
    for (; place && scheduler->queue[(place - 1) / 2]->due_ns > task->due_ns;
         place = (place - 1) / 2)
        put(scheduler, scheduler->queue[(place - 1) / 2], place);
    put(scheduler, task, place);
}

static void enqueue(ls_scheduler *scheduler, ls_task *task) {
    LS_RESERVE(scheduler->queue, scheduler->queue_capacity, scheduler->queued + 1);
    task->queued = true;
    sift_up(scheduler, task, scheduler->queued++);
}

static ls_task *dequeue(ls_scheduler *scheduler) {
    ls_task **queue = scheduler->queue;
    ls_task *first = queue[0], *last = queue[--scheduler->queued];
    uint32_t place = 0;
    for (uint32_t child = 1; child < scheduler->queued; child = 2 * place + 1) {
        if (child + 1 < scheduler->queued && queue[child + 1]->due_ns < queue[child]->due_ns)
            child++;
        if (queue[child]->due_ns >= last->due_ns)
            break;
        put(scheduler, queue[child], place);
        place = child;
    }
    put(scheduler, last, place);
    first->queued = false;
    return first;
}

// When this worker should take the first task. Each worker covers for the one before it.
static uint64_t start_time(const ls_scheduler *scheduler, uint32_t index) {
    if (!scheduler->queued)
        return LS_TASK_IDLE;
    uint64_t due_ns = scheduler->queue[0]->due_ns;
    if (index == 0)
        return due_ns;
    const worker *before = &scheduler->workers[index - 1];
    // The second worker always keeps watch, so that the first need not signal it for every task.
    if (index > 1 && !before->busy)
        return LS_TASK_IDLE;
    // With every core in use, another thread helps only against a task that is slow.
    if (index >= scheduler->cores && before->busy)
        due_ns = ls_max_u64(due_ns, before->slow_from_ns);
    return due_ns + PATIENCE_NS;
}

static void *run_worker(void *data);

static bool add_worker(ls_scheduler *scheduler, ls_error *error) {
    worker *added = &scheduler->workers[scheduler->worker_count];
    *added = (worker){.scheduler = scheduler};
    ls_condition_init(&added->alarm);
    if (!ls_thread_start(&added->thread, "ls-room", run_worker, added, error)) {
        pthread_cond_destroy(&added->alarm);
        return false;
    }
    scheduler->worker_count++;
    return true;
}

// Sees to it that the first idle worker wakes in time.
static void rouse(ls_scheduler *scheduler) {
    uint32_t index = 0;
    while (index < scheduler->worker_count && scheduler->workers[index].busy)
        index++;
    if (index == scheduler->worker_count) {
        if (scheduler->queued && !scheduler->stopping &&
            index < scheduler->cores + LS_SCHEDULER_SPARE_THREADS)
            add_worker(scheduler, NULL); // On failure, the workers that exist do the work.
    } else if (start_time(scheduler, index) < scheduler->workers[index].wakes_ns) {
        scheduler->workers[index].wakes_ns = 0;
        pthread_cond_signal(&scheduler->workers[index].alarm);
    }
}

static void run_first(ls_scheduler *scheduler, worker *self, uint64_t now_ns) {
    ls_task *task = dequeue(scheduler);
    task->running = self->busy = true;
    task->due_ns = LS_TASK_IDLE;
    uint32_t spares = (uint32_t)(self - scheduler->workers) + 2;
    spares -= ls_min_u32(spares, scheduler->cores);
    self->slow_from_ns = now_ns + (task->slow_runs >= SLOW_RUNS ? 0 : spares * DOUBT_NS);
    rouse(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    uint64_t next_ns = task->run(task);
    uint64_t ended_ns = ls_now_ns();
    pthread_mutex_lock(&scheduler->lock);
    task->running = false;
    if (next_ns == LS_TASK_DONE) {
        task->finished = true;
        pthread_mutex_unlock(&scheduler->lock);
        task->done(task);
        pthread_mutex_lock(&scheduler->lock);
    } else {
        // A slow room also has quick runs, for its messages, between its ticks.
        if (ended_ns - now_ns > PATIENCE_NS)
            task->slow_runs = ls_min_u32(task->slow_runs + 1, 2 * SLOW_RUNS);
        else if (task->slow_runs)
            task->slow_runs--;
        // A task that has fallen behind goes after those that came due while it ran.
        task->due_ns = ls_max_u64(ls_min_u64(task->due_ns, next_ns), ended_ns);
        if (task->due_ns != LS_TASK_IDLE)
            enqueue(scheduler, task);
    }
    self->busy = false;
    rouse(scheduler);
}

static void *run_worker(void *data) {
    worker *self = data;
    ls_scheduler *scheduler = self->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        uint64_t start_ns = start_time(scheduler, (uint32_t)(self - scheduler->workers));
        uint64_t now_ns = ls_now_ns();
        if (start_ns <= now_ns) {
            run_first(scheduler, self, now_ns);
        } else {
            self->wakes_ns = start_ns;
            ls_condition_wait_until(&self->alarm, &scheduler->lock, start_ns);
            self->wakes_ns = 0;
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

ls_scheduler *ls_scheduler_create(uint32_t cores, ls_error *error) {
    ls_scheduler *scheduler = LS_NEW(ls_scheduler);
    scheduler->cores = cores;
    scheduler->workers = ls_allocate(cores + LS_SCHEDULER_SPARE_THREADS, sizeof(worker));
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_mutex_lock(&scheduler->lock);
    bool started = add_worker(scheduler, error);
    pthread_mutex_unlock(&scheduler->lock);
    if (started)
        return scheduler;
    ls_scheduler_destroy(scheduler);
    return NULL;
}

void ls_scheduler_destroy(ls_scheduler *scheduler) {
    if (!scheduler)
        return;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    for (uint32_t i = 0; i < scheduler->worker_count; i++)
        pthread_cond_signal(&scheduler->workers[i].alarm);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t i = 0; i < scheduler->worker_count; i++)
        ls_thread_join(scheduler->workers[i].thread);
    for (uint32_t i = 0; i < scheduler->worker_count; i++)
        pthread_cond_destroy(&scheduler->workers[i].alarm);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler->workers);
    free(scheduler->queue);
    free(scheduler);
}

void ls_scheduler_wake(ls_scheduler *scheduler, ls_task *task) {
    pthread_mutex_lock(&scheduler->lock);
    uint64_t now_ns = ls_now_ns();
    if (task->queued) {
        task->due_ns = ls_min_u64(task->due_ns, now_ns);
        sift_up(scheduler, task, task->place);
    } else if (!task->finished) {
        task->due_ns = now_ns;
        if (!task->running)
            enqueue(scheduler, task);
    }
    rouse(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}
