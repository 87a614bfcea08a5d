// What must hold in every run. The visibility rules are restated here from the game's own, so that
// they do not rest on the code under test.
#include "netsim/netsim.h"
#include "replay/replayer.h"
#include "sim/prediction.h"
#include "state_mirror/mirror.h"
#include "state_sender/capture.h"

#include <inttypes.h>
#include <stdio.h>

enum { DRAIN_LIMIT_MS = 60000, CLOSE_LIMIT_MS = 90000, PAUSE_MS = 250 };
enum { CONVERGE_LIMIT_MS = 5000, GLANCE_MS = 7 };

void netsim_fail(netsim *sim, const char *format, ...) {
    if (sim->failure[0])
        return;
    int used = snprintf(sim->failure, sizeof sim->failure, "at %u ms: ", netsim_now_ms(sim));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sim->failure + used, sizeof sim->failure - (size_t)used, format, arguments);
    va_end(arguments);
}

static bool is_trusted(const client *who) {
    return who->plan.simulate || who->status->replay ||
           (who->plan.spectate && who->sim->options.allow_all_seeing &&
            who->sim->sabotage != SABOTAGE_REVEAL);
}

bool netsim_read(const client *who, ls_entity entity, const char *name, void *value) {
    uint8_t packed[256];
    const ls_layout *layout = ls_schema_find(ls_session_schema(who->session), name);
    if (!layout || !ls_mirror_read(ls_session_mirror(who->session), entity, layout, packed))
        return false;
    ls_value_unpack(ls_schema_find(who->sim->schema, name), packed, value);
    return true;
}

// For a view that mixes ticks, of which only what is hidden in every tick can be told.
#define ANY_TICK UINT64_MAX

static bool may_see(uint32_t team, uint32_t mark, uint64_t tick) {
    return tick == ANY_TICK ? mark != PATROL_SPY : patrol_sees(team, mark, tick);
}

static void check_visible(client *who, ls_entity entity, uint64_t tick) {
    Drone drone;
    Avatar avatar;
    int32_t player = who->status->player;
    if (is_trusted(who))
        return;
    if (netsim_read(who, entity, "Drone", &drone) &&
        (player == LS_NO_SEAT || drone.seen ||
         !may_see((uint32_t)player % PATROL_TEAMS, drone.mark, tick)))
        netsim_fail(who->sim, "client %u was sent hidden drone %u in tick %" PRIu64, who->author,
                    drone.mark, who->arriving_tick);
    if (netsim_read(who, entity, "Avatar", &avatar) &&
        (avatar.plan || (avatar.secret && avatar.player != player)))
        netsim_fail(who->sim, "client %u was sent hidden fields of seat %u", who->author,
                    avatar.player);
}

// A predictor's events say nothing of what was sent, so its whole mirror is checked instead.
void netsim_check_mirror(client *who) {
    const ls_mirror *mirror = ls_session_mirror(who->session);
    if (!ls_session_predictor(who->session) || who->plan.on_event)
        return;
    uint64_t tick = ls_mirror_tick(mirror);
    bool is_exact = ls_mirror_exact(mirror);
    if (who->checked_ticks[is_exact] == tick)
        return;
    who->checked_ticks[is_exact] = tick;
    for (ls_entity at = LS_NO_ENTITY; (at = ls_mirror_next(mirror, at));)
        check_visible(who, at, is_exact ? tick : ANY_TICK);
}

// A small seed would turn up by chance.
void netsim_check_sent(client *who, ls_bytes bytes) {
    uint64_t seed = who->sim->world.seed;
    for (size_t at = 0; seed >> 32 && !who->plan.simulate && at + 8 <= bytes.size; at++) {
        uint64_t word = ls_load_le(bytes.data + at, 8);
        if (word == seed || word == __builtin_bswap64(seed))
            netsim_fail(who->sim, "client %u was sent the secret seed", who->author);
    }
}

static void check_echo(client *who, const ls_session_event *event) {
    Echo echo;
    ls_value_unpack(ls_schema_find(who->sim->schema, "Echo"), event->packed, &echo);
    const client *author = &who->sim->clients[echo.author];
    int32_t player = who->status->player;
    who->echoes++;
    if (!is_trusted(who) && author->status && author->status->player != LS_NO_SEAT &&
        (player == LS_NO_SEAT || (player - author->status->player) % PATROL_TEAMS))
        netsim_fail(who->sim, "client %u was sent a hidden notice", who->author);
    if (author != who || who->ignores_echoes)
        return;
    if (echo.number <= who->last_echo)
        netsim_fail(who->sim, "client %u heard twice of order %u", who->author, echo.number);
    if (echo.number > who->last_echo + 1 && !who->may_miss_echoes)
        netsim_fail(who->sim, "client %u never heard of order %u", who->author, who->last_echo + 1);
    who->last_echo = echo.number;
}

static void note_message(client *who, const ls_message *message) {
    if (message->kind == LS_MESSAGE_TIMELINE)
        who->timeline = message->timeline;
    if (message->kind == LS_MESSAGE_VIEW)
        who->view = message->view;
    if (message->kind == LS_MESSAGE_INSPECTION) {
        who->inspections++;
        who->inspected_tick = message->inspection.tick;
        who->inspected_hash = message->inspection.hash;
        who->timed_systems = message->inspection.systems.count;
    }
}

void netsim_check_event(client *who, const ls_session_event *event) {
    who->left += event->kind == LS_SESSION_LEFT;
    who->destroyed += event->kind == LS_SESSION_DESTROYED;
    if (event->kind == LS_SESSION_ENTERED && !ls_session_predictor(who->session))
        check_visible(who, event->entity, who->arriving_tick);
    if (event->kind == LS_SESSION_NOTICE)
        check_echo(who, event);
    if (event->kind == LS_SESSION_MESSAGE)
        note_message(who, event->message);
    if (event->kind == LS_SESSION_WARNING) {
        who->warnings++;
        memcpy(who->warning, event->message->warning.code, sizeof who->warning);
    }
}

bool netsim_mirror_is(const client *who, ls_world *world, int32_t viewpoint) {
    ls_viewer viewer = viewpoint == LS_VIEWPOINT_ALL      ? LS_VIEWER_ALL
                       : viewpoint == LS_VIEWPOINT_PUBLIC ? LS_VIEWER_PUBLIC
                                                          : (ls_viewer)viewpoint;
    ls_buffer wanted = {0}, got = {0};
    uint8_t unrounded[LS_MAX_TYPES / 8] = {0};
    for (uint16_t id = 0; id < ls_world_schema(world)->type_count; id++)
        if (ls_session_predictor(who->session) && ls_world_predicts_type(world, id))
            unrounded[id / 8] |= (uint8_t)(1 << id % 8);
    ls_stream *stream = ls_stream_create(ls_world_schema(world));
    ls_stream_set_unrounded(stream, (ls_bytes){unrounded, sizeof unrounded});
    ls_capture *capture = ls_stream_capture(stream, ls_world_frame(world));
    ls_capture_write_json(capture, viewer, &wanted);
    ls_capture_release(capture);
    ls_stream_destroy(stream);
    ls_mirror_write_json(ls_session_mirror(who->session), &got);
    bool same = wanted.size == got.size && !memcmp(wanted.data, got.data, got.size);
    ls_buffer_free(&wanted);
    ls_buffer_free(&got);
    return same && who->status->tick == ls_world_tick(world);
}

// Once the match has ended there is nothing to predict, so a predictor shows the last state.
static bool shows_the_end(const client *who, ls_world *world) {
    ls_predictor *predictor = ls_session_predictor(who->session);
    ls_world *shown = predictor->world(predictor);
    uint32_t cursor = 0, count = 0;
    if (!shown || predictor->stats.tick != ls_world_tick(world))
        return false;
    for (ls_entity name; (name = predictor->next_entity(predictor, &cursor)); count++)
        if (!ls_world_alive(world, predictor->server_entity(predictor, name)))
            return false;
    return who->plan.simulate ? count == ls_world_count(world, NULL) &&
                                    ls_world_hash(shown) == ls_world_hash(world)
                              : count == ls_mirror_entity_count(ls_session_mirror(who->session)) &&
                                    !ls_world_seed(shown);
}

static void check_ending(netsim *sim, const client *who) {
    ls_world *world = ls_room_world(sim->room), *own = ls_session_world(who->session);
    const ls_session_status *status = who->status;
    if (status->state != LS_SESSION_CLOSED || status->error.status != LS_OK)
        netsim_fail(sim, "client %u did not end well: %s", who->author, status->error.message);
    else if (status->final_hash != ls_world_hash(world) ||
             strcmp(status->result, ls_room_get_status(sim->room).result) != 0)
        netsim_fail(sim, "client %u has another result", who->author);
    else if (who->plan.simulate
                 ? !own || ls_world_hash(own) != ls_world_hash(world)
                 : !netsim_mirror_is(who, world, who->plan.spectate ? who->view : status->player))
        netsim_fail(sim, "client %u's view did not converge", who->author);
    else if (ls_session_predictor(who->session) && !shows_the_end(who, world))
        netsim_fail(sim, "client %u's prediction did not end on the last state", who->author);
    else if (ls_session_get_stats(who->session).view_mismatches)
        netsim_fail(sim, "client %u had a view mismatch", who->author);
    else if (ls_session_get_stats(who->session).desyncs > who->corruptions)
        netsim_fail(sim, "client %u desynced by itself", who->author);
    else if (!who->may_miss_echoes && !who->ignores_echoes && who->last_echo != who->notes_given)
        netsim_fail(sim, "client %u never heard of its last order", who->author);
}

static ls_recording_reader *open_recording(netsim *sim) {
    ls_recording_source source = ls_recording_source_of(ls_memory_recording_bytes(sim->recording));
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    LS_ASSERT(reader);
    return reader;
}

void netsim_visit_inputs(netsim *sim, input_visitor *visit, void *data) {
    ls_recording_reader *reader = open_recording(sim);
    ls_recording_event event;
    while (ls_recording_next(reader, &event, NULL) && event.kind < LS_RECORDED_END) {
        uint32_t count = event.kind == LS_RECORDED_INPUTS ? ls_inputs_count(event.inputs) : 0;
        for (uint32_t i = 0; i < count; i++) {
            ls_input input = ls_inputs_at(event.inputs, i);
            visit(data, event.tick, &input);
        }
    }
    ls_recording_close(reader);
}

typedef struct note_counts {
    netsim *sim;
    uint32_t applied[NETSIM_CLIENTS];
} note_counts;

static void count_note(void *data, uint64_t tick, const ls_input *input) {
    note_counts *notes = data;
    if (input->kind != LS_INPUT_ORDER)
        return;
    Note note;
    ls_value_unpack(ls_schema_find(notes->sim->schema, "Note"), input->value.data, &note);
    if (note.number != ++notes->applied[note.author])
        netsim_fail(notes->sim, "tick %" PRIu64 " has client %u's order %u in the place of %u",
                    tick, note.author, note.number, notes->applied[note.author]);
}

static void check_orders(netsim *sim) {
    note_counts notes = {sim, {0}};
    if (sim->game != &ls_game_patrol)
        return;
    netsim_visit_inputs(sim, count_note, &notes);
    for (uint32_t i = 0; i < sim->client_count; i++)
        if (notes.applied[i] != sim->clients[i].notes_given && !sim->clients[i].dropped_out)
            netsim_fail(sim, "client %u gave %u orders, and %u were applied", i,
                        sim->clients[i].notes_given, notes.applied[i]);
}

static void check_recording(netsim *sim) {
    ls_error error = {0};
    ls_recording_reader *reader = open_recording(sim);
    ls_replayer *replayer = ls_replayer_create(reader, sim->game, NULL, &error);
    LS_ASSERT(replayer);
    ls_replayer_result result;
    do
        result = ls_replayer_step(replayer, &error);
    while (result == LS_REPLAYER_AGREES);
    if (result != LS_REPLAYER_ENDED ||
        ls_world_hash(ls_replayer_world(replayer)) != ls_room_get_status(sim->room).hash)
        netsim_fail(sim, "the recording does not verify: %s", error.message);
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
}

static bool is_playing(const client *who) { return who->session && !who->dropped_out; }

static bool has_drained(const client *who) {
    const ls_layout *type;
    const ls_session_status *status = who->status;
    bool hears = status->tick + 15 > ls_room_get_status(who->sim->room).tick ||
                 (who->plan.spectate && who->sim->options.spectator_delay_ms);
    return status->state == LS_SESSION_IN_ROOM && hears && who->on->open[TO_SERVER] &&
           !ls_session_pending_order(who->session, 0, &type);
}

LS_QUERY(avatars, (read, Avatar, avatar));

static int32_t avatar_x(ls_world *world, ls_player player) {
    uint32_t count;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &avatars, NULL), &count);
    for (uint32_t i = 0; i < count; i++) {
        avatars_rows rows = avatars_rows_of(&batches[i]);
        for (uint32_t row = 0; row < rows.count; row++)
            if (rows.avatar.player[row] == player)
                return rows.avatar.x[row];
    }
    return INT32_MIN;
}

// With its input at rest, an avatar goes on in a straight line from where the server has it.
static bool foresees_its_avatar(const client *who) {
    ls_predictor *predictor = ls_session_predictor(who->session);
    if (!who->plan.predict || who->plan.spectate || !ls_schema_find(who->sim->schema, "Avatar"))
        return true;
    ls_world *world = ls_room_world(who->sim->room),
             *shown = predictor ? predictor->world(predictor) : NULL;
    ls_player player = (ls_player)who->status->player;
    if (!shown || ls_world_tick(shown) <= who->status->tick)
        return false;
    int64_t ahead = (int64_t)(ls_world_tick(shown) - ls_world_tick(world));
    return avatar_x(shown, player) ==
           avatar_x(world, player) + ahead * (int8_t)*ls_world_held(world, player);
}

static bool has_closed(const client *who) { return who->status->state == LS_SESSION_CLOSED; }

static void run_until(netsim *sim, bool (*done)(const client *), uint32_t limit_ms) {
    for (uint32_t i = 0; i < sim->client_count; i++) {
        const client *who = &sim->clients[i];
        for (; is_playing(who) && !done(who) && !has_closed(who) && limit_ms; limit_ms -= PAUSE_MS)
            netsim_run(sim, PAUSE_MS);
    }
}

// It looks at odd moments, since a client with little lag is ahead for only a part of each tick.
static void check_predictions(netsim *sim) {
    for (const client *who = sim->clients; who < sim->clients + sim->client_count; who++) {
        uint32_t limit_ms = netsim_now_ms(sim) + CONVERGE_LIMIT_MS;
        while (is_playing(who) && !has_closed(who) && !*sim->failure && !foresees_its_avatar(who)) {
            netsim_run(sim, GLANCE_MS);
            if (netsim_now_ms(sim) > limit_ms)
                netsim_fail(sim, "client %u's prediction did not converge", who->author);
        }
    }
}

const char *netsim_finish(netsim *sim) {
    sim->calm = true;
    if (ls_room_get_status(sim->room).phase != LS_PHASE_ENDED) {
        run_until(sim, has_drained, DRAIN_LIMIT_MS);
        check_predictions(sim);
    }
    sim->ending = true;
    netsim_run(sim, PAUSE_MS);
    ls_room_end(sim->room, NULL, sim->net.now_ns);
    run_until(sim, has_closed, CLOSE_LIMIT_MS);
    ls_memory_recording_end(sim->recording, ls_room_get_status(sim->room).result);
    check_orders(sim);
    check_recording(sim);
    for (uint32_t i = 0; i < sim->client_count; i++)
        if (is_playing(&sim->clients[i]))
            check_ending(sim, &sim->clients[i]);
    return sim->failure;
}

int32_t netsim_avatar_x(const netsim *sim, ls_player player) {
    return avatar_x(ls_room_world(sim->room), player);
}

int32_t netsim_mirrored_x(const client *who) {
    const ls_mirror *mirror = ls_session_mirror(who->session);
    Avatar avatar;
    for (ls_entity at = LS_NO_ENTITY; (at = ls_mirror_next(mirror, at)) != LS_NO_ENTITY;)
        if (netsim_read(who, at, "Avatar", &avatar) && avatar.player == who->status->player)
            return avatar.x;
    return INT32_MIN;
}
