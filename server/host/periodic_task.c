#include "host/periodic_task.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/thread.h"

struct ls_periodic_task {
    void (*work)(void *data);
    void *data;
    uint64_t pause_ns;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping, woken;
};

static void *run_task(void *data) {
    ls_periodic_task *task = data;
    for (bool stopping = false; !stopping;) {
        task->work(task->data);
        pthread_mutex_lock(&task->lock);
        if (!task->stopping && !task->woken)
            ls_condition_wait_until(&task->changed, &task->lock, ls_now_ns() + task->pause_ns);
        stopping = task->stopping;
        task->woken = false;
        pthread_mutex_unlock(&task->lock);
    }
    return NULL;
}

static void destroy(ls_periodic_task *task) {
    pthread_cond_destroy(&task->changed);
    pthread_mutex_destroy(&task->lock);
    free(task);
}

ls_periodic_task *ls_periodic_task_start(const char *name, void (*work)(void *data), void *data,
                                         uint64_t pause_ns, ls_error *error) {
    ls_periodic_task *task = LS_NEW(ls_periodic_task);
    *task = (ls_periodic_task){.work = work, .data = data, .pause_ns = pause_ns};
    pthread_mutex_init(&task->lock, NULL);
    ls_condition_init(&task->changed);
    if (ls_thread_start(&task->thread, name, run_task, task, error))
        return task;
    destroy(task);
    return NULL;
}

void ls_periodic_task_wake(ls_periodic_task *task) {
    pthread_mutex_lock(&task->lock);
    task->woken = true;
    pthread_cond_signal(&task->changed);
    pthread_mutex_unlock(&task->lock);
}

void ls_periodic_task_stop(ls_periodic_task *task) {
    if (!task)
        return;
    pthread_mutex_lock(&task->lock);
    task->stopping = true;
    pthread_cond_signal(&task->changed);
    pthread_mutex_unlock(&task->lock);
    ls_thread_join(task->thread);
    destroy(task);
}
