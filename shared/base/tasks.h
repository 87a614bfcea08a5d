// Running tasks where there may be no executor.
#ifndef LS_BASE_TASKS_H
#define LS_BASE_TASKS_H

#include <lockstep/executor.h>

// With no executor, or one task, they run in order on this thread as worker 0.
static inline void ls_run_tasks(const ls_executor *executor, ls_task_function *task, void *data,
                                uint32_t count) {
    if (executor && count > 1) {
        executor->run(executor->self, task, data, count);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        task(data, index, 0);
}

#endif
