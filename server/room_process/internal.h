// A room process's state, for the files of this folder only. Each file calls only those that come
// before it here, and room_process.c is at the top.
#ifndef LS_ROOM_PROCESS_INTERNAL_H
#define LS_ROOM_PROCESS_INTERNAL_H

#include "os/process.h"
#include "recorder/recorder.h"
#include "replay/game_search.h"
#include "room_process/match_events.h"
#include "room_process/message.h"

// The reliable bytes that a peer has been sent and has not yet received.
typedef struct ls_peer_backlog {
    uint64_t peer;
    size_t posted; // On their way to the front process.
    size_t queued; // In its transport.
} ls_peer_backlog;

typedef struct ls_room_process {
    ls_room_launch launch;
    const ls_room_plan *plan; // These two are the launch's.
    const ls_room_config *config;
    ls_logger *logger;

    ls_ipc_channel channel;
    ls_buffer inbox, outbox, scratch;
    uint64_t kept_read; // Since the last report.
    uint64_t sent_ns;
    ls_peer_backlog *backlogs; // None is all zeros.
    uint32_t backlog_count, backlog_capacity;

    ls_pool *pool; // NULL until it is needed.
    ls_executor executor;
    ls_tuning tuning;
    uint64_t step_cost_ns; // A running mean.
    bool uses_pool;

    ls_buffer data; // Until it is decoded.
    ls_found_game found;
    ls_room *room; // NULL while it opens.
    ls_room_report report;
    uint64_t ticks_run, entity_ticks;
    bool had_hello, had_client, accounts_changed;

    ls_disk_worker *disk_worker;
    ls_recorder *recorder;
    char *recording_path;
    uint64_t next_look_ns; // At whether the file is still there.
    bool recording_begun, recording_deleted;
    // While it recovers.
    uint64_t step_began_ns;
    ls_value *unseen_notices;
    uint32_t unseen_count;
} ls_room_process;

// ---- outbox.c

void ls_outbox_open(ls_room_process *process);
void ls_outbox_free(ls_room_process *process);
void ls_outbox_post(ls_room_process *process, const ls_room_message *message);
bool ls_outbox_is_empty(const ls_room_process *process);
// Sends what was posted as one batch, which ends with a report once the room is open.
void ls_outbox_send(ls_room_process *process);
// The callbacks through which the room reaches its clients.
ls_room_host ls_outbox_room_host(ls_room_process *process);
// Takes LS_ROOM_MESSAGE_BACKLOG.
void ls_outbox_update_backlog(ls_room_process *process, const ls_room_message *message);
void ls_outbox_forget_peer(ls_room_process *process, uint64_t peer);

// ---- executor.c

// Fills in the tuning.
void ls_executor_open(ls_room_process *process);
// Decides whether the next steps use the worker pool.
void ls_executor_choose(ls_room_process *process);
void ls_executor_count_step(ls_room_process *process, uint64_t cost_ns);

// ---- events.c

// The room's callback, with the process as `self`.
void ls_events_report(void *self, const ls_room_event *event);
// So that the result of a room that fails can still say who played.
void ls_events_post_accounts(ls_room_process *process);
// Writes the result of a match that has ended to the results folder, and posts it to the host.
void ls_events_file_result(ls_room_process *process, const ls_room_status *status);
// Reports `room_ended` or `room_suspended`.
void ls_events_report_end(ls_room_process *process, const ls_room_status *status);

// ---- recording.c

// Before the room's first advance. On failure the match continues, with `recording_failing` set.
void ls_room_recording_begin(ls_room_process *process);
// Logs when the disk fails or the file is deleted, and when the disk recovers.
void ls_room_recording_watch(ls_room_process *process, uint64_t now_ns);
// Takes over the plan's recording, and gives the state to resume from.
bool ls_room_recording_reopen(ls_room_process *process, ls_buffer *snapshot,
                              ls_world_options *world, ls_room_options *room, ls_error *error);
// So that a resume has no steps to repeat.
void ls_room_recording_add_keyframe(ls_room_process *process);
// `result` is NULL to leave it resumable.
void ls_room_recording_close(ls_room_process *process, const char *result);
void ls_room_recording_free_notices(ls_room_process *process);

// ---- opening.c

// Loads the game, and makes the room or brings it back.
bool ls_room_process_open(ls_room_process *process, ls_error *error);

// ---- inbox.c

typedef struct ls_inbox_outcome {
    bool closed;  // The front process has gone.
    bool changed; // A client came, or an operator made a request.
    size_t bytes;
} ls_inbox_outcome;

// Blocks until the next message, which has this kind, has come, and moves its body to `body`.
bool ls_inbox_read_opening(ls_room_process *process, ls_room_message_kind kind, ls_buffer *body);
// Passes the messages that have arrived to the room, and does not block.
ls_inbox_outcome ls_inbox_drain(ls_room_process *process);
// Until something arrives, or the deadline.
void ls_inbox_await(const ls_room_process *process, uint64_t deadline_ns);

#endif
