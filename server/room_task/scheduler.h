// Runs tasks at their deadlines, earliest first, on as few threads as keep them on time. Another
// thread joins in only when a task is overdue, so a slow task delays the others by milliseconds.
#ifndef LS_ROOM_TASK_SCHEDULER_H
#define LS_ROOM_TASK_SCHEDULER_H

#include <lockstep/common.h>

// Beyond one for each core. While this many tasks are all stuck, the rest wait.
#define LS_SCHEDULER_SPARE_THREADS 64
#define LS_TASK_IDLE UINT64_MAX       // Until it is woken.
#define LS_TASK_DONE (UINT64_MAX - 1) // For good.

typedef struct ls_task ls_task;

// The owner sets the two functions and zeroes the rest. One thread at a time runs a task.
struct ls_task {
    // Returns when to run again, on the clock of ls_now_ns.
    uint64_t (*run)(ls_task *task);
    // Called after LS_TASK_DONE, when the scheduler has let go of the task. Waking it does nothing.
    void (*done)(ls_task *task);
    uint64_t due_ns;
    uint32_t place;     // In the queue.
    uint32_t slow_runs; // Of late, less the quick ones.
    bool queued, running, finished;
};

typedef struct ls_scheduler ls_scheduler;

ls_scheduler *ls_scheduler_create(uint32_t cores, ls_error *error);
// Waits for running tasks, and forgets the others. Takes NULL.
void ls_scheduler_destroy(ls_scheduler *scheduler);
// From any thread: the task runs as soon as it can, and once more if it is running now.
void ls_scheduler_wake(ls_scheduler *scheduler, ls_task *task);

#endif
