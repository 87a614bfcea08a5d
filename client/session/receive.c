// Handles the control messages and updates that the server sends.
#include "base/text.h"
#include "session/internal.h"
#include "state_codec/visibility.h"

static void on_presence(void *data, ls_entity entity, ls_presence presence) {
    ls_session_event_kind kind = presence == LS_PRESENCE_ENTERED ? LS_SESSION_ENTERED
                                 : presence == LS_PRESENCE_LEFT  ? LS_SESSION_LEFT
                                                                 : LS_SESSION_DESTROYED;
    ls_session_tell(data, (ls_session_event){.kind = kind, .entity = entity});
}

static bool take_schema(ls_session *session, ls_bytes encoded, ls_error *error) {
    if (session->schema)
        return (encoded.size == session->encoded_schema.size &&
                !memcmp(encoded.data, session->encoded_schema.data, encoded.size)) ||
               LS_FAIL(error, LS_ERROR_VERSION, "the room now plays another version of the game");
    session->schema = ls_schema_decode(encoded, error);
    if (!session->schema)
        return false;
    ls_write_bytes(&session->encoded_schema, encoded.data, encoded.size);
    session->mirror = ls_mirror_create(session->schema, on_presence, session);
    const ls_layout *input = session->schema->input;
    if (input)
        memcpy(session->outbox.held, input->defaults, input->size);
    return true;
}

// The worlds of a client that simulates or predicts share the session's data, so that is laid out
// for the game's structs.
static void fetch_data(ls_session *session, const ls_welcome *welcome) {
    const ls_simulation *simulation = session->options.simulation;
    const ls_predictor *predictor = session->options.predictor;
    bool is_own_game = predictor && predictor->schema->fingerprint == session->schema->fingerprint;
    session->data.schema = simulation    ? simulation->schema
                           : is_own_game ? predictor->schema
                                         : session->schema;
    session->data.part = simulation ? LS_DATA_WHOLE : LS_DATA_VISIBLE;
    ls_message fetch;
    if (ls_data_receiver_start(&session->data, welcome, &fetch))
        ls_session_send(session, &fetch);
}

static void warn_of_no_prediction(const ls_session *session, const char *why) {
    ls_message message = {.kind = LS_MESSAGE_WARNING, .warning.code = "not_predicting"};
    ls_copy_fitting(message.warning.text, sizeof message.warning.text, why);
    ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_WARNING,
                                                .text = message.warning.text,
                                                .message = &message});
}

static bool take_welcome(ls_session *session, const ls_welcome *welcome, ls_error *error) {
    ls_session_status *status = &session->status;
    if (!welcome->tick_rate_hz || welcome->player < LS_NO_SEAT)
        return LS_FAIL(error, LS_ERROR_INVALID, "the welcome's seat or tick rate is impossible");
    if (!take_schema(session, welcome->schema, error))
        return false;
    session->totals.reconnects += status->state == LS_SESSION_RECONNECTING;
    status->state = LS_SESSION_IN_ROOM;
    status->player = welcome->player;
    status->tick_rate_hz = welcome->tick_rate_hz;
    status->area_sampling = 0;
    status->replay = welcome->replay;
    session->waits = welcome->waits;
    session->attempts = 0;
    session->stall_failure.status = LS_OK;
    session->unannounced = session->announced_exact = false;
    ls_link_clock_start(&session->clock, welcome->tick_rate_hz);
    ls_input_clock_restart(&session->input_clock);
    ls_outbox_restart(session, welcome->last_order);
    ls_mirror_reset(session->mirror);
    ls_mirror_set_unrounded(session->mirror, welcome->unrounded);
    ls_predictor *predictor = session->options.predictor;
    const char *earlier_refusal = ls_session_prediction_refusal(session);
    if (predictor && !predictor->join(predictor, session, &session->options.link, welcome, error))
        return false;
    const char *refusal = ls_session_prediction_refusal(session);
    fetch_data(session, welcome);
    if (session->options.simulation)
        session->options.simulation->restart(session->options.simulation);
    if (session->chose_view)
        ls_session_choose_view(session, session->view);
    if (session->inspecting)
        ls_session_inspect(session, true);
    ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_JOINED});
    if (refusal && refusal != earlier_refusal)
        warn_of_no_prediction(session, refusal);
    return true;
}

static void take_phase(ls_session *session, const ls_message *message) {
    ls_session_status *status = &session->status;
    status->phase = (ls_phase)message->phase.phase;
    ls_link_clock_set_pace(&session->clock, status->phase == LS_PHASE_RUNNING,
                           session->clock.speed);
    if (status->phase != LS_PHASE_ENDED)
        return;
    status->final_tick = message->phase.tick;
    status->final_hash = message->phase.hash;
    session->result.size = 0;
    ls_write_bytes(&session->result, message->phase.result.data, message->phase.result.size);
    ls_write_u8(&session->result, 0);
    status->result = (const char *)session->result.data;
}

static bool take_notices(ls_session *session, uint64_t tick, ls_entries entries, ls_error *error) {
    const ls_schema *schema = session->schema;
    const ls_notice_entry *notices = entries.items;
    for (uint32_t i = 0; i < entries.count; i++) {
        const ls_layout *layout =
            notices[i].type < schema->type_count ? &schema->types[notices[i].type] : NULL;
        if (!layout || layout->role != LS_ROLE_NOTICE || layout->size != notices[i].value.size)
            return LS_FAIL(error, LS_ERROR_INVALID, "a notice does not fit the schema");
        if (!ls_value_check(layout, notices[i].value.data, LS_ALLOW_PROVISIONAL, error))
            return false;
        ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_NOTICE,
                                                    .tick = tick,
                                                    .layout = layout,
                                                    .packed = notices[i].value.data});
    }
    return true;
}

// A simulation makes every player's notices, so they are filtered to those that a thin client would
// get.
static void take_own_notices(ls_session *session, const ls_simulation_outcome *outcome) {
    int32_t player = session->status.player;
    ls_viewer viewer = player == LS_NO_SEAT ? LS_VIEWER_ALL : (ls_viewer)player;
    ls_seat seat = {0};
    if (outcome->notices.count && player != LS_NO_SEAT)
        ls_session_seat(session, (ls_player)player, &seat);
    ls_buffer filtered = {0};
    for (uint32_t i = 0; i < outcome->notices.count; i++) {
        ls_notice_entry notice = ((const ls_notice_entry *)outcome->notices.items)[i];
        const uint8_t *whole = notice.value.data;
        filtered.size = 0;
        notice.value.data = ls_buffer_extend(&filtered, notice.value.size);
        if (ls_notice_filter(&session->schema->types[notice.type], whole, viewer, seat.team,
                             filtered.data))
            take_notices(session, outcome->tick, (ls_entries){&notice, 1}, NULL);
    }
    ls_buffer_free(&filtered);
}

static void announce(ls_session *session, bool exact) {
    uint64_t tick = session->status.tick;
    bool is_new = !session->announced || tick != session->announced_tick;
    bool tell = is_new || (exact && !session->announced_exact);
    session->totals.updates += is_new;
    session->unannounced = false;
    session->announced = true;
    session->announced_tick = tick;
    session->announced_exact = exact;
    if (tell)
        ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_UPDATED, .tick = tick});
}

static void take_outcome(ls_session *session, const ls_simulation_outcome *outcome) {
    if (session->reply.size)
        session->options.link.send(session->options.link.self, LS_CHANNEL_CONTROL,
                                   ls_buffer_bytes(&session->reply));
    session->reply.size = 0;
    session->totals.desyncs += outcome->desynced;
    session->status.desynced |= outcome->desynced;
    if (!outcome->advanced)
        return;
    session->status.desynced = false;
    session->status.tick = outcome->tick;
    ls_outbox_retire(session, outcome->held, outcome->last_order);
    ls_predictor *predictor = ls_session_predictor(session);
    if (predictor)
        predictor->take_tick(predictor, outcome->inputs);
    take_own_notices(session, outcome);
    announce(session, true);
}

bool ls_session_simulate(ls_session *session, uint32_t most_ticks) {
    ls_simulation *simulation = session->options.simulation;
    for (; simulation; most_ticks--) {
        ls_simulation_outcome outcome = {.reply = &session->reply};
        if (!most_ticks)
            return true;
        if (!simulation->step(simulation, &outcome))
            break;
        take_outcome(session, &outcome);
        if (outcome.desynced) // What follows is not catching up, so it can always wait.
            return true;
    }
    return false;
}

static bool pass_to_simulation(ls_session *session, const ls_message *message, ls_error *error) {
    ls_simulation *simulation = session->options.simulation;
    ls_simulation_outcome outcome = {.reply = &session->reply};
    if (!simulation)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "a thin client was sent a simulating one's message");
    simulation->data = session->data.data;
    if (!simulation->receive(simulation, message, &outcome, error))
        return false;
    take_outcome(session, &outcome);
    return true;
}

static void take_bye(ls_session *session, ls_bye_code code, const char *reason) {
    ls_session_status *status = &session->status;
    status->bye = code;
    bool saw_end = code == LS_BYE_ENDED && status->phase == LS_PHASE_ENDED;
    if (saw_end && status->state == LS_SESSION_IN_ROOM && !status->desynced)
        ls_session_simulate(session, UINT32_MAX);
    if (saw_end || status->state == LS_SESSION_LEAVING) {
        ls_session_close(session, NULL);
    } else if (code == LS_BYE_SLOW || code == LS_BYE_UNAVAILABLE) {
        ls_session_retry(session, reason);
    } else {
        ls_error error;
        bool version = code == LS_BYE_PROTOCOL || code == LS_BYE_GAME;
        ls_error_set(&error, version ? LS_ERROR_VERSION : LS_ERROR_REFUSED,
                     "the server %s (%s): %s",
                     status->state == LS_SESSION_IN_ROOM ? "closed the connection" : "refused",
                     ls_bye_code_name(code), reason);
        if (session->stall_failure.status != LS_OK)
            ls_error_prefix(&error, "%s", session->stall_failure.message);
        ls_session_close(session, &error);
    }
}

static bool take_in_room(ls_session *session, const ls_message *message, ls_error *error) {
    switch (message->kind) {
    case LS_MESSAGE_SEATED:
        if (session->status.player == LS_NO_SEAT)
            return LS_FAIL(error, LS_ERROR_INVALID, "a spectator was given a seat");
        memcpy(session->resume, message->data.data, message->data.size);
        session->status.resume = (ls_bytes){session->resume, message->data.size};
        session->seated = true;
        return true;
    case LS_MESSAGE_NOTICES:
        session->hello.hello.notices_from = ls_min_u64(message->notices.tick + 1, LS_MAX_TICK);
        return take_notices(session, message->notices.tick, message->notices.entries, error);
    case LS_MESSAGE_WARNING:
        ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_WARNING,
                                                    .text = message->warning.text,
                                                    .message = message});
        return true;
    case LS_MESSAGE_SAMPLING:
        session->status.area_sampling = message->sampling;
        return true;
    case LS_MESSAGE_DATA:
        return ls_data_receiver_take(&session->data, message->data, error);
    case LS_MESSAGE_SNAPSHOT:
    case LS_MESSAGE_CHUNK:
    case LS_MESSAGE_TICK:
    case LS_MESSAGE_QUESTION:
        return pass_to_simulation(session, message, error);
    case LS_MESSAGE_PHASE:
        take_phase(session, message);
        break;
    case LS_MESSAGE_TIMELINE:
        ls_link_clock_set_pace(&session->clock, message->timeline.playing,
                               ls_max_u32(message->timeline.speed_percent, 1) / 100.0);
        break;
    case LS_MESSAGE_VIEW:
    case LS_MESSAGE_INSPECTION:
    case LS_MESSAGE_OUTLINE:
    case LS_MESSAGE_VERDICT:
        break;
    default:
        return LS_FAIL(error, LS_ERROR_INVALID, "a message came out of turn");
    }
    ls_session_tell(session, (ls_session_event){.kind = LS_SESSION_MESSAGE, .message = message});
    return true;
}

static bool take_message(ls_session *session, ls_bytes bytes, ls_error *error) {
    ls_message message;
    ls_arena_reset(&session->arena);
    if (!ls_message_decode(bytes, &session->arena, &message, error))
        return false;
    if (message.kind == LS_MESSAGE_BYE) {
        take_bye(session, (ls_bye_code)message.bye.code, message.bye.reason);
        return true;
    }
    if (message.kind == LS_MESSAGE_UNKNOWN || session->status.state == LS_SESSION_LEAVING)
        return true;
    if (session->status.state == LS_SESSION_IN_ROOM)
        return take_in_room(session, &message, error);
    return message.kind == LS_MESSAGE_WELCOME
               ? take_welcome(session, &message.welcome, error)
               : LS_FAIL(error, LS_ERROR_INVALID, "a message came before the welcome");
}

static bool take_update(ls_session *session, ls_bytes bytes, ls_error *error) {
    ls_update update;
    if (!ls_is_update(bytes))
        return true;
    if (!ls_update_decode(bytes, &update, error))
        return false;
    if (update.tick > session->clock.newest_tick)
        ls_input_clock_observe(&session->input_clock, &session->clock, &update, session->now_ns);
    bool newest = ls_link_clock_observe(&session->clock, &update, session->now_ns);
    session->outbox.report_due = true;
    // State may overtake the last of the data. It then counts as lost, and is sent again.
    if (!update.state.size || ls_data_receiver_waits(&session->data))
        return true;
    if (session->options.simulation)
        return session->options.simulation->receive_update(session->options.simulation, &update,
                                                           error);
    // The rest of the last update has been lost, or overtaken.
    if (session->unannounced && newest && update.tick != session->status.tick)
        announce(session, false);
    ls_mirror_result result = ls_mirror_apply(session->mirror, update.state);
    if (result == LS_MIRROR_MALFORMED)
        return LS_FAIL(error, LS_ERROR_INVALID, "a state datagram is malformed");
    if (result != LS_MIRROR_APPLIED)
        return true;
    session->status.tick = ls_mirror_tick(session->mirror);
    session->unannounced = true;
    ls_outbox_retire(session, update.held, update.last_order);
    if (ls_mirror_update_finished(session->mirror))
        announce(session, ls_mirror_exact(session->mirror));
    return true;
}

void ls_session_receive(ls_session *session, ls_channel channel, ls_bytes bytes, uint64_t now_ns) {
    ls_session_set_time(session, now_ns);
    if (session->link != LS_LINK_UP)
        return;
    session->heard_ns = session->now_ns;
    ls_error error;
    // A datagram may overtake the welcome.
    if (channel == LS_CHANNEL_DATAGRAM
            ? session->status.state != LS_SESSION_IN_ROOM || take_update(session, bytes, &error)
            : take_message(session, bytes, &error))
        return;
    ls_error_prefix(&error, "the server sent what this client cannot use");
    ls_session_close(session, &error);
}
