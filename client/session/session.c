// A session's state and its link: dialling, retrying after a loss, and giving up.
#include "base/memory.h"
#include "base/text.h"
#include "session/internal.h"

#include <lockstep/random.h>
#include <math.h>

enum {
    SILENCE_MS = 4000, // The server sends at least four datagrams a second.
    LONGEST_SLEEP_MS = 250,
    STALL_MS = 500, // So long without a call means that the program was busy with something else.
    FIRST_RETRY_MS = 100,
    MAX_RETRY_DOUBLINGS = 4
};

ls_session_options ls_session_defaults(void) {
    return (ls_session_options){.connect_timeout_ms = 10000, .reconnect_timeout_ms = 60000};
}

static bool copy_text(char *to, size_t capacity, const char *text, const char *what,
                      ls_error *error) {
    size_t size = text ? strlen(text) : 0;
    if (size >= capacity || (size && ls_utf8_prefix(text, size) != size))
        return LS_FAIL(error, LS_ERROR_INVALID, "%s must be UTF-8 of at most %zu bytes", what,
                       capacity - 1);
    ls_copy_fitting(to, capacity, text ? text : "");
    return true;
}

static bool fill_hello(ls_hello *hello, const ls_session_options *options, ls_error *error) {
    const ls_simulation *simulation = options->simulation;
    const ls_schema *own = simulation           ? simulation->schema
                           : options->predictor ? options->predictor->schema
                                                : NULL;
    hello->protocol = LS_PROTOCOL_VERSION;
    hello->spectate = options->spectate;
    hello->rules_version = own ? own->rules_version : options->rules_version;
    hello->own_timeline = options->own_timeline;
    hello->notices_from = options->resume.size ? 0 : 1;
    hello->simulate = simulation != NULL;
    hello->predict = own && !simulation && !options->spectate;
    if (own) {
        hello->simulation_version = own->simulation_version;
        hello->fingerprint = own->fingerprint;
    }
    if (options->resume.size > LS_MAX_RESUME_BYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "a resume token has at most %d bytes",
                       LS_MAX_RESUME_BYTES);
    return copy_text(hello->room, sizeof hello->room, options->room, "a room's name", error) &&
           copy_text(hello->name, sizeof hello->name, options->name, "a player's name", error) &&
           copy_text(hello->token, sizeof hello->token, options->token, "a join token", error) &&
           copy_text(hello->game, sizeof hello->game, own ? own->game : options->game,
                     "a game's name", error);
}

ls_session *ls_session_create(const ls_session_options *options, uint64_t now_ns, ls_error *error) {
    ls_session *session = LS_NEW(ls_session);
    session->options = *options;
    session->hello.kind = LS_MESSAGE_HELLO;
    if (!fill_hello(&session->hello.hello, options, error)) {
        ls_session_destroy(session);
        return NULL;
    }
    if (options->resume.size)
        memcpy(session->resume, options->resume.data, options->resume.size);
    session->status = (ls_session_status){
        .player = LS_NO_SEAT, .result = "", .resume = {session->resume, options->resume.size}};
    session->now_ns = now_ns;
    session->clock.direct = options->direct;
    session->give_up_ns = now_ns + ls_ms_to_ns(options->connect_timeout_ms);
    ls_error_set(&session->last_failure, LS_ERROR_REFUSED, "the server did not answer");
    return session;
}

void ls_session_destroy(ls_session *session) {
    if (!session)
        return;
    if (session->options.predictor)
        session->options.predictor->destroy(session->options.predictor);
    if (session->options.simulation)
        session->options.simulation->destroy(session->options.simulation);
    if (session->schema) {
        ls_mirror_destroy(session->mirror);
        ls_schema_destroy(session->schema);
    }
    ls_data_receiver_clear(&session->data);
    ls_fifo_clear(&session->outbox.changes);
    ls_fifo_clear(&session->outbox.orders);
    ls_arena_free(&session->arena);
    ls_buffer *buffers[] = {&session->encoded_schema, &session->result, &session->scratch,
                            &session->ack, &session->reply};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    ls_free(session);
}

void ls_session_set_time(ls_session *session, uint64_t now_ns) {
    if (now_ns <= session->now_ns)
        return;
    uint64_t gap_ns = now_ns - session->now_ns;
    session->now_ns = now_ns;
    if (gap_ns > ls_ms_to_ns(STALL_MS) && session->status.state != LS_SESSION_LEAVING)
        session->give_up_ns += gap_ns - ls_ms_to_ns(STALL_MS);
    if (gap_ns >= ls_ms_to_ns(SILENCE_MS)) {
        session->stall_ns = gap_ns;
        session->stall_end_ns = now_ns;
    }
}

void ls_session_send(ls_session *session, const ls_message *message) {
    session->scratch.size = 0;
    ls_message_encode(message, &session->scratch);
    session->options.link.send(session->options.link.self, LS_CHANNEL_CONTROL,
                               ls_buffer_bytes(&session->scratch));
}

void ls_session_tell(const ls_session *session, ls_session_event event) {
    ls_predictor *predictor = ls_session_predictor(session);
    if (predictor && predictor->take_event(predictor, &event))
        return;
    if (session->options.link.event)
        session->options.link.event(session->options.link.self, &event);
}

static void hang_up(ls_session *session) {
    bool was_down = session->link == LS_LINK_DOWN;
    session->link = LS_LINK_DOWN;
    session->seated = false;
    if (!was_down)
        session->options.link.hang_up(session->options.link.self);
}

void ls_session_close(ls_session *session, const ls_error *error) {
    if (session->status.state == LS_SESSION_CLOSED)
        return;
    session->status.state = LS_SESSION_CLOSED;
    session->status.error = error ? *error : (ls_error){0};
    hang_up(session);
}

void ls_session_fail(ls_session *session, const ls_error *error) {
    ls_session_close(session, error);
}

static void give_up(ls_session *session) {
    ls_error error = session->last_failure;
    ls_error_prefix(&error, "%s", session->schema ? "the connection was lost" : "could not join");
    // A client that has the result has finished the match, even if it missed the last view.
    bool done =
        session->status.state == LS_SESSION_LEAVING || session->status.phase == LS_PHASE_ENDED;
    ls_session_close(session, done ? NULL : &error);
}

void ls_session_retry(ls_session *session, const char *why) {
    ls_session_status *status = &session->status;
    hang_up(session);
    ls_error_set(&session->last_failure, LS_ERROR_REFUSED, "%s", why);
    if (session->stall_ns &&
        session->now_ns - session->stall_end_ns < ls_ms_to_ns(2 * SILENCE_MS)) {
        ls_error_set(&session->stall_failure, LS_ERROR_REFUSED,
                     "this program did not poll the client for %.0f s",
                     (double)session->stall_ns * 1e-9);
        session->last_failure = session->stall_failure;
        session->stall_ns = 0;
    }
    if (status->state == LS_SESSION_IN_ROOM) {
        status->state = LS_SESSION_RECONNECTING;
        session->give_up_ns = session->now_ns + ls_ms_to_ns(session->options.reconnect_timeout_ms);
    }
    if (status->state == LS_SESSION_LEAVING || status->phase == LS_PHASE_ENDED ||
        session->now_ns >= session->give_up_ns) {
        give_up(session);
        return;
    }
    // Half of the wait is random, so that clients do not all dial a restarted server at once.
    uint64_t wait_ns = ls_ms_to_ns(FIRST_RETRY_MS)
                       << ls_min_u32(session->attempts, MAX_RETRY_DOUBLINGS);
    uint64_t scatter = ls_mix64(session->now_ns + (uint64_t)status->player);
    session->dial_ns = session->now_ns + wait_ns / 2 + scatter % (wait_ns / 2);
    session->attempts++;
}

void ls_session_link_up(ls_session *session, uint32_t max_datagram, uint64_t now_ns) {
    ls_session_set_time(session, now_ns);
    if (session->link != LS_LINK_DIALLING)
        return;
    session->link = LS_LINK_UP;
    session->heard_ns = session->now_ns;
    session->max_datagram = ls_max_u32(max_datagram, LS_MIN_DATAGRAM_BYTES);
    session->hello.hello.resume = session->status.resume;
    session->area_unsent = false;
    ls_session_send(session, &session->hello);
}

void ls_session_link_down(ls_session *session, const char *why, uint64_t now_ns) {
    ls_session_set_time(session, now_ns);
    if (session->link == LS_LINK_DOWN)
        return;
    session->link = LS_LINK_DOWN;
    ls_session_retry(session, why);
}

uint64_t ls_session_watch_link(ls_session *session) {
    if (session->link != LS_LINK_DOWN &&
        session->now_ns >= session->heard_ns + ls_ms_to_ns(SILENCE_MS))
        ls_session_retry(session, "the server did not answer");
    bool in_room = session->status.state == LS_SESSION_IN_ROOM;
    if (!in_room && session->now_ns >= session->give_up_ns)
        give_up(session);
    if (session->status.state != LS_SESSION_CLOSED && session->link == LS_LINK_DOWN &&
        session->now_ns >= session->dial_ns) {
        LS_ASSERT(!session->seated); // Orders wait until the new connection confirms the seat.
        session->link = LS_LINK_DIALLING;
        session->heard_ns = session->now_ns;
        session->options.link.dial(session->options.link.self);
    }
    uint64_t next_ns = session->link == LS_LINK_DOWN ? session->dial_ns
                                                     : session->heard_ns + ls_ms_to_ns(SILENCE_MS);
    next_ns = ls_min_u64(next_ns, session->now_ns + ls_ms_to_ns(LONGEST_SLEEP_MS));
    return in_room ? next_ns : ls_min_u64(next_ns, session->give_up_ns);
}

const ls_session_status *ls_session_get_status(const ls_session *session) {
    return &session->status;
}

ls_session_stats ls_session_get_stats(const ls_session *session) {
    ls_session_stats stats = session->totals;
    const ls_link_clock *clock = &session->clock;
    if (!session->schema)
        return stats;
    stats.round_trip_ms = clock->has_round_trip ? clock->round_trip * 1e3 : 0;
    stats.jitter_ms = clock->round_trip_spread * 1e3;
    stats.loss = ls_link_clock_loss(clock);
    stats.input_lead_ticks = ls_link_clock_lead(clock);
    const ls_input_clock *ahead = &session->input_clock;
    if (ahead->started) {
        stats.input_delay_ms = (ahead->now - 1 - ahead->present) * clock->period * 1e3;
        stats.input_margin_ms = ahead->margin * clock->period * 1e3;
        // The margin has no bound if a faulty server's ticks go back.
        double lead = ahead->margin + clock->round_trip / 2 / clock->period + 1;
        stats.input_lead_ticks = (uint32_t)fmin(fmax(lead, 1), UINT32_MAX);
    }
    stats.view_mismatches = ls_mirror_statistics(session->mirror).mismatches;
    return stats;
}

const ls_schema *ls_session_schema(const ls_session *session) { return session->schema; }
const ls_data *ls_session_data(const ls_session *session) { return session->data.data; }
ls_mirror *ls_session_mirror(const ls_session *session) { return session->mirror; }
double ls_session_render_tick(const ls_session *session) { return session->clock.render_tick; }

double ls_session_others_tick(const ls_session *session) {
    const ls_predictor *predictor = ls_session_predictor(session);
    return predictor && !predictor->draws_past ? predictor->stats.drawn_tick
                                               : session->clock.render_tick;
}

void ls_session_set_prediction_window(ls_session *session, uint32_t window_ticks) {
    session->input_clock.on = true;
    session->input_clock.window = window_ticks;
}

uint64_t ls_session_predicted_tick(const ls_session *session) {
    if (session->status.phase == LS_PHASE_ENDED)
        return session->status.tick;
    return ls_input_clock_predicted(&session->input_clock, session->status.tick);
}

double ls_session_present(const ls_session *session) {
    double tick = (double)ls_session_predicted_tick(session);
    double present = session->input_clock.present;
    return present > tick ? tick : present < tick - 1 ? tick - 1 : present;
}

const void *ls_session_data_value(const ls_session *session, const ls_layout *layout) {
    const ls_data_receiver *from = &session->data;
    const ls_layout *own = from->data ? ls_schema_match(from->schema, layout->type, NULL) : NULL;
    return own ? ls_data_value(from->data, own) : NULL;
}

ls_world *ls_session_world(const ls_session *session) {
    ls_simulation *simulation = session->options.simulation;
    return simulation ? simulation->world(simulation) : NULL;
}

bool ls_session_simulates(const ls_session *session) { return session->options.simulation != NULL; }

ls_predictor *ls_session_predictor(const ls_session *session) {
    ls_predictor *predictor = session->options.predictor;
    return predictor && predictor->active ? predictor : NULL;
}

const char *ls_session_prediction_refusal(const ls_session *session) {
    return session->options.predictor ? session->options.predictor->refusal : NULL;
}

bool ls_session_seat(const ls_session *session, ls_player player, ls_seat *seat) {
    ls_simulation *simulation = session->options.simulation;
    if (!simulation)
        return session->mirror && ls_mirror_read_seat(session->mirror, player, seat);
    const ls_seat *own = simulation->seat(simulation, player);
    if (own)
        *seat = *own;
    return own && own->occupancy;
}

static bool request(ls_session *session, const ls_message *message) {
    if (session->status.state == LS_SESSION_IN_ROOM)
        ls_session_send(session, message);
    return session->status.state == LS_SESSION_IN_ROOM;
}

bool ls_session_steer(ls_session *session, ls_replay_action action, int64_t value) {
    int64_t most = (int64_t)LS_MAX_TICK;
    value = value > most ? most : value < -most ? -most : value;
    return request(session, &(ls_message){.kind = LS_MESSAGE_STEER, .steer = {action, value}});
}

bool ls_session_choose_view(ls_session *session, int32_t view) {
    if (view < LS_VIEWPOINT_ALL || view >= LS_MAX_PLAYERS)
        return false;
    session->chose_view = true;
    session->view = view;
    return request(session, &(ls_message){.kind = LS_MESSAGE_VIEW, .view = view});
}

bool ls_session_inspect(ls_session *session, bool on) {
    session->inspecting = on;
    return request(session, &(ls_message){.kind = LS_MESSAGE_INSPECT, .inspect = on});
}
