// A room task's state, for the files of this folder only.
#ifndef LS_ROOM_TASK_INTERNAL_H
#define LS_ROOM_TASK_INTERNAL_H

#include "room_task/room_task.h"
#include <pthread.h>

struct ls_room_task {
    ls_task scheduled; // First, so that the scheduler's pointer can be cast to this struct.
    ls_room_task_host host;
    ls_room_task_options options;
    ls_room_threads threads;
    uint64_t serial;
    ls_room_plan plan;

    // Shared with the host's thread, under the lock.
    pthread_mutex_t lock;
    ls_buffer inbox;
    ls_room_task_status status;
    char *recording_path; // Set once.
    ls_buffer outcome;    // Once it has ended: the members of `room_ended`, as JSON text.

    // Used only by the thread that runs the task.
    ls_room *room;
    ls_recorder *recorder;
    ls_executor executor;
    ls_buffer reading, outbox;
    ls_room_status counted; // What the host's totals include.
    uint64_t tick_cost_ns;  // A running mean.
    uint64_t due_ns;
    uint64_t ticks_run, entity_ticks;
    bool uses_pool, had_client, recording_begun, recording_failing, suspended, concluded;
};

static inline void ls_room_task_count(const ls_room_task *task, ls_room_counts counts) {
    task->host.report(task->host.self, &counts);
}

// The room's callback, with the task as `self`.
void ls_room_task_report_event(void *self, const ls_room_event *event);

// Before the room's first advance. On failure the match continues, with `recording_failing` set.
void ls_room_task_begin_recording(ls_room_task *task);
// Logs when the disk fails, and when it recovers.
void ls_room_task_watch_recording(ls_room_task *task);
// Takes over the plan's recording, and gives the state to resume from.
bool ls_room_task_reopen_recording(ls_room_task *task, const ls_tuning *tuning, ls_buffer *snapshot,
                                   ls_world_options *world, ls_room_options *room, ls_error *error);
// `result` is NULL to leave it resumable.
void ls_room_task_close_recording(ls_room_task *task, const char *result);
// Writes the result of a match that has ended to the results folder, and posts it to the host.
void ls_room_task_file_result(ls_room_task *task, const ls_room_status *status);
// Reports `room_ended` or `room_suspended`.
void ls_room_task_report_end(ls_room_task *task, const ls_room_status *status);

#endif
