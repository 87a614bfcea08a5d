// A venue is one room with its recording. It runs as a task on the runner's threads, and the event
// loop reaches it only through the functions here.
#ifndef LS_HOST_VENUE_H
#define LS_HOST_VENUE_H

#include "host/host.h"
#include "host/letters.h"
#include "host/scheduler.h"
#include "recorder/recorder.h"
#include <pthread.h>

// What makes one room differ from the next.
typedef struct ls_venue_plan {
    char name[sizeof((ls_hello *)0)->room];
    uint8_t id[LS_ROOM_ID_BYTES];
    const ls_game *game;
    const ls_schema *schema;
    uint64_t seed, last_tick;
    uint32_t players_to_start, tick_rate_hz;
    uint8_t *settings; // Packed, or NULL. The venue frees it.
    char *resume_path; // The recording to go on from, or NULL. Likewise.
    bool standing;     // It stays even if its first visitor is refused.
} ls_venue_plan;

// A hello that owns its bytes, as the body of LS_LETTER_CONNECT.
typedef struct ls_arrival {
    ls_hello hello;
    uint8_t resume[LS_RESUME_TOKEN_BYTES];
} ls_arrival;

typedef struct ls_venue_status {
    ls_room_status room; // With no text.
    uint64_t due_ns;     // When it should next have run.
    bool closed;         // It takes no new players, and its name is free.
    bool recording_failing;
} ls_venue_status;

typedef struct ls_venue {
    ls_task task; // First, so that the task leads to the venue.
    ls_host *host;
    uint64_t serial;
    ls_venue_plan plan;

    // Shared with the loop, under the lock.
    pthread_mutex_t lock;
    ls_buffer inbox;
    ls_venue_status status;
    char *recording_path; // Set once.
    ls_buffer outcome;    // Once it has ended: the members of `room_ended`, as JSON text.

    // The task's own.
    ls_room *room;
    ls_recorder *recorder;
    ls_executor executor;
    ls_buffer reading, outbox;
    ls_room_status counted; // What the host's totals include.
    uint64_t tick_cost_ns;  // A running mean.
    uint64_t due_ns;
    uint64_t ticks_run, entity_ticks;
    bool uses_pool, visited, recording_begun, recording_failing, suspended, concluded;
} ls_venue;

// ---- For the loop.

// The room is made on the first run, which this does not start.
ls_venue *ls_venue_create(ls_host *host, const ls_venue_plan *plan);
// After LS_LETTER_FINISHED, or once the runner is gone.
void ls_venue_destroy(ls_venue *venue);
void ls_venue_post(ls_venue *venue, const ls_letter *letter, bool wake);
ls_venue_status ls_venue_get_status(ls_venue *venue);

typedef enum ls_admission { LS_ADMITTED, LS_VENUE_CLOSED, LS_VENUE_SWAMPED } ls_admission;
// Posts LS_LETTER_CONNECT. One who is `returning` may still learn how a closed match ended.
ls_admission ls_venue_admit(ls_venue *venue, const ls_letter *letter, bool returning);

// ---- Between the venue's own files.

// The room's callback, with the venue as `self`.
void ls_venue_report_event(void *self, const ls_room_event *event);

// Before the room's first advance. On failure the match plays on, flagged.
void ls_venue_begin_recording(ls_venue *venue);
// Logs when the disk fails, and when it recovers.
void ls_venue_watch_recording(ls_venue *venue);
// Takes over the plan's recording, and gives the state to go on from.
bool ls_venue_reopen_recording(ls_venue *venue, const ls_tuning *tuning, ls_buffer *snapshot,
                               ls_world_options *world, ls_room_options *room, ls_error *error);
// `result` is NULL to leave it resumable.
void ls_venue_close_recording(ls_venue *venue, const char *result);
// Reports `room_ended` or `room_suspended`.
void ls_venue_report_end(ls_venue *venue, const ls_room_status *status);

// An event's `player`, for json_pack's "o": null for a spectator.
json_t *ls_player_json(int32_t player);

// Fills in what a host wrote in the header of a recording. False if no host made it.
bool ls_venue_plan_read(const ls_recording_header *header, ls_venue_plan *plan);

#endif
