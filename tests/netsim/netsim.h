// The real room and sessions, playing `patrol` over simulated links in simulated time. A run is a
// function of its seed. Checks note their first failure instead of asserting, so that a test can
// also show that they do fail.
#ifndef LS_TESTS_NETSIM_H
#define LS_TESTS_NETSIM_H

#include "netsim/network.h"
#include "netsim/patrol.h"
#include "prediction/prediction.h"
#include "recording/writer.h"
#include "room/room.h"
#include "schema/input_list.h"
#include "session/session.h"
#include "session/simulation.h"

#define NETSIM_CLIENTS 16

typedef struct netsim netsim;

// The last two predict.
typedef enum client_kind { PLAIN, THIN, SIMULATING } client_kind;

typedef struct client_plan {
    link_model link;
    span stall; // Its process does not run.
    bool spectate, simulate;
    bool busy;        // It changes its held input and gives orders at random.
    const char *game; // What it claims to have, or NULL.
    uint32_t rules_version;
    const ls_desync_hooks *desync_hooks;
    bool predict;
    ls_predictor_options prediction;
    uint32_t input_delay_ms;
    const ls_game *predicted_game; // NULL is the room's.
    // In place of the checks for `patrol`, if it is set.
    void (*on_event)(void *user, const ls_session_event *event);
    void *user;
} client_plan;

typedef struct client {
    netsim *sim;
    client_plan plan;
    uint8_t author;
    ls_session *session; // NULL while its process is dead.
    const ls_session_status *status;
    wire *on;
    uint64_t wake_ns, act_ns;
    uint8_t token[LS_MAX_RESUME_BYTES];
    size_t token_size;

    // What it did and saw.
    uint32_t notes_given, last_echo, echoes, left, destroyed, warnings, corruptions;
    bool may_miss_echoes, ignores_echoes;
    bool dropped_out; // The test expects it not to see the end.
    char warning[32];
    uint64_t arriving_tick;    // That of the datagram being applied.
    uint64_t newest_tick;      // The highest in anything that it was sent.
    uint64_t sent_ticks;       // How often that has risen.
    uint64_t checked_ticks[2]; // Of a predicting thin client's mirror, by whether it was exact.
    uint64_t bytes, datagram_hash, control_hash;
    size_t most_backlog;
    ls_timeline timeline;
    int32_t view;
    uint32_t inspections, timed_systems;
    uint64_t inspected_tick, inspected_hash;
} client;

// Deliberate faults, each of which one check must notice.
typedef enum sabotage {
    SABOTAGE_NONE,
    SABOTAGE_REPEAT_ORDER, // The first client's third order is its second again.
    SABOTAGE_LOSE_ORDER,
    SABOTAGE_LOSE_STATE,   // No state gets through in the match's last moments.
    SABOTAGE_REVEAL,       // Spectators are treated as if they saw only what is public.
    SABOTAGE_HIDE_BACKLOG, // The room is never told of a backlog.
    SABOTAGE_LEAK_SEED,    // A welcome has the secret seed in place of the public one.
    SABOTAGE_SKIP_INPUTS   // The recording misses a tick's inputs.
} sabotage;

struct netsim {
    network net;
    ls_room_options options;
    ls_world_options world;
    span stall; // The server does not run.
    // How long the server is busy after a tick, and after sending the first client a new tick.
    uint32_t tick_cost_ms, update_cost_ms;
    sabotage sabotage;
    size_t backlog_bound;

    const ls_game *game;
    ls_schema *schema;
    ls_room *room; // NULL while the server is down.
    uint64_t wake_ns, busy_until_ns;
    ls_memory_recording *recording;
    ls_recording_sink sink;
    ls_buffer saved;
    bool calm, ending;
    client clients[NETSIM_CLIENTS];
    uint32_t client_count;

    uint32_t events[LS_ROOM_ANSWER + 1];
    ls_room_event last_event[LS_ROOM_ANSWER + 1]; // Without its pointers.
    ls_buffer event_data;                         // The last that had any.
    char failure[600];
};

// Change `options`, `world` and the rest before starting. `settings` is JSON, or NULL.
netsim *netsim_create(uint64_t seed, const char *settings);
void netsim_start(netsim *sim);
void netsim_start_replay(netsim *sim, const ls_replay_source *replay_source);
void netsim_destroy(netsim *sim);

client *netsim_add(netsim *sim, client_plan plan);
void netsim_run(netsim *sim, uint32_t duration_ms);
uint32_t netsim_now_ms(const netsim *sim);

// The other end is not told. A restarted client has only its resume token.
void netsim_kill_client(client *who);
void netsim_revive_client(client *who);
void netsim_kill_server(netsim *sim);
void netsim_resume_server(netsim *sim);

// False if the room refused.
bool netsim_pause(netsim *sim, bool paused);

void netsim_hold(client *who, int8_t move);
// False if the session refused it.
bool netsim_note(client *who, uint32_t cargo);
// Corrupts a simulating client's world, if it has one, to cause a desync.
void netsim_corrupt(client *who);
// Bytes of the test's own making, on the client's present connection.
void netsim_inject(client *who, ls_channel channel, ls_bytes bytes);
void netsim_inject_message(client *who, const ls_message *message);

// ---- checks.c

LS_PRINTF(2, 3) void netsim_fail(netsim *sim, const char *format, ...);
void netsim_check_event(client *who, const ls_session_event *event);
// For all that the room sends to a client, and after the client has taken a message.
void netsim_check_sent(client *who, ls_bytes bytes);
void netsim_check_mirror(client *who);
// A component in the client's mirror, as its C struct. False if the entity lacks it.
bool netsim_read(const client *who, ls_entity entity, const char *name, void *value);
// Whether the mirror is that viewer's view of the world.
bool netsim_mirror_is(const client *who, ls_world *world, int32_t viewpoint);
// Where the server has the avatar of this seat, and where a mirror has its own.
int32_t netsim_avatar_x(const netsim *sim, ls_player player);
int32_t netsim_mirrored_x(const client *who);
// Lets the clients' inputs drain, ends the match, and checks views, orders and the recording.
// Returns the run's first failure, or "".
const char *netsim_finish(netsim *sim);

// Each input of the recording so far, in order.
typedef void input_visitor(void *data, uint64_t tick, const ls_input *input);
void netsim_visit_inputs(netsim *sim, input_visitor *visit, void *data);

#endif
