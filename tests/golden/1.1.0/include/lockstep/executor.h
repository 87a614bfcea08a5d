// Where a world's parallel work runs: our thread pool, or an embedder's own threads.
#ifndef LOCKSTEP_EXECUTOR_H
#define LOCKSTEP_EXECUTOR_H

#include <lockstep/common.h>

LS_BEGIN_C

typedef void ls_task_function(void *data, uint32_t index, uint32_t worker);

typedef struct ls_executor {
    uint32_t struct_size;
    uint32_t workers; // 1 to LS_MAX_WORKERS, the calling thread included.
    void *self;
    // Calls `task` once for each index below `count`, in any order, and returns when all have
    // returned. `worker` is below `workers`, and no two calls that overlap have the same one.
    void (*run)(void *self, ls_task_function *task, void *data, uint32_t count);
    // Calls `work` once, some time later, on a thread that `run` does not need. False if it will
    // not. Where this is NULL, best-effort jobs run between ticks on the calling thread.
    bool (*start)(void *self, void (*work)(void *data), void *data);
} ls_executor;

// Persistent threads that any number of worlds may share. A `run` that finds the pool busy, from
// another thread or from inside a task, does its tasks on the calling thread.
typedef struct ls_pool ls_pool;

// 0 workers means one for each core that this process may use.
LS_API ls_pool *ls_pool_create(uint32_t workers, ls_error *error);
// First finishes what `start` accepted. No world may use the pool afterwards.
LS_API void ls_pool_destroy(ls_pool *pool);
LS_API const ls_executor *ls_pool_executor(ls_pool *pool);

LS_END_C

#endif
