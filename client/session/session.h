// A client's side of a match, over however many connections it takes. A session is handed time and
// plaintext, and touches no socket or clock. Times are nanoseconds on any monotonic clock.
#ifndef LS_SESSION_SESSION_H
#define LS_SESSION_SESSION_H

#include "message/message.h"
#include "schema/data.h"
#include "schema/schema.h"

typedef struct ls_session ls_session;
struct ls_mirror;
struct ls_predictor;
struct ls_simulation;
struct ls_world;

typedef enum ls_session_event_kind {
    LS_SESSION_JOINED, // At first, and after each reconnect.
    // tick: a newer one, unless a replay has gone back or the mirror has only now become exact
    LS_SESSION_UPDATED,
    LS_SESSION_ENTERED,      // entity
    LS_SESSION_LEFT,         // entity: out of view, as all are when the mirror starts afresh
    LS_SESSION_DESTROYED,    // entity
    LS_SESSION_NOTICE,       // tick, layout, packed
    LS_SESSION_NOTICE_STAGE, // The same with `notice` and `stage`, for a notice that is predicted
    LS_SESSION_WARNING,      // text
    LS_SESSION_MESSAGE       // message: a phase, a view, an inspection or a timeline
} ls_session_event_kind;

typedef enum ls_session_notice_stage {
    LS_NOTICE_IS_PREDICTED,
    LS_NOTICE_IS_CONFIRMED,
    LS_NOTICE_IS_CANCELLED
} ls_session_notice_stage;

// Pointers last for the call.
typedef struct ls_session_event {
    ls_session_event_kind kind;
    uint64_t tick;
    ls_entity entity;
    const ls_layout *layout;
    const uint8_t *packed;
    const char *text;
    const ls_message *message;
    uint64_t notice; // Its number, which is the same at each stage.
    ls_session_notice_stage stage;
} ls_session_event;

// Called from inside the session's functions. Only `event` may call back: to read, and for inputs.
typedef struct ls_session_link {
    void *self;
    // Start a connection from a new socket, and later call ls_session_link_up or _link_down.
    void (*dial)(void *self);
    // Deliver what is queued if that is quick, drop the connection, and report no more of it.
    void (*hang_up)(void *self);
    void (*send)(void *self, ls_channel channel, ls_bytes bytes);
    void (*event)(void *self, const ls_session_event *event); // May be NULL.
} ls_session_link;

// Text and bytes are copied. Text may be NULL.
typedef struct ls_session_options {
    ls_session_link link;
    const char *room, *name, *token;
    ls_bytes resume; // An earlier session's resume token, to take over its seat.
    bool spectate, own_timeline;
    const char *game; // Where set, a room with another game or rules version refuses.
    uint32_t rules_version;
    struct ls_simulation *simulation; // From simulation.h, or NULL. The session destroys it.
    struct ls_predictor *predictor;   // From predictor.h, or NULL. The session destroys it.
    uint32_t connect_timeout_ms;
    uint32_t reconnect_timeout_ms;   // 0 never tries.
    uint32_t interpolation_delay_ms; // 0 follows the tick rate and the link.
    bool direct; // The link delays and loses nothing, so each input is aimed at the next tick.
    uint32_t input_delay_ms; // The least, for a predicting client. 0 is half a tick.
} ls_session_options;

ls_session_options ls_session_defaults(void);

// Refuses text that is too long or not UTF-8. The first ls_session_update dials.
ls_session *ls_session_create(const ls_session_options *options, uint64_t now_ns, ls_error *error);
// Calls nothing back.
void ls_session_destroy(ls_session *session);

// ---- The link.

// `max_datagram` is the most plaintext that the unreliable channel carries.
void ls_session_link_up(ls_session *session, uint32_t max_datagram, uint64_t now_ns);
// The session dials again while its timeouts allow. `why` is for the error if they do not.
void ls_session_link_down(ls_session *session, const char *why, uint64_t now_ns);
// Closes for good, as for a server with the wrong key.
void ls_session_fail(ls_session *session, const ls_error *error);
void ls_session_receive(ls_session *session, ls_channel channel, ls_bytes bytes, uint64_t now_ns);
// Sends what is due, and notices a silent link. Call it after receiving and after giving inputs,
// and again by the time that it returns. Time in which nobody calls is not held against the server.
uint64_t ls_session_update(ls_session *session, uint64_t now_ns);
// Gives up the seat, and closes when the server has heard or a second has passed.
void ls_session_leave(ls_session *session, uint64_t now_ns);

// ---- Status.

typedef enum ls_session_state {
    LS_SESSION_CONNECTING,
    LS_SESSION_IN_ROOM,
    LS_SESSION_RECONNECTING,
    LS_SESSION_LEAVING,
    LS_SESSION_CLOSED
} ls_session_state;

typedef struct ls_session_status {
    ls_session_state state;
    ls_phase phase;
    ls_error error;  // Once closed: LS_OK after the match's end or a leave, or else why.
    ls_bye_code bye; // The server's last.
    int32_t player;  // Or LS_NO_SEAT.
    uint32_t tick_rate_hz;
    uint32_t area_sampling; // One in this many of the area's entities is sent; 0 with no area.
    bool replay;
    bool desynced;       // A simulating client's world is wrong, until a fresh one arrives.
    uint64_t tick;       // Of the latest update.
    uint64_t last_order; // That update includes every order up to this one.
    uint64_t final_tick, final_hash;
    const char *result; // JSON once the match has ended, and "" until then.
    ls_bytes resume;    // Empty until the seat is recorded.
} ls_session_status;

typedef struct ls_session_stats {
    double round_trip_ms, jitter_ms, loss;
    // Of a predicting client: how long an input waits before it is predicted, beyond the wait for
    // the next tick, and how long before that tick's seal it reaches the server, at the least.
    double input_delay_ms, input_margin_ms;
    uint32_t input_lead_ticks, reconnects;
    uint64_t updates, view_mismatches, desyncs;
} ls_session_stats;

// Lasts as long as the session, and changes with it.
const ls_session_status *ls_session_get_status(const ls_session *session);
ls_session_stats ls_session_get_stats(const ls_session *session);
// NULL before the join, and then the same to the end.
const ls_schema *ls_session_schema(const ls_session *session);
// NULL until it has arrived, which is before the first update, and where the client may see none.
const ls_data *ls_session_data(const ls_session *session);
// One of its values, as the C struct of a layout of the session's schema, or NULL.
const void *ls_session_data_value(const ls_session *session, const ls_layout *layout);
// NULL before the join. Ask again after each receive. A simulating client's stays empty.
struct ls_mirror *ls_session_mirror(const ls_session *session);
// A simulating client's, once it has arrived, or NULL. Ask again after each receive.
struct ls_world *ls_session_world(const ls_session *session);
bool ls_session_simulates(const ls_session *session);
// NULL unless the session is predicting, which each welcome decides.
struct ls_predictor *ls_session_predictor(const ls_session *session);
// A sentence that says why a player who asked to predict does not, or NULL.
const char *ls_session_prediction_refusal(const ls_session *session);
// False for a seat that was never joined.
bool ls_session_seat(const ls_session *session, ls_player player, ls_seat *seat);
// The moment to draw, in ticks, as of the last update call. It runs smoothly, and only forward.
double ls_session_render_tick(const ls_session *session);
// The moment at which other players are drawn: that one, unless they are drawn predicted.
double ls_session_others_tick(const ls_session *session);

// ---- Inputs, as packed values. They are checked here, and sent by the next update call.

bool ls_session_hold(ls_session *session, const uint8_t *packed, ls_error *error);
// The tick that an input which is given now will be aimed at.
uint64_t ls_session_aim(const ls_session *session);
// The value last given, or the defaults.
const uint8_t *ls_session_held(const ls_session *session);
// The order's sequence number, or 0. Past LS_ORDER_WINDOW unapplied ones, LS_ERROR_LIMIT.
uint64_t ls_session_order(ls_session *session, const ls_layout *type, const uint8_t *packed,
                          ls_error *error);

// The moment that the player sees, for the LS_REWIND field of later inputs. Unless this gives one,
// or after a negative one, it is the moment that the session says to draw.
void ls_session_set_drawn_tick(ls_session *session, double tick);

// For prediction: how many ticks past the update's the inputs have been aimed at, and what is held
// in tick `status.tick + 1 + index`. NULL past the count, and in a game with no held input.
uint32_t ls_session_pending_ticks(const ls_session *session);
const uint8_t *ls_session_pending_held(const ls_session *session, uint32_t index);
// The order numbered `status.last_order + 1 + index`. NULL past the last.
const uint8_t *ls_session_pending_order(const ls_session *session, uint32_t index,
                                        const ls_layout **type);

// What is held in any tick after the update's, or NULL in a game with no held input.
const uint8_t *ls_session_held_at(const ls_session *session, uint64_t tick);
// The tick that this pending order is aimed at, or UINT64_MAX if it has not been sent. A late
// order's tick has passed.
uint64_t ls_session_pending_order_tick(const ls_session *session, uint32_t index);

// ---- A predicting client's time, as of the last update call.

// The most ticks past the update's that the client can afford to predict, which may be 0. Latency
// beyond that becomes input delay. The first call makes this a predicting client.
void ls_session_set_prediction_window(ls_session *session, uint32_t window_ticks);
// The tick to predict. No further input is aimed at it or before it.
uint64_t ls_session_predicted_tick(const ls_session *session);
// The moment at which to draw what is predicted, between that tick and the one before it.
double ls_session_present(const ls_session *session);

// ---- The interest area, which is sent with each hello and by the next update call that may.

// `edges` are left, top, right and bottom, in the game's units.
bool ls_session_set_area(ls_session *session, const double edges[4], uint32_t most,
                         ls_error *error);
void ls_session_clear_area(ls_session *session);
// When an update call would send it, or UINT64_MAX.
uint64_t ls_session_area_due_ns(const ls_session *session);

// ---- Requests. False while there is no room to send them to.

bool ls_session_steer(ls_session *session, ls_replay_action action, int64_t value);
// A spectator's view: a seat, LS_VIEWPOINT_PUBLIC or LS_VIEWPOINT_ALL. Both are kept across
// reconnects.
bool ls_session_choose_view(ls_session *session, int32_t view);
bool ls_session_inspect(ls_session *session, bool on);

#endif
