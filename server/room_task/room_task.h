// A room task is one room with its recorder and its inbox. It runs on the scheduler's threads. The
// host reaches it only through the functions here, and it reaches the host only through
// ls_room_task_host.
#ifndef LS_ROOM_TASK_ROOM_TASK_H
#define LS_ROOM_TASK_ROOM_TASK_H

#include "log/log.h"
#include "recorder/recorder.h"
#include "room/room.h"
#include "room_task/message.h"
#include "room_task/scheduler.h"
#include "schema/data.h"

// What makes one room differ from the next.
typedef struct ls_room_plan {
    char name[sizeof((ls_hello *)0)->room];
    uint8_t id[LS_ROOM_ID_BYTES];
    const ls_game *game;
    const ls_schema *schema;
    uint64_t seed, last_tick;
    uint32_t players_to_start, tick_rate_hz;
    uint8_t *settings; // Packed, or NULL. The task frees it.
    char *resume_path; // The recording to resume, or NULL. Likewise.
    ls_bytes data; // Of schema/data.h, which the room decodes. A resumed room has its recording's.
    const ls_data *data_holder; // Keeps those bytes for the host. The task releases it.
    bool keep_open;             // It stays open even if its first client is refused.
    uint8_t opener[16]; // The address whose join opened it, or zeros. Only the host reads it.
} ls_room_plan;

// A match's id as events and routes give it: 32 hexadecimal digits.
typedef struct ls_match_id {
    char text[2 * LS_ROOM_ID_BYTES + 1];
} ls_match_id;

ls_match_id ls_match_id_of(const ls_room_plan *plan);
// Adds `room` and `match` in front of an event's members, which it releases.
json_t *ls_room_event_json(const ls_room_plan *plan, json_t *members);

// A hello that owns its bytes, as the body of LS_ROOM_MESSAGE_CONNECT.
typedef struct ls_owned_hello {
    ls_hello hello;
    uint8_t resume[LS_RESUME_TOKEN_BYTES];
    ls_join_grant grant;
} ls_owned_hello;

static inline void ls_room_plan_set_data(ls_room_plan *plan, const ls_data *data) {
    ls_data_release(plan->data_holder);
    plan->data_holder = ls_data_retain(data);
    plan->data = ls_data_bytes(data, LS_DATA_WHOLE);
}

typedef struct ls_room_task_status {
    ls_room_status room; // Its strings are empty.
    uint64_t due_ns;     // When it should next have run.
    bool closed;         // It takes no new players, and its name is free.
    bool recording_failing;
    bool suspended; // It was stopped unfinished, and can be resumed.
} ls_room_task_status;

// What every room of a server is configured with.
typedef struct ls_room_task_options {
    ls_room_options room;   // The task fills in the callbacks and all that the plan gives.
    ls_world_options world; // The task fills in the tuning, the seed and the settings.
    const ls_replay_source *replay_source; // If set, the room shows this in place of a match.
    const char *record_folder;             // NULL records nothing.
    uint32_t keyframe_ticks;
    const char *results_folder; // Or NULL.
    bool has_webhook;           // Its result is then filed as unsent.
} ls_room_task_options;

// The threads that the rooms of one process share.
typedef struct ls_room_threads {
    ls_scheduler *scheduler;
    ls_pool *pool;
    ls_disk_worker *disk_worker; // NULL if nothing is recorded.
} ls_room_threads;

// What a room has counted since its last report.
typedef struct ls_room_counts {
    bool ticked;
    uint64_t tick_ns; // How long that tick took.
    uint64_t late_ticks, late_inputs, orders, desyncs, view_mismatches;
    uint64_t refusals, recording_failures;
} ls_room_counts;

// All that a room task asks of its host. Any thread may make these calls.
typedef struct ls_room_task_host {
    void *self;
    ls_logger *logger;
    // Takes the room messages, and empties the buffer.
    void (*post)(void *self, ls_buffer *messages);
    // Reliable bytes that the room has sent to a peer and that have not been delivered yet.
    size_t (*backlog)(void *self, uint64_t peer);
    // Counts reliable bytes in that backlog at once, although their message is posted later.
    void (*add_backlog)(void *self, uint64_t peer, size_t bytes);
    // The task has taken this many of a peer's bytes from its inbox.
    void (*mark_read)(void *self, uint64_t peer, size_t bytes);
    void (*report)(void *self, const ls_room_counts *counts);
    // How many rooms share the threads.
    uint32_t (*room_count)(void *self);
} ls_room_task_host;

typedef struct ls_room_task ls_room_task;

// Copies its arguments, and takes over the plan's memory. The room itself is created on the first
// run, which a wake or a message starts. LS_ROOM_MESSAGE_FINISHED will carry `serial`.
ls_room_task *ls_room_task_create(uint64_t serial, const ls_room_plan *plan,
                                  const ls_room_task_options *options,
                                  const ls_room_threads *threads, const ls_room_task_host *host);
// Call it after LS_ROOM_MESSAGE_FINISHED, or once the scheduler is destroyed.
void ls_room_task_destroy(ls_room_task *task);
void ls_room_task_wake(ls_room_task *task);
// Without `wake`, a running room reads the message at its next tick.
void ls_room_task_post(ls_room_task *task, const ls_room_message *message, bool wake);

typedef enum ls_admission {
    LS_ADMITTED,
    LS_ADMISSION_CLOSED,
    LS_ADMISSION_INBOX_FULL
} ls_admission;
// Posts LS_ROOM_MESSAGE_CONNECT. A closed room still admits a `returning` player, to tell it the
// result.
ls_admission ls_room_task_admit(ls_room_task *task, const ls_room_message *message, bool returning);

uint64_t ls_room_task_serial(const ls_room_task *task);
const ls_room_plan *ls_room_task_get_plan(const ls_room_task *task);
ls_room_task_status ls_room_task_get_status(ls_room_task *task);
// Each of these is set once, and then stays valid until the task is destroyed.
// NULL while the room has no recording.
const char *ls_room_task_recording_path(ls_room_task *task);
// The members of the `room_ended` event as JSON text. Empty until the match has ended.
ls_bytes ls_room_task_outcome(ls_room_task *task);

// An event's `player`, for json_pack's "o": null for a spectator.
json_t *ls_player_json(int32_t player);

// Fills in what a host wrote in the header of a recording. False if no host made it.
bool ls_room_plan_read(const ls_recording_header *header, ls_room_plan *plan);

#endif
