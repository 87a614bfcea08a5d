// The inside of a room. Its guests belong to an audience, which shows them one world. That world is
// moved by a match, by a delay that trails the match, or by a replay.
#ifndef LS_ROOM_INTERNAL_H
#define LS_ROOM_INTERNAL_H

#include "base/memory.h"
#include "room/player_inputs.h"
#include "room/room.h"
#include "state_sender/sender.h"

// After the end, for the last view and the result to get through.
#define LS_LINGER_MS 30000

typedef struct ls_room_audience ls_room_audience;
typedef struct ls_match ls_match;
typedef struct ls_delay ls_delay;
typedef struct ls_room_replay ls_room_replay;
typedef struct ls_inspector ls_inspector;
typedef struct ls_shared_snapshot ls_shared_snapshot;

// A simulating guest's way to the present.
typedef struct ls_download {
    bool following;               // It has been given a snapshot's tick, and gets every later one.
    ls_shared_snapshot *snapshot; // While its chunks are being sent.
    // Neither acknowledged nor sent reliably. `when` is the tick, and `number` its hash.
    ls_fifo ticks;
    size_t offset;
    int64_t credit_bytes;
    uint64_t not_before_ns, progress_ns;
    uint32_t desyncs;
    uint32_t questions_left, answers_owed;
} ls_download;

// One connection.
typedef struct ls_guest {
    struct ls_guest *next;
    uint64_t peer;
    bool gone; // Closed, and freed by the next sweep, so that loops over guests stay simple.
    bool inspecting;
    bool must_update; // Its sender has not seen the present world through the present eyes.
    int32_t player, sight;
    ls_room_audience *audience;
    ls_sender *sender; // NULL for a simulating guest.
    ls_download download;
    uint32_t max_datagram;
    ls_update header; // Of the next update.
    bool has_stamp;
    uint16_t stamp_ms;
    uint64_t stamp_arrival_ns, last_update_ns, next_warning_ns;
} ls_guest;

#define FOR_EACH_GUEST(room, guest)                                                                \
    for (ls_guest *guest = ls_guest_present((room)->guests); guest;                                \
         guest = ls_guest_present(guest->next))

struct ls_room_audience {
    ls_room *room;
    ls_world *world; // NULL while there is nothing that may be shown.
    uint64_t tick, hash;
    ls_phase phase;
    ls_stream *stream;
    ls_capture *scene; // Captured when a guest first needs it.
    bool scene_is_stale, refreshed;
    uint64_t shown_ns, ended_ns;
    ls_inspector *inspector;
    ls_shared_snapshot *newest_snapshot;
    uint32_t snapshot_count;
    uint64_t snapshot_ns;
};

struct ls_room {
    ls_room_options options;
    char name[LS_MAX_ROOM_NAME_BYTES + 1];
    const ls_schema *schema;
    ls_buffer encoded_schema;
    bool hides_state;
    uint64_t period_ns, now_ns;
    uint64_t occupied_ns, next_desync_ns;
    ls_guest *guests;
    ls_room_audience live;
    ls_match *match; // A room has this or `replay`.
    ls_delay *delay; // Or NULL.
    ls_room_replay *replay;
    ls_room_status totals; // Its counters and flags. The rest is gathered when it is asked for.
    char reason[LS_MAX_REASON_BYTES + 1];
    ls_buffer result;
    // Scratch.
    ls_buffer message, datagram, packed, filtered;
    struct ZSTD_CCtx_s *compressor;
};

static inline ls_guest *ls_guest_present(ls_guest *guest) {
    while (guest && guest->gone)
        guest = guest->next;
    return guest;
}

// ---- guest.c

ls_guest *ls_guest_find(const ls_room *room, uint64_t peer);
// In the room's scratch, until the next message.
ls_bytes ls_room_encode(ls_room *room, const ls_message *message);
void ls_guest_send_bytes(const ls_guest *guest, ls_bytes message);
void ls_guest_send(const ls_guest *guest, const ls_message *message);
// A guest gets one warning a second at most. False if this one was dropped.
LS_PRINTF(3, 4) bool ls_guest_warn(ls_guest *guest, const char *code, const char *format, ...);
size_t ls_guest_backlog(const ls_guest *guest);
// The event's peer and player are the guest's, unless that is NULL.
void ls_room_tell_host(const ls_room *room, const ls_guest *guest, ls_room_event event);
void ls_room_say_bye(ls_room *room, uint64_t peer, ls_bye_code code, const char *reason);
void ls_guest_close(ls_guest *guest, ls_bye_code code, const char *reason);
void ls_room_close_all(ls_room *room, ls_bye_code code, const char *reason);
// Frees the guests that are gone.
void ls_room_sweep(ls_room *room);

// ---- admission.c

bool ls_room_reveals(const ls_room *room);

// ---- audience.c

void ls_audience_start(ls_room_audience *audience, ls_room *room, const ls_schema *schema);
void ls_audience_finish(ls_room_audience *audience);
// The world has come to a state by any means. Guests see it at the next show.
void ls_audience_moved(ls_room_audience *audience, ls_world *world, uint64_t hash);
// The same after one step, whose notices and inputs are passed on. `inputs` is NULL in a replay.
void ls_audience_stepped(ls_room_audience *audience, ls_world *world, uint64_t hash,
                         const ls_inputs *inputs);
// Sends each guest its update.
void ls_audience_show(ls_room_audience *audience);
// Between ticks: makes losses good, keeps links alive, and closes those who have seen the end.
// Returns when it is next due.
uint64_t ls_audience_refresh(ls_room_audience *audience);
void ls_audience_set_phase(ls_room_audience *audience, ls_phase phase);
void ls_audience_greet(ls_guest *guest);
ls_viewer ls_viewer_of_sight(int32_t sight);

// ---- notices.c

void ls_notices_deliver(ls_room_audience *audience);

// ---- download.c

void ls_download_add_tick(ls_room_audience *audience, const ls_inputs *inputs);
// The state of the guest's next update, in the room's scratch. It may be empty.
ls_bytes ls_download_pack_ticks(ls_guest *guest, uint32_t budget_bytes);
bool ls_download_acknowledge(ls_guest *guest, ls_bytes ack, ls_error *error);
void ls_download_continue(ls_guest *guest, uint32_t budget_bytes);
void ls_download_cancel(ls_guest *guest);
void ls_download_desync(ls_guest *guest, const ls_message *desync);

// ---- inspector.c

// Profiles the world for as long as a guest of its audience is inspecting, and reports to them.
void ls_inspector_update(ls_room_audience *audience);
void ls_inspector_count_step(ls_inspector *inspector);
void ls_inspector_destroy(ls_inspector *inspector);

// ---- delay.c

ls_delay *ls_delay_create(ls_room *room, const ls_game *game, const ls_world_options *options,
                          ls_error *error);
void ls_delay_destroy(ls_delay *delay);
ls_room_audience *ls_delay_audience(ls_delay *delay);
void ls_delay_push_tick(ls_delay *delay, const ls_inputs *inputs, uint64_t hash);
void ls_delay_push_phase(ls_delay *delay, ls_phase phase);
uint64_t ls_delay_advance(ls_delay *delay);

// ---- replay.c

ls_room_replay *ls_room_replay_create(ls_room *room, const ls_replay_source *replay_source,
                                      ls_world *world, bool verified);
void ls_room_replay_greet(ls_room_replay *replay, const ls_guest *guest);
void ls_room_replay_steer(ls_room_replay *replay, ls_replay_action action, int64_t value);
uint64_t ls_room_replay_advance(ls_room_replay *replay);

// ---- room.c

void ls_room_set_phase(ls_room *room, ls_phase phase);
// The world can no longer be used.
void ls_room_fail(ls_room *room, const ls_error *error);

#endif
