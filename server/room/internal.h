// The inside of a room. Each client belongs to a broadcast group, which is the set of clients that
// follow one world. A group's world is advanced by the match, by the spectator delay that trails
// the match, or by a replay.
#ifndef LS_ROOM_INTERNAL_H
#define LS_ROOM_INTERNAL_H

#include "base/memory.h"
#include "room/player_inputs.h"
#include "room/room.h"
#include "schema/data.h"
#include "state_sender/area_view.h"

// How long a room stays after the end, so that the last view and the result can get through.
#define LS_LINGER_MS 30000

typedef struct ls_broadcast_group ls_broadcast_group;
typedef struct ls_match ls_match;
typedef struct ls_delay ls_delay;
typedef struct ls_room_replay ls_room_replay;
typedef struct ls_room_timeline ls_room_timeline;
typedef struct ls_inspector ls_inspector;
typedef struct ls_shared_snapshot ls_shared_snapshot;

// What a simulating client is still owed: the rest of a snapshot, and the ticks after it.
typedef struct ls_download {
    bool following;               // It has been given a snapshot's tick, and gets every later one.
    ls_shared_snapshot *snapshot; // While its chunks are being sent.
    // The ticks that are neither acknowledged nor sent reliably. `when` is the tick, and `number`
    // its hash.
    ls_fifo ticks;
    size_t offset;
    size_t backlog; // The reliable bytes that were on their way after the last update.
    int64_t credit_bytes;
    uint64_t not_before_ns, progress_ns;
    uint32_t desyncs;
    uint32_t questions_left, answers_owed;
} ls_download;

// The match's data, which a client gets before any state.
typedef struct ls_data_download {
    ls_bytes left;
    bool asked, compressed;
} ls_data_download;

// The captures of a group's world in one form.
typedef struct ls_capture_source {
    ls_stream *stream;
    ls_capture *capture; // Captured when a client first needs it.
    bool is_current;
} ls_capture_source;

typedef struct ls_client_area {
    ls_area_request asked;
    ls_area capped;
    ls_area_view *view; // From the first update with an area, until the first without one.
    uint32_t told_sampling;
} ls_client_area;

// One connection to the room: a player or a spectator, thin or simulating.
typedef struct ls_room_client {
    struct ls_room_client *next;
    uint64_t peer;
    // It is closed. ls_room_sweep frees it later, so a loop over clients may close any of them.
    bool gone;
    bool inspecting;
    struct {
        ls_examination asked;
        bool owed; // The tick or the request has changed since the last `fields` message.
        uint64_t next_ns;
    } fields;
    // The world or the viewpoint has changed since this client's last update.
    bool must_update;
    int32_t player, viewpoint;
    ls_broadcast_group *group;
    ls_sender *sender; // NULL for a simulating client.
    ls_capture_source *source;
    ls_client_area area;
    // An update that was coded ahead, perhaps on a worker. Only the room's thread may call the
    // host, so its datagrams wait here, as blobs.
    ls_buffer datagrams;
    bool is_coded; // It has no area, and yet its update was coded ahead.
    bool predicts;
    ls_download download;
    ls_data_download data;
    uint32_t max_datagram;
    ls_update header; // Of the next update.
    bool has_stamp;
    uint16_t stamp_ms;
    uint64_t stamp_arrival_ns, last_update_ns, next_warning_ns;
    uint64_t joined_ns;
    char account[LS_MAX_ACCOUNT_BYTES + 1]; // Or empty.
} ls_room_client;

#define FOR_EACH_CLIENT(room, client)                                                              \
    for (ls_room_client *client = ls_room_client_present((room)->clients); client;                 \
         client = ls_room_client_present(client->next))

struct ls_broadcast_group {
    ls_room *room;
    ls_world *world; // NULL while there is nothing that may be shown.
    uint64_t tick, hash;
    ls_phase phase;
    ls_capture_source rounded;
    ls_capture_source unrounded; // For predicting thin clients. All zeros until one needs it.
    ls_buffer unrounded_types;
    ls_area_search *search; // NULL until an area is asked for, and in a game with no positions.
    ls_area_scratch **area_scratch; // By worker. NULL until an area is asked for.
    bool refreshed;
    uint32_t waiting_players; // As the clients were last told.
    uint64_t sent_ns, ended_ns;
    ls_inspector *inspector;
    ls_room_timeline *timeline; // In a replay.
    ls_shared_snapshot *newest_snapshot;
    uint32_t snapshot_count;
    uint64_t snapshot_ns;
};

struct ls_room {
    ls_room_options options;
    char name[LS_MAX_ROOM_NAME_BYTES + 1];
    const ls_schema *schema;
    ls_buffer encoded_schema;
    const ls_data *data; // Or NULL.
    bool hides_state;
    uint64_t period_ns, now_ns;
    uint64_t occupied_ns, next_desync_ns;
    ls_room_client *clients;
    ls_broadcast_group live;
    ls_match *match; // A room has this or `replay`.
    ls_delay *delay; // Or NULL.
    ls_room_replay *replay;
    // Only the counters and flags are kept here. ls_room_get_status gathers the rest.
    ls_room_status totals;
    char reason[LS_MAX_REASON_BYTES + 1];
    ls_buffer result;
    // Scratch buffers, which any call may overwrite.
    ls_buffer message, datagram, packed, filtered;
    struct ZSTD_CCtx_s *compressor;
};

static inline ls_room_client *ls_room_client_present(ls_room_client *client) {
    while (client && client->gone)
        client = client->next;
    return client;
}

// The files below are in layers: each calls only those that come before it. match.h adds
// accounts.c and player_slots.c, which lie below disconnect.c, kicks.c, which lies above it, and
// match.c, which lies above phase.c. At the top are room.c, admission.c and requests.c, which hold
// most of the functions of room.h.

// ---- room_client.c

ls_room_client *ls_room_client_find(const ls_room *room, uint64_t peer);
// Whether spectators may choose any viewpoint and read the inspector in full.
bool ls_room_reveals(const ls_room *room);
ls_viewer ls_viewer_of_viewpoint(int32_t viewpoint);
// The result is in the room's scratch buffer, and lasts until the next message is encoded.
ls_bytes ls_room_encode(ls_room *room, const ls_message *message);
void ls_room_client_send_bytes(const ls_room_client *client, ls_bytes message);
void ls_room_client_send(const ls_room_client *client, const ls_message *message);
// A client gets one warning a second at most. False if this one was dropped.
LS_PRINTF(3, 4)
bool ls_room_client_warn(ls_room_client *client, const char *code, const char *format, ...);
// They keep the update in the client's `datagrams`.
ls_send_options ls_room_client_send_options(ls_room_client *client, uint32_t budget_bytes);
size_t ls_room_client_backlog(const ls_room_client *client);

// On a stream, such as a WebSocket, updates would only queue up behind such a backlog.
static inline bool ls_room_client_is_congested(const ls_room_client *client) {
    return ls_room_client_backlog(client) >= 128 << 10;
}

// Fills in the event's peer, player and account from `client`, unless that is NULL.
void ls_room_tell_host(const ls_room *room, const ls_room_client *client, ls_room_event event);
void ls_room_say_bye(ls_room *room, uint64_t peer, ls_bye_code code, const char *reason);
// Frees the clients that are marked `gone`.
void ls_room_sweep(ls_room *room);

// ---- notices.c

void ls_notices_deliver(ls_broadcast_group *group);
// The same for notices that are not in the group's world.
void ls_notices_send(ls_broadcast_group *group, const ls_value *values, uint32_t count);

// ---- inspector.c

// Profiles the world for as long as a client of the group is inspecting, and reports to them.
void ls_inspector_update(ls_broadcast_group *group);
// Forgets the times so far, and profiles `world` from here on if anyone is inspecting.
void ls_inspector_restart(ls_broadcast_group *group, ls_world *world);
void ls_inspector_count_step(ls_inspector *inspector);
void ls_inspector_destroy(ls_inspector *inspector);

// ---- download.c

// Fills in the welcome's description of the data, which the client is then owed.
void ls_download_offer_data(ls_room_client *client, ls_welcome *welcome);
bool ls_download_fetch_data(ls_room_client *client, const ls_message *fetch, ls_error *error);
void ls_download_add_tick(ls_broadcast_group *group, const ls_inputs *inputs);
// Encodes the unacknowledged ticks for the client's next update, in the room's scratch buffer. The
// result may be empty.
ls_bytes ls_download_pack_ticks(ls_room_client *client, uint32_t budget_bytes);
bool ls_download_acknowledge(ls_room_client *client, ls_bytes ack, ls_error *error);
// Sends the chunks of the data, or else of a snapshot, that the budget allows. False if the
// download has stalled.
bool ls_download_continue(ls_room_client *client, uint32_t budget_bytes);
void ls_download_cancel(ls_room_client *client);
void ls_download_desync(ls_room_client *client, const ls_message *desync);

// ---- disconnect.c

void ls_room_client_close(ls_room_client *client, ls_bye_code code, const char *reason);
void ls_room_close_all(ls_room *room, ls_bye_code code, const char *reason);

// ---- areas.c

void ls_areas_finish(ls_broadcast_group *group);
// It takes effect with the client's next update.
void ls_areas_ask(ls_room_client *client, const ls_area_request *request);
// Moves a thin client's sender between the group's stream and one of its own, as it last asked.
void ls_areas_choose_stream(ls_room_client *client);
// Codes an update into the `datagrams` of each of these clients, which have an `area.view`.
void ls_areas_code_updates(ls_broadcast_group *group, ls_room_client **clients, uint32_t count,
                           uint32_t budget_bytes);
// The same for a client whose last update still holds, and may only need to be completed.
void ls_areas_repeat_update(ls_room_client *client, uint32_t budget_bytes);
// Tells the client how its area is sampled, if that has changed.
void ls_areas_tell_sampling(ls_room_client *client);

// ---- broadcast_group.c

void ls_broadcast_start(ls_broadcast_group *group, ls_room *room, const ls_schema *schema);
void ls_broadcast_finish(ls_broadcast_group *group);
// Gives a thin client its sender. One that predicts gets what it predicts unrounded.
void ls_broadcast_make_sender(ls_room_client *client);
// Notes that the world has changed, by a step, a seek or a restore. It sends nothing.
void ls_broadcast_moved(ls_broadcast_group *group, ls_world *world, uint64_t hash);
// The same after one step, whose notices and inputs are passed on. `inputs` is NULL in a replay.
void ls_broadcast_stepped(ls_broadcast_group *group, ls_world *world, uint64_t hash,
                          const ls_inputs *inputs);
// Captures the world at once, so that it can be sent after the world has moved on.
void ls_broadcast_capture(ls_broadcast_group *group);
// Sends each client its update.
void ls_broadcast_send_updates(ls_broadcast_group *group);
// Runs between ticks. It resends lost state, sends heartbeats, and closes the clients that have
// received the end of the match. Returns when it is next due.
uint64_t ls_broadcast_refresh(ls_broadcast_group *group);
// Tells the clients of a waiting room how many players it has, if that has changed.
void ls_broadcast_count_waiting(ls_broadcast_group *group, uint32_t players);
void ls_broadcast_set_phase(ls_broadcast_group *group, ls_phase phase);
// Sends a new client the phase and, if it is a spectator, its viewpoint.
void ls_broadcast_add_client(ls_room_client *client);

// ---- delay.c

ls_delay *ls_delay_create(ls_room *room, const ls_game *game, const ls_world_options *options,
                          ls_error *error);
void ls_delay_destroy(ls_delay *delay);
ls_broadcast_group *ls_delay_group(ls_delay *delay);
void ls_delay_push_tick(ls_delay *delay, const ls_inputs *inputs, uint64_t hash);
void ls_delay_push_phase(ls_delay *delay, ls_phase phase);
uint64_t ls_delay_advance(ls_delay *delay);

// ---- admission.c

ls_room_client *ls_room_add_client(ls_room *room, uint64_t peer, int32_t player, bool thin,
                                   bool predicts);

// ---- phase.c

void ls_room_set_phase(ls_room *room, ls_phase phase);
// Whether the match has ended, or the room has been suspended.
bool ls_room_is_over(const ls_room *room);
// Ends the room after an error that leaves its world unusable.
void ls_room_fail(ls_room *room, const ls_error *error);

// ---- replay.c, above the files of timeline.h

// The room's live world is at the source's first tick, by that move.
ls_room_replay *ls_room_replay_create(ls_room *room, const ls_replay_source *source,
                                      const ls_replay_move *move);
// After the clients have been swept.
void ls_room_replay_destroy(ls_room_replay *replay);
// The group of a new timeline, which lasts while a client is in it. NULL if there can be no more.
ls_broadcast_group *ls_room_replay_open_timeline(ls_room_replay *replay);
void ls_room_replay_add_client(ls_room_replay *replay, const ls_room_client *client);
uint64_t ls_room_replay_advance(ls_room_replay *replay);

#endif
