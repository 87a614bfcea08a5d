// The client library: joins a room, sends a player's inputs, and mirrors what that player may see.
// Nothing here waits, so it fits a game's own frame loop:
//
//     ls_client_options options = ls_client_defaults();
//     options.address = "127.0.0.1:7777/main";
//     ls_client *client = ls_client_connect(&options, &error);
//     while (ls_client_poll(client, &error)) {
//         ls_client_hold(client, LS_VALUE(Pad, .move_x = 1), NULL);
//         draw(client);
//     }
//     ls_client_destroy(client);
//
// One thread at a time may use a client. Clients share nothing.
#ifndef LOCKSTEP_CLIENT_H
#define LOCKSTEP_CLIENT_H

#include <lockstep/declare.h>

LS_BEGIN_C

#define LS_DEFAULT_PORT 7777
#define LS_DEFAULT_ROOM "main"

typedef struct ls_client ls_client;
struct ls_executor;
struct ls_game;
struct ls_world;

// ---- The library.

// The release of the client library that is running. LS_VERSION is that of the headers.
LS_API const char *ls_client_version(void);
// Call it before anything else, while no other thread uses the library. The struct is copied.
// A program that also uses the engine library must give that the same allocator.
LS_API bool ls_client_set_hooks(const ls_hooks *hooks, ls_error *error);

// ---- Connecting.

// Called from inside ls_client_poll. Each may be NULL. They may read the client and send inputs,
// but must not poll, close or destroy it.
typedef struct ls_client_callbacks {
    // The room let this client in, at first or after a reconnect. The schema is known from now on.
    void (*joined)(void *user, ls_client *client);
    // The mirror has reached another tick. After a loss it may come again, once that tick is exact.
    // A predicting client gets it at most once in a poll.
    void (*updated)(void *user, ls_client *client, uint64_t tick);
    // The next three are not for a client that simulates without predicting.
    void (*entered)(void *user, ls_client *client, ls_entity entity);
    // The entity went out of view, or died. Its last values can be read during the call.
    void (*left)(void *user, ls_client *client, ls_entity entity);
    void (*destroyed)(void *user, ls_client *client, ls_entity entity);
    // A one-off event from the game, delivered reliably. It lasts for the call. Read it with
    // LS_CLIENT_VALUE_AS. A simulating client gets those of the ticks after its snapshot.
    void (*notice)(void *user, ls_client *client, uint64_t tick, ls_value notice);
    // The server turned something down and the match goes on: an order over the budget, say.
    void (*warning)(void *user, ls_client *client, const char *text);
} ls_client_callbacks;

// A bad link, imposed on real datagrams in both directions, to feel how a game plays on one.
typedef struct ls_client_impairment {
    uint32_t lag_ms;    // Added to the round trip.
    uint32_t jitter_ms; // Up to this much more.
    double loss;        // The share of datagrams dropped each way, 0 to 1.
    uint64_t seed;
} ls_client_impairment;

// What becomes of a notice whose type is LS_PREDICTED.
typedef enum ls_notice_stage {
    LS_NOTICE_PREDICTED,
    LS_NOTICE_CONFIRMED, // With the server's tick and value.
    LS_NOTICE_CANCELLED
} ls_notice_stage;

// Text is copied.
typedef struct ls_client_options {
    uint32_t struct_size;
    const char *address;    // "host", "host:port" or "host:port/room". IPv6 is "[::1]".
    const char *name;       // The player's, or NULL.
    const char *server_key; // 64 hex digits. With NULL any key is trusted, an interceptor's too.
    const char *token;      // A join token, for a server that asks for one, or NULL.
    bool spectate;
    // With `game`, or with the two before it, a room that runs other rules refuses this client.
    const char *game_name;
    uint32_t rules_version;
    const struct ls_game *game;
    // LS_SIMULATE, with `game`: receive inputs in place of state, and run the game here.
    const struct ls_simulator *simulator;
    const struct ls_executor *executor; // For that simulation, or NULL for the calling thread.
    uint32_t connect_timeout_ms;        // To get into the room at first.
    uint32_t reconnect_timeout_ms;   // To get the seat back after losing the link. 0 never tries.
    uint32_t interpolation_delay_ms; // 0 follows the tick rate and the link's jitter.
    bool never_interpolates;         // Keeps no past values, which saves memory and time.
    ls_client_impairment impairment;
    ls_client_callbacks callbacks;
    void *user;
    uint32_t mtu; // The most UDP payload in one datagram: 576 to 1,400, or 0 for 1,200.
    // What ls_client_resume_token gave an earlier client, whose seat this one takes. Or NULL.
    const char *resume_token;
    // LS_PREDICT, with `game`: run ahead of the server, so that inputs show at once. See below.
    const struct ls_predictor_factory *predictor;
    uint32_t max_prediction_ms; // How far ahead of the last update. 0 is 500.
    uint32_t input_delay_ms;    // The least wait before an input shows. 0 is half a tick.
    uint32_t smoothing_ms;      // A drawn correction shrinks to a tenth in this time. 0 is 200.
    // Like a member of `callbacks`. `notice` is called once for each notice, as soon as it is
    // predicted or else when it is confirmed. For one that was predicted, this is called then too,
    // and once more with the same `id` when it is confirmed or cancelled.
    void (*predicted_notice)(void *user, ls_client *client, uint64_t id, ls_notice_stage stage,
                             uint64_t tick, ls_value notice);
    bool own_timeline; // In `lockstep replay`, ask for a timeline that nobody else steers.
} ls_client_options;

// A program that never names this links without the engine.
LS_API const struct ls_simulator *ls_client_simulator(void);
#define LS_SIMULATE (ls_client_simulator())
// Likewise.
LS_API const struct ls_predictor_factory *ls_client_predictor(void);
#define LS_PREDICT (ls_client_predictor())

// Set `struct_size` first, here and in each ls_client_read_ call. The inline forms do that.
LS_API void ls_client_read_defaults(ls_client_options *options);

LS_INLINE ls_client_options ls_client_defaults(void) {
    ls_client_options options;
    options.struct_size = sizeof options;
    ls_client_read_defaults(&options);
    return options;
}

// Starts to connect. It blocks only to look up a host's name, whose addresses are tried in turn.
LS_API ls_client *ls_client_connect(const ls_client_options *options, ls_error *error);
// Gives up the seat. Polling goes on until the server has heard, for a second at most.
LS_API void ls_client_close(ls_client *client);
// Without a close first, it waits up to 0.3 s for the server to hear. Takes NULL.
LS_API void ls_client_destroy(ls_client *client);

// Receives, runs callbacks, sends what is due, and reconnects when needed. Call it every frame.
// False once the client has closed: with LS_OK if the match ended or ls_client_close was called,
// otherwise with the reason for the refusal or the loss. The mirror stays readable.
LS_API bool ls_client_poll(ls_client *client, ls_error *error);

// For a loop that sleeps: poll when the socket is readable or the timeout has passed. The socket is
// a file descriptor, or on Windows a SOCKET. It may change in any poll, and is -1 while there is
// none.
LS_API intptr_t ls_client_socket(const ls_client *client);
// The same as an int, which is narrower than a SOCKET.
LS_API int ls_client_descriptor(const ls_client *client);
LS_API uint32_t ls_client_timeout_ms(const ls_client *client);
// Sleeps until a poll has work, a signal arrives, or `most_ms` have passed.
LS_API void ls_client_wait(const ls_client *client, uint32_t most_ms);

// ---- Status.

typedef enum ls_client_state {
    LS_CLIENT_CONNECTING,
    LS_CLIENT_WAITING, // In a room that has not started.
    LS_CLIENT_RUNNING,
    LS_CLIENT_PAUSED,
    LS_CLIENT_RECONNECTING,
    LS_CLIENT_ENDED, // The match is over.
    LS_CLIENT_CLOSED // Left, refused or lost.
} ls_client_state;

// Text lasts until the next poll, and is never NULL.
typedef struct ls_client_status {
    uint32_t struct_size;
    ls_client_state state;
    int player; // The seat, or -1 for a spectator and before joining.
    uint32_t rules_version, tick_rate_hz;
    uint64_t tick; // The mirror's newest.
    // All of the mirror is of that tick. After a loss, some entities may be older. A simulating
    // client is not exact from a desync until it has a fresh snapshot.
    bool exact;
    const char *room, *game;
    const char *hints;      // The game's own, for generic clients.
    const char *server_key; // As presented, in hex: what to pin next time.
    const char *result;     // JSON, once the match has ended.
} ls_client_status;

typedef struct ls_client_stats {
    uint32_t struct_size;
    double round_trip_ms, jitter_ms;
    double loss;                         // The share of recent datagrams, 0 to 1.
    uint32_t input_lead_ticks;           // How far ahead of the server inputs are aimed.
    uint32_t reconnects;                 // That succeeded.
    uint64_t updates;                    // Ticks received.
    uint64_t bytes_received, bytes_sent; // UDP payload.
    uint64_t view_mismatches;            // Rebuilt values whose hash was not the server's.
    uint64_t desyncs;                    // Simulated ticks whose hash was not the server's.
} ls_client_stats;

LS_API void ls_client_read_status(const ls_client *client, ls_client_status *status);
LS_API void ls_client_read_stats(const ls_client *client, ls_client_stats *stats);

LS_INLINE ls_client_status ls_client_get_status(const ls_client *client) {
    ls_client_status status;
    status.struct_size = sizeof status;
    ls_client_read_status(client, &status);
    return status;
}

LS_INLINE ls_client_stats ls_client_get_stats(const ls_client *client) {
    ls_client_stats stats;
    stats.struct_size = sizeof stats;
    ls_client_read_stats(client, &stats);
    return stats;
}

LS_API const char *ls_client_state_name(ls_client_state state);
// Text that returns to this seat while the server holds it, such as after a crash. It is a secret.
// NULL until the join is recorded, and for a spectator. It lasts until the next call.
LS_API const char *ls_client_resume_token(ls_client *client);
// NULL for an empty seat. The name is another user's text: valid UTF-8, and nothing more.
LS_API const char *ls_client_player_name(const ls_client *client, ls_player player);
// -1 for an empty seat.
LS_API int ls_client_player_team(const ls_client *client, ls_player player);

// ---- The schema, which arrives with the join and lasts as long as the client. Wherever a type is
// asked for, pass one of these or the game's own LS_TYPE(T).

// Sorted by name. NULL past the last, and for an unknown name.
LS_API const ls_type *ls_client_type_at(const ls_client *client, uint32_t index);
LS_API const ls_type *ls_client_type(const ls_client *client, const char *name);
// Whether the room's game has this type, with these fields. Reads take any other type as absent,
// so check a header's types in the `joined` callback.
LS_API bool ls_client_check_type(const ls_client *client, const ls_type *type, ls_error *error);
// The struct in a notice, or NULL unless it is a T with the fields of the caller's T.
LS_API const void *ls_client_value_as(const ls_client *client, ls_value value, const ls_type *type);
#define LS_CLIENT_VALUE_AS(client, value, T)                                                       \
    ((const T *)ls_client_value_as(client, value, &T##_type))

// A field that holds no single nested struct: those are flattened into dotted paths.
typedef struct ls_client_field {
    const ls_type *type; // The outermost, from the schema.
    uint32_t index;      // Among that type's flattened fields.
    const char *path;    // "at.x"
    const char *hint;    // Its own or the nearest enclosing one, or "".
    ls_kind kind;
    ls_shape shape;
    uint32_t capacity;
    uint32_t offset, items_offset, element_size; // In the C struct of `type`, `type->size` long.
    bool has_range, is_owner;
    double least, most; // As ls_field_number gives values.
} ls_client_field;

// False past the last field, and for an unknown path.
LS_API bool ls_client_field_at(const ls_client *client, const ls_type *type, uint32_t index,
                               ls_client_field *field);
LS_API bool ls_client_find_field(const ls_client *client, const ls_type *type, const char *path,
                                 ls_client_field *field);

// For code without the game's headers: one element of a field in a C struct of `field->type`.
// Fixed point counts in units. Setting rounds, clamps to the range, and lengthens a list.
LS_API uint32_t ls_field_length(const ls_client_field *field, const void *value);
LS_API double ls_field_number(const ls_client_field *field, const void *value, uint32_t element);
LS_API ls_entity ls_field_entity(const ls_client_field *field, const void *value, uint32_t element);
LS_API void ls_field_set_number(const ls_client_field *field, void *value, uint32_t element,
                                double number);
LS_API void ls_field_set_entity(const ls_client_field *field, void *value, uint32_t element,
                                ls_entity entity);
// Fills a C struct with the type's defaults.
LS_API bool ls_client_default_value(const ls_client *client, const ls_type *type, void *value);

// ---- The mirror. Fields that this client may not see read as zero.

// The entities in view, in no set order. Valid until the next poll.
LS_API const ls_entity *ls_client_entities(ls_client *client, uint32_t *count);
LS_API bool ls_client_has(ls_client *client, ls_entity entity, const ls_type *type);
// False where the component is missing or disabled. The calls beside it ignore the enabled bit.
LS_API bool ls_client_is_enabled(ls_client *client, ls_entity entity, const ls_type *type);
// Copies out the newest value of a component. False where there is none.
LS_API bool ls_client_get(ls_client *client, ls_entity entity, const ls_type *type, void *value);
#define LS_CLIENT_GET(client, entity, T, value)                                                    \
    ls_client_get(client, entity, &T##_type, 1 ? (value) : (T *)0)
// A singleton or the settings.
LS_API bool ls_client_singleton(ls_client *client, const ls_type *type, void *value);
#define LS_CLIENT_SINGLETON(client, T, value)                                                      \
    ls_client_singleton(client, &T##_type, 1 ? (value) : (T *)0)
// The C struct of a data type. It arrives once, before the first update, and is NULL until then and
// where it is hidden. It lasts until the client is destroyed, or reconnects to a match with other
// data.
LS_API const void *ls_client_data(ls_client *client, const ls_type *type);
#define LS_CLIENT_DATA(client, T) ((const T *)ls_client_data(client, &T##_type))
// The game's LS_RESULT. False until the match has ended, and where it failed.
LS_API bool ls_client_result(ls_client *client, const ls_type *type, void *value);
#define LS_CLIENT_RESULT(client, T, value) ls_client_result(client, &T##_type, 1 ? (value) : (T *)0)

// The moment to draw, in ticks: a little behind the newest, so that there are two to blend.
LS_API double ls_client_render_tick(const ls_client *client);
// A single numeric field at that moment. False where the entity lacks the component. A simulating
// client that does not predict gets the newest value. An angle turns the short way, and nothing is
// blended across a jump: docs/hints.md says how both are known.
LS_API bool ls_client_interpolate(ls_client *client, ls_entity entity, const ls_client_field *field,
                                  double *number);
// The same for both halves of the vec2 at `path`, such as "at". `xy` gets two numbers.
LS_API bool ls_client_interpolate_vec2(ls_client *client, ls_entity entity, const ls_type *type,
                                       const char *path, double *xy);

// Append JSON text and a zero that `size` does not count: the mirror as `dump --view` prints it,
// and one value.
LS_API void ls_client_write_json(ls_client *client, ls_buffer *out);
LS_API bool ls_client_write_value_json(ls_client *client, ls_value value, ls_buffer *out);

// A simulating client's own world, to read with world.h and never to change. Otherwise NULL.
// The engine library must be of this library's release.
LS_API struct ls_world *ls_client_world(ls_client *client);

// ---- The interest area. A thin client that names a box, such as its camera's, is sent only the
// entities inside it, its player's own, and those that have no position. The others have `left`.

// The edges are in the game's units. Call it on every frame if you like, and first of all before
// the first poll. With a `most` above 0, a box that holds more entities gives an even sample of at
// most that many. A game may cap the box, and a 1.0.0 server ignores it.
LS_API bool ls_client_set_area(ls_client *client, double left, double top, double right,
                               double bottom, uint32_t most, ls_error *error);
// Asks for the whole view again.
LS_API void ls_client_clear_area(ls_client *client);
// One in this many of the box's entities is sent. 0 while the server applies no area.
LS_API uint32_t ls_client_area_sampling(const ls_client *client);

// ---- Prediction, which docs/prediction.md explains. With LS_PREDICT, the entity callbacks, the
// interpolation and the calls from ls_client_entities to ls_client_singleton give the predicted
// present. The status, the JSON and the world stay as the server confirmed them, with its ids.
//
// A predicted spawn gets an id of this client's own, whose index is 2^26 or more, and keeps it for
// life. Entity fields are translated in all that is read and sent. A spawn that never happens is
// reported as `left`, and an entity whose death never happens enters again.

typedef struct ls_client_prediction {
    uint32_t struct_size;
    // False without LS_PREDICT and before the join. It is false too for a thin client that is a
    // spectator, or whose game or server cannot predict, which then works as without LS_PREDICT.
    // In the last two cases, the `warning` callback says why.
    bool active;
    uint32_t window_ticks; // The most that it would predict. A slow machine lowers it.
    uint64_t tick;         // The predicted present.
    double drawn_tick;     // The moment that predicted entities are interpolated at.
    double input_delay_ms;
    uint64_t rollbacks, steps;
    uint64_t corrections; // Rollbacks that changed an entity of this player.
    uint64_t withdrawn_spawns, predicted_notices, cancelled_notices;
    uint64_t time_ns; // Spent on all of it.
} ls_client_prediction;

LS_API void ls_client_read_prediction(const ls_client *client, ls_client_prediction *prediction);

LS_INLINE ls_client_prediction ls_client_get_prediction(const ls_client *client) {
    ls_client_prediction prediction;
    prediction.struct_size = sizeof prediction;
    ls_client_read_prediction(client, &prediction);
    return prediction;
}

// False for an entity that is read as it was confirmed and drawn in the past, such as another
// player's on a thin client, or a target of lag compensation on a simulating one.
LS_API bool ls_client_is_predicted(ls_client *client, ls_entity entity);
// Like ls_client_get, but the value at the status's tick. False for a spawn that is not confirmed.
LS_API bool ls_client_get_confirmed(ls_client *client, ls_entity entity, const ls_type *type,
                                    void *value);
#define LS_CLIENT_GET_CONFIRMED(client, entity, T, value)                                          \
    ls_client_get_confirmed(client, entity, &T##_type, 1 ? (value) : (T *)0)
// The server's id for an entity. LS_NO_ENTITY for a spawn that is not confirmed.
LS_API ls_entity ls_client_server_entity(ls_client *client, ls_entity entity);

// ---- Inputs. Values are checked against the schema, and refused before the join.

// The player holds this value of the game's LS_INPUT until the next call. However short a press or
// a release of a bool is, the game sees it for a tick.
LS_API bool ls_client_hold(ls_client *client, ls_value input, ls_error *error);
// Returns the order's sequence number, or 0. It is applied exactly once, across reconnects too.
LS_API uint64_t ls_client_order(ls_client *client, ls_value order, ls_error *error);
// In a game with lag compensation, each input says which moment the player saw. That is the moment
// of ls_client_interpolate, unless a program that draws otherwise gives its own here, on every
// frame. A negative tick gives the choice back.
LS_API void ls_client_set_drawn_tick(ls_client *client, double tick);
// The mirror includes every order up to this sequence number.
LS_API uint64_t ls_client_orders_applied(const ls_client *client);

// To predict by hand, without LS_PREDICT: the mirror includes what was held up to its tick, and
// this many later ticks have been sent. Start from the mirror's value, and apply each in turn.
LS_API uint32_t ls_client_pending_count(const ls_client *client);
// Copies out the held input for tick `status.tick + 1 + index`.
LS_API bool ls_client_pending_input(ls_client *client, uint32_t index, const ls_type *type,
                                    void *input);
#define LS_CLIENT_PENDING_INPUT(client, index, T, input)                                           \
    ls_client_pending_input(client, index, &T##_type, 1 ? (input) : (T *)0)

// ---- Steering a `lockstep replay` server. A live room ignores these.

LS_API void ls_client_replay_speed(ls_client *client, double speed); // 0 pauses.
LS_API void ls_client_replay_seek(ls_client *client, uint64_t tick);

LS_END_C

#endif
