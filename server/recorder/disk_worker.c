#include "recorder/disk_worker.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/thread.h"
#include <stdatomic.h>

// A recording reaches the disk within a second: half to wait, and half for the fsync calls.
#define SYNC_PERIOD_NS (500 * LS_NS_PER_MS)

struct ls_synced_file {
    ls_disk_worker *disk_worker;
    ls_file *file;
    atomic_bool dirty, failed;
    // Under the disk worker's lock.
    ls_error error;
    bool released;
    bool *closed; // Set when the file is closed, for a thread that waits. May be NULL.
    ls_synced_file *next;
};

struct ls_disk_worker {
    pthread_mutex_t lock;
    pthread_cond_t sync_wanted, file_closed, task_added;
    pthread_t syncer, packer;
    bool has_packer, stopping, any_released;
    ls_synced_file *files; // Others add at the end. Only the syncer removes.
    ls_packing_task *tasks;
};

// Returns with the lock held, as it was called.
static void sync_round(ls_disk_worker *disk_worker, bool released_only) {
    for (ls_synced_file **slot = &disk_worker->files; *slot;) {
        ls_synced_file *synced = *slot;
        bool released = synced->released;
        if ((released || !released_only) && atomic_exchange(&synced->dirty, false)) {
            ls_error error;
            pthread_mutex_unlock(&disk_worker->lock);
            bool done = ls_file_sync(synced->file, &error);
            pthread_mutex_lock(&disk_worker->lock);
            if (!done) {
                synced->error = error;
                atomic_store(&synced->failed, true);
            }
        }
        if (!released) {
            slot = &synced->next;
            continue;
        }
        *slot = synced->next;
        ls_file_close(synced->file);
        if (synced->closed)
            *synced->closed = true;
        pthread_cond_broadcast(&disk_worker->file_closed);
        ls_free(synced);
    }
}

static void *sync_files(void *data) {
    ls_disk_worker *disk_worker = data;
    uint64_t due_ns = ls_now_ns() + SYNC_PERIOD_NS;
    pthread_mutex_lock(&disk_worker->lock);
    while (!disk_worker->stopping || disk_worker->any_released) {
        if (!disk_worker->any_released)
            ls_condition_wait_until(&disk_worker->sync_wanted, &disk_worker->lock, due_ns);
        disk_worker->any_released = false;
        uint64_t now_ns = ls_now_ns();
        bool early = now_ns < due_ns;
        if (!early)
            due_ns = now_ns + SYNC_PERIOD_NS;
        sync_round(disk_worker, early);
    }
    pthread_mutex_unlock(&disk_worker->lock);
    return NULL;
}

static void *pack_keyframes(void *data) {
    ls_disk_worker *disk_worker = data;
    ls_keyframe_packer *packer = ls_keyframe_packer_create();
    pthread_mutex_lock(&disk_worker->lock);
    while (!disk_worker->stopping) {
        ls_packing_task *task = disk_worker->tasks;
        if (!task) {
            pthread_cond_wait(&disk_worker->task_added, &disk_worker->lock);
            continue;
        }
        disk_worker->tasks = task->next;
        pthread_mutex_unlock(&disk_worker->lock);
        task->run(task->self, packer);
        pthread_mutex_lock(&disk_worker->lock);
    }
    pthread_mutex_unlock(&disk_worker->lock);
    ls_keyframe_packer_destroy(packer);
    return NULL;
}

static void free_disk_worker(ls_disk_worker *disk_worker) {
    pthread_cond_destroy(&disk_worker->sync_wanted);
    pthread_cond_destroy(&disk_worker->file_closed);
    pthread_cond_destroy(&disk_worker->task_added);
    pthread_mutex_destroy(&disk_worker->lock);
    ls_free(disk_worker);
}

ls_disk_worker *ls_disk_worker_create(ls_error *error) {
    ls_disk_worker *disk_worker = LS_NEW(ls_disk_worker);
    pthread_mutex_init(&disk_worker->lock, NULL);
    ls_condition_init(&disk_worker->sync_wanted);
    ls_condition_init(&disk_worker->file_closed);
    ls_condition_init(&disk_worker->task_added);
    if (!ls_thread_start(&disk_worker->syncer, "ls-sync", sync_files, disk_worker, error)) {
        free_disk_worker(disk_worker);
        return NULL;
    }
    disk_worker->has_packer =
        ls_thread_start(&disk_worker->packer, "ls-keyframes", pack_keyframes, disk_worker, error);
    if (disk_worker->has_packer)
        return disk_worker;
    ls_disk_worker_destroy(disk_worker);
    return NULL;
}

void ls_disk_worker_destroy(ls_disk_worker *disk_worker) {
    if (!disk_worker)
        return;
    pthread_mutex_lock(&disk_worker->lock);
    disk_worker->stopping = true;
    pthread_cond_signal(&disk_worker->sync_wanted);
    pthread_cond_signal(&disk_worker->task_added);
    pthread_mutex_unlock(&disk_worker->lock);
    ls_thread_join(disk_worker->syncer);
    if (disk_worker->has_packer)
        ls_thread_join(disk_worker->packer);
    LS_ASSERT(!disk_worker->files && !disk_worker->tasks);
    free_disk_worker(disk_worker);
}

ls_synced_file *ls_disk_worker_adopt(ls_disk_worker *disk_worker, ls_file *file) {
    ls_synced_file *synced = LS_NEW(ls_synced_file);
    synced->disk_worker = disk_worker;
    synced->file = file;
    pthread_mutex_lock(&disk_worker->lock);
    LS_ASSERT(!disk_worker->stopping);
    ls_synced_file **slot = &disk_worker->files;
    while (*slot)
        slot = &(*slot)->next;
    *slot = synced;
    pthread_mutex_unlock(&disk_worker->lock);
    return synced;
}

void ls_synced_file_touch(ls_synced_file *synced) { atomic_store(&synced->dirty, true); }

bool ls_synced_file_failed(ls_synced_file *synced, ls_error *error) {
    if (!atomic_exchange(&synced->failed, false))
        return false;
    pthread_mutex_lock(&synced->disk_worker->lock);
    *error = synced->error;
    pthread_mutex_unlock(&synced->disk_worker->lock);
    return true;
}

void ls_disk_worker_release(ls_synced_file *synced, bool wait) {
    ls_disk_worker *disk_worker = synced->disk_worker;
    bool closed = false;
    pthread_mutex_lock(&disk_worker->lock);
    LS_ASSERT(!synced->released && !disk_worker->stopping);
    synced->released = disk_worker->any_released = true;
    synced->closed = wait ? &closed : NULL;
    pthread_cond_signal(&disk_worker->sync_wanted);
    while (wait && !closed)
        pthread_cond_wait(&disk_worker->file_closed, &disk_worker->lock);
    pthread_mutex_unlock(&disk_worker->lock);
}

void ls_disk_worker_pack(ls_disk_worker *disk_worker, ls_packing_task *task) {
    task->next = NULL;
    pthread_mutex_lock(&disk_worker->lock);
    LS_ASSERT(!disk_worker->stopping); // The packer would never run the task.
    ls_packing_task **slot = &disk_worker->tasks;
    while (*slot)
        slot = &(*slot)->next;
    *slot = task;
    pthread_cond_signal(&disk_worker->task_added);
    pthread_mutex_unlock(&disk_worker->lock);
}
