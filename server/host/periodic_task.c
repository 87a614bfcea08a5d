#include "host/periodic_task.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/thread.h"

struct ls_chore {
    void (*work)(void *data);
    void *data;
    uint64_t pause_ns;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
};

static void *run_chore(void *data) {
    ls_chore *chore = data;
    for (bool stopping = false; !stopping;) {
        chore->work(chore->data);
        pthread_mutex_lock(&chore->lock);
        if (!chore->stopping)
            ls_condition_wait_until(&chore->stop, &chore->lock, ls_now_ns() + chore->pause_ns);
        stopping = chore->stopping;
        pthread_mutex_unlock(&chore->lock);
    }
    return NULL;
}

static void destroy(ls_chore *chore) {
    pthread_cond_destroy(&chore->stop);
    pthread_mutex_destroy(&chore->lock);
    free(chore);
}

ls_chore *ls_chore_start(const char *name, void (*work)(void *data), void *data, uint64_t pause_ns,
                         ls_error *error) {
    ls_chore *chore = LS_NEW(ls_chore);
    *chore = (ls_chore){.work = work, .data = data, .pause_ns = pause_ns};
    pthread_mutex_init(&chore->lock, NULL);
    ls_condition_init(&chore->stop);
    if (ls_thread_start(&chore->thread, name, run_chore, chore, error))
        return chore;
    destroy(chore);
    return NULL;
}

void ls_chore_stop(ls_chore *chore) {
    if (!chore)
        return;
    pthread_mutex_lock(&chore->lock);
    chore->stopping = true;
    pthread_cond_signal(&chore->stop);
    pthread_mutex_unlock(&chore->lock);
    ls_thread_join(chore->thread);
    destroy(chore);
}
