#include "replay/scribe.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/thread.h"
#include <stdatomic.h>

// Half of the promised second, which leaves the other half for the round itself.
#define SYNC_PERIOD_NS (500 * LS_NS_PER_MS)

struct ls_synced_file {
    ls_scribe *scribe;
    ls_file *file;
    atomic_bool dirty, failed;
    // Under the scribe's lock.
    ls_error error;
    bool released;
    bool *closed; // Of a thread that waits for that, or NULL.
    ls_synced_file *next;
};

struct ls_scribe {
    pthread_mutex_t lock;
    pthread_cond_t sync_wanted, file_closed, task_added;
    pthread_t syncer, packer;
    bool has_packer, stopping, any_released;
    ls_synced_file *files; // Others add at the end. Only the syncer removes.
    ls_packing_task *tasks;
};

// Returns with the lock held, as it was called.
static void sync_round(ls_scribe *scribe, bool released_only) {
    for (ls_synced_file **link = &scribe->files; *link;) {
        ls_synced_file *synced = *link;
        bool released = synced->released;
        if ((released || !released_only) && atomic_exchange(&synced->dirty, false)) {
            ls_error error;
            pthread_mutex_unlock(&scribe->lock);
            bool done = ls_file_sync(synced->file, &error);
            pthread_mutex_lock(&scribe->lock);
            if (!done) {
                synced->error = error;
                atomic_store(&synced->failed, true);
            }
        }
        if (!released) {
            link = &synced->next;
            continue;
        }
        *link = synced->next;
        ls_file_close(synced->file);
        if (synced->closed)
            *synced->closed = true;
        pthread_cond_broadcast(&scribe->file_closed);
        free(synced);
    }
}

static void *sync_files(void *data) {
    ls_scribe *scribe = data;
    uint64_t due_ns = ls_now_ns() + SYNC_PERIOD_NS;
    pthread_mutex_lock(&scribe->lock);
    while (!scribe->stopping || scribe->any_released) {
        if (!scribe->any_released)
            ls_condition_wait_until(&scribe->sync_wanted, &scribe->lock, due_ns);
        scribe->any_released = false;
        uint64_t now_ns = ls_now_ns();
        bool early = now_ns < due_ns;
        if (!early)
            due_ns = now_ns + SYNC_PERIOD_NS;
        sync_round(scribe, early);
    }
    pthread_mutex_unlock(&scribe->lock);
    return NULL;
}

static void *pack_keyframes(void *data) {
    ls_scribe *scribe = data;
    ls_keyframe_packer *packer = ls_keyframe_packer_create();
    pthread_mutex_lock(&scribe->lock);
    while (!scribe->stopping) {
        ls_packing_task *task = scribe->tasks;
        if (!task) {
            pthread_cond_wait(&scribe->task_added, &scribe->lock);
            continue;
        }
        scribe->tasks = task->next;
        pthread_mutex_unlock(&scribe->lock);
        task->run(task->self, packer);
        pthread_mutex_lock(&scribe->lock);
    }
    pthread_mutex_unlock(&scribe->lock);
    ls_keyframe_packer_destroy(packer);
    return NULL;
}

static void free_scribe(ls_scribe *scribe) {
    pthread_cond_destroy(&scribe->sync_wanted);
    pthread_cond_destroy(&scribe->file_closed);
    pthread_cond_destroy(&scribe->task_added);
    pthread_mutex_destroy(&scribe->lock);
    free(scribe);
}

ls_scribe *ls_scribe_create(ls_error *error) {
    ls_scribe *scribe = LS_NEW(ls_scribe);
    pthread_mutex_init(&scribe->lock, NULL);
    ls_condition_init(&scribe->sync_wanted);
    ls_condition_init(&scribe->file_closed);
    ls_condition_init(&scribe->task_added);
    if (!ls_thread_start(&scribe->syncer, "ls-sync", sync_files, scribe, error)) {
        free_scribe(scribe);
        return NULL;
    }
    scribe->has_packer =
        ls_thread_start(&scribe->packer, "ls-keyframes", pack_keyframes, scribe, error);
    if (scribe->has_packer)
        return scribe;
    ls_scribe_destroy(scribe);
    return NULL;
}

void ls_scribe_destroy(ls_scribe *scribe) {
    if (!scribe)
        return;
    pthread_mutex_lock(&scribe->lock);
    scribe->stopping = true;
    pthread_cond_signal(&scribe->sync_wanted);
    pthread_cond_signal(&scribe->task_added);
    pthread_mutex_unlock(&scribe->lock);
    ls_thread_join(scribe->syncer);
    if (scribe->has_packer)
        ls_thread_join(scribe->packer);
    LS_ASSERT(!scribe->files && !scribe->tasks);
    free_scribe(scribe);
}

ls_synced_file *ls_scribe_adopt(ls_scribe *scribe, ls_file *file) {
    ls_synced_file *synced = LS_NEW(ls_synced_file);
    synced->scribe = scribe;
    synced->file = file;
    pthread_mutex_lock(&scribe->lock);
    ls_synced_file **link = &scribe->files;
    while (*link)
        link = &(*link)->next;
    *link = synced;
    pthread_mutex_unlock(&scribe->lock);
    return synced;
}

void ls_synced_file_touch(ls_synced_file *synced) { atomic_store(&synced->dirty, true); }

bool ls_synced_file_failed(ls_synced_file *synced, ls_error *error) {
    if (!atomic_exchange(&synced->failed, false))
        return false;
    pthread_mutex_lock(&synced->scribe->lock);
    *error = synced->error;
    pthread_mutex_unlock(&synced->scribe->lock);
    return true;
}

void ls_scribe_release(ls_synced_file *synced, bool wait) {
    ls_scribe *scribe = synced->scribe;
    bool closed = false;
    pthread_mutex_lock(&scribe->lock);
    synced->released = scribe->any_released = true;
    synced->closed = wait ? &closed : NULL;
    pthread_cond_signal(&scribe->sync_wanted);
    while (wait && !closed)
        pthread_cond_wait(&scribe->file_closed, &scribe->lock);
    pthread_mutex_unlock(&scribe->lock);
}

void ls_scribe_pack(ls_scribe *scribe, ls_packing_task *task) {
    task->next = NULL;
    pthread_mutex_lock(&scribe->lock);
    ls_packing_task **link = &scribe->tasks;
    while (*link)
        link = &(*link)->next;
    *link = task;
    pthread_cond_signal(&scribe->task_added);
    pthread_mutex_unlock(&scribe->lock);
}
