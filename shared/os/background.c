#include "os/background.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/thread.h"

typedef struct piece {
    void (*work)(void *data);
    void *data;
} piece;

struct ls_background {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool stopping;
    uint32_t wanted_threads, thread_count;
    uint32_t first, count;
    pthread_t threads[LS_MAX_WORKERS];
    piece queue[LS_MAX_BACKGROUND_QUEUE];
};

// False once the queue is empty for good.
static bool take(ls_background *background, piece *next) {
    pthread_mutex_lock(&background->mutex);
    while (!background->count && !background->stopping)
        pthread_cond_wait(&background->changed, &background->mutex);
    bool found = background->count > 0;
    if (found) {
        *next = background->queue[background->first];
        background->first = (background->first + 1) % LS_MAX_BACKGROUND_QUEUE;
        background->count--;
    }
    pthread_mutex_unlock(&background->mutex);
    return found;
}

static void *serve(void *data) {
    ls_thread_lower_priority();
    for (piece next; take(data, &next);)
        next.work(next.data);
    return NULL;
}

ls_background *ls_background_create(uint32_t threads) {
    LS_ASSERT(threads >= 1 && threads <= LS_MAX_WORKERS);
    ls_background *background = LS_NEW(ls_background);
    pthread_mutex_init(&background->mutex, NULL);
    ls_condition_init(&background->changed);
    background->wanted_threads = threads;
    return background;
}

void ls_background_destroy(ls_background *background) {
    pthread_mutex_lock(&background->mutex);
    background->stopping = true;
    pthread_cond_broadcast(&background->changed);
    pthread_mutex_unlock(&background->mutex);
    for (uint32_t i = 0; i < background->thread_count; i++)
        ls_thread_join(background->threads[i]);
    pthread_cond_destroy(&background->changed);
    pthread_mutex_destroy(&background->mutex);
    ls_free(background);
}

static bool has_threads(ls_background *background) {
    while (background->thread_count < background->wanted_threads &&
           ls_thread_start(&background->threads[background->thread_count], "ls-background", serve,
                           background, NULL))
        background->thread_count++;
    return background->thread_count > 0;
}

bool ls_background_start(ls_background *background, void (*work)(void *data), void *data) {
    pthread_mutex_lock(&background->mutex);
    bool accepted = !background->stopping && background->count < LS_MAX_BACKGROUND_QUEUE &&
                    has_threads(background);
    if (accepted) {
        uint32_t place = (background->first + background->count++) % LS_MAX_BACKGROUND_QUEUE;
        background->queue[place] = (piece){work, data};
        pthread_cond_signal(&background->changed);
    }
    pthread_mutex_unlock(&background->mutex);
    return accepted;
}
