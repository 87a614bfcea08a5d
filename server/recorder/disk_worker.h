// What a recorder asks of the disk worker's threads.
#ifndef LS_RECORDER_DISK_WORKER_H
#define LS_RECORDER_DISK_WORKER_H

#include "os/file.h"
#include "recorder/recorder.h"
#include "recording/writer.h"

// A file that the disk worker syncs, and in the end closes, so that no tick waits for an fsync.
typedef struct ls_synced_file ls_synced_file;

ls_synced_file *ls_disk_worker_adopt(ls_disk_worker *disk_worker, ls_file *file);
void ls_synced_file_touch(ls_synced_file *synced);
// True, once for each, if a sync has failed.
bool ls_synced_file_failed(ls_synced_file *synced, ls_error *error);
// The file gets a last sync and is closed: before this returns if `wait`, and soon if not.
void ls_disk_worker_release(ls_synced_file *synced, bool wait);

// The owner keeps it alive until `run` has been called. Each recorder has one, which bounds the
// queue.
typedef struct ls_packing_task {
    void (*run)(void *self, ls_keyframe_packer *packer);
    void *self;
    struct ls_packing_task *next;
} ls_packing_task;

void ls_disk_worker_pack(ls_disk_worker *disk_worker, ls_packing_task *task);

#endif
