// One match, or one replay, and the clients in it. A room is handed time and plaintext, and touches
// no socket, clock or file. One thread at a time may use it, and that thread may change. Rooms
// share nothing, so each can run on any worker while its owner queues what arrives.
//
// Times are nanoseconds on any monotonic clock. A peer is the caller's number for one connection.
#ifndef LS_ROOM_ROOM_H
#define LS_ROOM_ROOM_H

#include "message/message.h"
#include "recording/replay_source.h"
#include "recording/sink.h"
#include "secure/join_token.h"
#include "secure/keys.h"
#include <lockstep/world.h>

#define LS_ROOM_ID_BYTES 16
#define LS_MAX_ORDER_BUDGET 256

typedef struct ls_room ls_room;

typedef enum ls_room_event_kind {
    LS_ROOM_JOINED,       // peer, player, text: the name
    LS_ROOM_RESUMED,      // The same fields.
    LS_ROOM_REFUSED,      // peer, code, text: why
    LS_ROOM_DISCONNECTED, // peer, player, code, text: why. The seat may still be held.
    LS_ROOM_LEFT,         // player, text: why. The seat is given up.
    LS_ROOM_PHASE,        // The status has the new one. text: why it ended
    LS_ROOM_THROTTLED,    // peer, player: orders are waiting for the budget
    LS_ROOM_FAULT,        // tick, text: an undeclared write, or a replay or delay that cannot go on
    LS_ROOM_DESYNC,       // peer, player, tick, hash and data: the client's claims. Rate-limited.
    LS_ROOM_ANSWER        // peer, player, data: the reply to ls_room_ask
} ls_room_event_kind;

// Pointers last for the call. Text may be a user's: it is UTF-8, and nothing more.
typedef struct ls_room_event {
    ls_room_event_kind kind;
    uint64_t peer;
    int32_t player; // Or LS_NO_SEAT.
    ls_bye_code code;
    uint64_t tick, hash;
    const char *text; // Never NULL.
    ls_bytes data;
    const char *account; // Of the client or the seat. Empty if there is none.
} ls_room_event;

// Called from inside the room's functions. They may call only ls_room_get_status and ls_room_world.
typedef struct ls_room_host {
    void *self;
    void (*send)(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes);
    // The room has sent its bye and forgotten the peer. Deliver what is queued, then hang up.
    void (*close)(void *self, uint64_t peer, ls_bye_code code);
    // The rest may be NULL.
    // Reliable bytes that were sent to the peer and have not arrived, as last known.
    size_t (*backlog)(void *self, uint64_t peer);
    void (*event)(void *self, const ls_room_event *event);
    // Times systems while a client has the inspector open, and the slices of a replay's seek.
    uint64_t (*profile_now_ns)(void);
    // For a tool that plays a recording to a client: replaces the inputs that a tick has sealed.
    void (*replace_inputs)(void *self, ls_inputs *inputs);
} ls_room_host;

// Text is copied.
typedef struct ls_room_options {
    const char *name;
    ls_room_host host;
    ls_key resume_key;
    uint8_t match_id[LS_ROOM_ID_BYTES]; // Unique to the match, and the same after a resume.
    uint32_t epoch;                     // How often the match has been resumed.
    bool paused;                        // A resumed match starts paused.
    // The snapshot is another match's. The room waits for its players as a new one does, and they
    // take over its occupied seats before they get free ones.
    bool inherits_seats;
    ls_accounts accounts;  // Of a resumed match. They are copied.
    uint32_t tick_rate_hz; // 0 is the game's own.
    uint32_t players_to_start;
    uint64_t last_tick; // 0 for none.
    // Seal a tick only when every connected player's input is in, or after the timeout. One who
    // has missed a tick is not waited for again until they have caught up.
    bool wait_for_inputs;
    uint32_t wait_timeout_ms;
    uint32_t seat_hold_ms;     // How long a lost player's seat waits for its resume token.
    uint32_t empty_timeout_ms; // The room ends after this long with nobody in it. 0 never does.
    uint32_t max_spectators;
    uint32_t spectator_delay_ms; // A delay costs a second world, which trails the first.
    // These matter only in a game with hidden state.
    bool allow_simulating, allow_all_seeing;
    uint32_t bytes_per_second;  // To each client.
    uint32_t orders_per_tick;   // From each player.
    uint32_t max_backlog_bytes; // A client that falls further behind is closed as slow.
} ls_room_options;

ls_room_options ls_room_defaults(void);

// Makes the world. With `world->snapshot` it resumes that match: a room past tick 0 does not wait,
// and occupied seats wait for their tokens. The game and the executor must outlive the room.
ls_room *ls_room_create(const ls_game *game, const ls_world_options *world,
                        const ls_room_options *options, uint64_t now_ns, ls_error *error);

// Call it before the first advance. It reports the state that the room starts from, and then every
// tick before any client hears of it. The struct is copied. Ending the recording is the caller's.
void ls_room_record(ls_room *room, const ls_recording_sink *sink);

// Appends what the room knows beyond its recording: its clients, and their inputs that are not yet
// sealed. It describes all that the room has sent so far. Not for a replay.
void ls_room_save_handover(const ls_room *room, ls_buffer *out);
// Has a new room, made from an old room's recording, go on with that room's connections. Call it
// first. Then pass it the reliable messages that the old room was given after the handover. If the
// recording is a tick ahead of the handover, `notices` are those of that tick.
bool ls_room_take_over(ls_room *room, ls_bytes handover, const ls_value *notices,
                       uint32_t notice_count, ls_error *error);

// Every client is a spectator who may choose any view, and steers either a timeline of its own or
// the shared one. A timeline plays from its first join, and pauses at the last tick. The room's
// status and world are those of the shared timeline. The replay source is copied.
ls_room *ls_room_create_replay(const ls_replay_source *replay_source,
                               const ls_room_options *options, uint64_t now_ns, ls_error *error);

// Calls nothing back.
void ls_room_destroy(ls_room *room);

// ---- Traffic. A peer that the room does not know is ignored.

// The join token is the caller's to check, and `grant` is what it said, or NULL. A refusal is sent,
// and the peer closed, before false is returned. `max_datagram` is the most plaintext that the
// unreliable channel carries.
bool ls_room_connect(ls_room *room, uint64_t peer, const ls_hello *hello,
                     const ls_join_grant *grant, uint32_t max_datagram, uint64_t now_ns);
// `arrival_ns` is when the bytes came, however long they were queued since. Datagrams may wait for
// the next deadline, unless the room has `wait_for_inputs`. Bad bytes close this peer alone.
void ls_room_receive(ls_room *room, uint64_t peer, ls_channel channel, ls_bytes bytes,
                     uint64_t arrival_ns);
// The link is lost. `close` is not called.
void ls_room_disconnect(ls_room *room, uint64_t peer, uint64_t now_ns);

// Does what is due, one tick at most, and returns when to call again. Tick n is due n periods after
// the start, so the rate does not drift; a room over a second behind gives up the lost time.
// Call it after any other function that changes the room, too.
uint64_t ls_room_advance(ls_room *room, uint64_t now_ns);

// Sends a client more of the match's data, its snapshot or its view, if it lacks any. It is for
// a link that costs nothing, where a download need not be spread over ticks.
void ls_room_continue_download(ls_room *room, uint64_t peer);

// Brings into the CPU's cache what the next tick will touch, and changes nothing. It pays where a
// host has so many rooms that each is cold by its next tick.
void ls_room_warm(const ls_room *room);

// ---- Operators.

bool ls_room_pause(ls_room *room, bool paused, uint64_t now_ns, ls_error *error);
// Clients get the result and the last view. The room is `finished` once they have gone. A match
// that ends by itself also waits a while for players who are away; this call cuts that short.
void ls_room_end(ls_room *room, const char *reason, uint64_t now_ns);
// Closes every client with LS_BYE_UNAVAILABLE, so that they come back, and leaves the match
// resumable. The room is `finished` at once.
void ls_room_suspend(ls_room *room, const char *reason);

// It holds no pointers.
typedef struct ls_kick {
    ls_player player; // Unless there is an account.
    char reason[LS_MAX_REASON_BYTES + 1];
    char account[LS_MAX_ACCOUNT_BYTES + 1];
    bool bar; // For the rest of the match. An account may be barred while it is not in the room.
} ls_kick;

bool ls_room_kick(ls_room *room, const ls_kick *kick, ls_error *error);
// As `--set KEY=TEXT`. It is an input of the next tick.
bool ls_room_set(ls_room *room, const char *key, const char *text, ls_error *error);
// Packed, as they will be from the next tick. NULL for a replay, or a game that has none.
const uint8_t *ls_room_settings(const ls_room *room);

// Sends a desync query to a client that has reported a desync. False if it has gone, or has had 8
// questions about that report.
bool ls_room_ask(ls_room *room, uint64_t peer, ls_bytes question);

// Text lasts until the room next changes, and is never NULL.
typedef struct ls_room_status {
    ls_phase phase;
    bool finished; // Nothing is left to do but destroy it.
    bool failed;   // It ended because a step failed. The world can no longer be read.
    uint64_t tick, hash;
    uint32_t tick_rate_hz;
    uint32_t seats, players, spectators; // Seats taken, players connected, and spectators.
    uint32_t entities;
    const char *reason, *result; // Once ended: why, and the game's JSON.
    uint64_t lateness_ns;        // How long after its time the last tick began.
    // Totals. A late tick began over a period after its time.
    uint64_t late_ticks, wait_timeouts, late_inputs, orders, desyncs, view_mismatches;
} ls_room_status;

ls_room_status ls_room_get_status(const ls_room *room);

// The latest player of a seat, who may have left.
typedef struct ls_room_player {
    const char *account; // Empty if they had none. It lasts until the room next changes.
    uint8_t team;
    bool left;
} ls_room_player;

// False if nobody has played in the seat.
bool ls_room_get_player(const ls_room *room, ls_player seat, ls_room_player *player);
// The live world. The caller may read and save it, but not change it. NULL while a replay seeks.
ls_world *ls_room_world(const ls_room *room);

#endif
