// What a recorder asks of the scribe's threads.
#ifndef LS_REPLAY_SCRIBE_H
#define LS_REPLAY_SCRIBE_H

#include "os/file.h"
#include "recording/writer.h"
#include "replay/recorder.h"

// A file that the scribe syncs, and in the end closes, so that no tick waits for an fsync.
typedef struct ls_synced_file ls_synced_file;

ls_synced_file *ls_scribe_adopt(ls_scribe *scribe, ls_file *file);
void ls_synced_file_touch(ls_synced_file *synced);
// True, once for each, if a sync has failed.
bool ls_synced_file_failed(ls_synced_file *synced, ls_error *error);
// The file gets a last sync and is closed: before this returns if `wait`, and soon if not.
void ls_scribe_release(ls_synced_file *synced, bool wait);

// The owner keeps it alive until `run` has been called. Each recorder has one, which bounds the
// queue.
typedef struct ls_packing_task {
    void (*run)(void *self, ls_keyframe_packer *packer);
    void *self;
    struct ls_packing_task *next;
} ls_packing_task;

void ls_scribe_pack(ls_scribe *scribe, ls_packing_task *task);

#endif
