// A room task is a room as the front process knows it: the process that runs it, the messages on
// their way there, and what is needed to start it again. The supervisor starts, watches and
// restarts those processes. Both are for the event loop's thread, and reach the host only through
// ls_room_task_host.
#ifndef LS_ROOM_TASK_ROOM_TASK_H
#define LS_ROOM_TASK_ROOM_TASK_H

#include "room_process/match_events.h"
#include "room_process/message.h"
#include "room_task/served_game.h"

typedef struct ls_room_task ls_room_task;
typedef struct ls_supervisor ls_supervisor;

// All that the tasks ask of their host.
typedef struct ls_room_task_host {
    void *self;
    ls_logger *logger;
    // Takes a message whose kind is one from a room to the host. Its peer may be any number.
    void (*deliver)(void *self, ls_room_task *task, const ls_room_message *message);
    // The room has read this many of a peer's reliable bytes, as ls_room_task_post_size counts
    // them.
    void (*mark_read)(void *self, uint64_t peer, size_t bytes);
    void (*count)(void *self, const ls_room_counts *counts);
    // The task has no process left, and the host must destroy it.
    void (*finished)(void *self, ls_room_task *task);
    // ls_supervisor_write has work to do.
    void (*wake)(void *self);
} ls_room_task_host;

typedef struct ls_supervisor_options {
    ls_room_task_host host;
    ls_room_config config; // What it points at must outlive the supervisor.
    // Each room runs on a thread of this process, with no limits and no restart.
    bool in_process;
    uint32_t step_timeout_ms; // 0 is no limit, here and below.
    uint64_t memory_bytes;
} ls_supervisor_options;

ls_supervisor *ls_supervisor_create(const ls_supervisor_options *options, ls_error *error);
// After its tasks. Takes NULL.
void ls_supervisor_destroy(ls_supervisor *supervisor);
// It is readable while ls_supervisor_read has work to do.
int ls_supervisor_descriptor(const ls_supervisor *supervisor);
// Delivers what the rooms have sent, and deals with the processes that have ended.
void ls_supervisor_read(ls_supervisor *supervisor);
// Starts some of the processes that are wanted, and sends each room its messages in one write.
// Returns the milliseconds within which to call it again.
uint32_t ls_supervisor_write(ls_supervisor *supervisor);

// Takes over the plan's memory, and retains its game. Its process starts with the next write.
ls_room_task *ls_room_task_create(ls_supervisor *supervisor, uint64_t serial,
                                  const ls_room_plan *plan);
// Kills its process, if it still has one.
void ls_room_task_destroy(ls_room_task *task);
// A datagram is dropped while the room is not open, or far behind.
void ls_room_task_post(ls_room_task *task, const ls_room_message *message);

static inline size_t ls_room_task_post_size(const ls_room_message *message) {
    return LS_ROOM_MESSAGE_HEAD_BYTES + message->body.size;
}

typedef enum ls_admission {
    LS_ADMITTED,
    LS_ADMISSION_CLOSED,
    LS_ADMISSION_INBOX_FULL
} ls_admission;
// Posts LS_ROOM_MESSAGE_CONNECT. A closed room still admits a `returning` player, to tell it the
// result.
ls_admission ls_room_task_admit(ls_room_task *task, const ls_room_message *message, bool returning);

// Call it several times a second. It kills a process that has passed a limit.
void ls_room_task_check(ls_room_task *task, uint32_t elapsed_ms);
// For a room that has not obeyed LS_ROOM_MESSAGE_SUSPEND in time. The task finishes at once.
void ls_room_task_abandon(ls_room_task *task);

// A sound room is heard from more often than this.
#define LS_ROOM_UNHEARD_MS 300

typedef struct ls_room_task_status {
    ls_room_status room; // Its strings are empty.
    uint32_t unheard_ms; // Since its last report, and so since its clients last heard from it.
    bool closed;         // It takes no new players, and its name is free.
    bool recording_failing;
    bool resuming; // It is being brought back by --resume.
    // What to tell the clients that are left when it has finished.
    ls_bye_code bye;
    const char *bye_reason;
} ls_room_task_status;

uint64_t ls_room_task_serial(const ls_room_task *task);
const ls_room_plan *ls_room_task_get_plan(const ls_room_task *task);
ls_room_task_status ls_room_task_get_status(const ls_room_task *task);
// NULL while the room has no recording. It lasts until the next read.
const char *ls_room_task_recording_path(const ls_room_task *task);
// The members of the `room_ended` event as JSON text. Empty until the match has ended.
ls_bytes ls_room_task_outcome(const ls_room_task *task);

#endif
