// What a client says about itself, its link and the seats.
#include "base/sized.h"
#include "connection/internal.h"
#include "state_mirror/mirror.h"

ls_client_state ls_client_state_in(ls_phase phase) {
    static const ls_client_state by_phase[] = {[LS_PHASE_WAITING] = LS_CLIENT_WAITING,
                                               [LS_PHASE_RUNNING] = LS_CLIENT_RUNNING,
                                               [LS_PHASE_PAUSED] = LS_CLIENT_PAUSED,
                                               [LS_PHASE_ENDED] = LS_CLIENT_ENDED};
    return by_phase[phase];
}

static ls_client_state state_of(const ls_session_status *status) {
    switch (status->state) {
    case LS_SESSION_CONNECTING:
        return LS_CLIENT_CONNECTING;
    case LS_SESSION_RECONNECTING:
        return LS_CLIENT_RECONNECTING;
    case LS_SESSION_IN_ROOM:
        return ls_client_state_in(status->phase);
    default:
        return status->phase == LS_PHASE_ENDED ? LS_CLIENT_ENDED : LS_CLIENT_CLOSED;
    }
}

void ls_client_read_status(const ls_client *client, ls_client_status *out) {
    if (!client) {
        ls_give_sized(out,
                      &(ls_client_status){.state = LS_CLIENT_CLOSED,
                                          .player = LS_NO_SEAT,
                                          .room = "",
                                          .game = "",
                                          .hints = "",
                                          .server_key = "",
                                          .result = ""},
                      sizeof *out);
        return;
    }
    const ls_session_status *status = ls_session_get_status(client->session);
    const ls_schema *schema = ls_session_schema(client->session);
    const ls_mirror *mirror = ls_session_mirror(client->session);
    ls_client_status ours = {.state = state_of(status),
                             .player = status->player,
                             .rules_version = schema ? schema->rules_version : 0,
                             .tick_rate_hz = status->tick_rate_hz,
                             .tick = status->tick,
                             .exact = client->options.simulator
                                          ? ls_session_world(client->session) && !status->desynced
                                          : mirror && ls_mirror_exact(mirror),
                             .room = client->address.room,
                             .game = schema ? schema->game : "",
                             .hints = schema ? schema->hints : "",
                             .server_key = client->server_key_text,
                             .result = status->result};
    ls_give_sized(out, &ours, sizeof ours);
}

void ls_client_read_stats(const ls_client *client, ls_client_stats *out) {
    if (!client) {
        ls_give_sized(out, &(ls_client_stats){0}, sizeof *out);
        return;
    }
    ls_session_stats session = ls_session_get_stats(client->session);
    ls_transport_status link =
        client->transport ? ls_transport_status_of(client->transport) : (ls_transport_status){0};
    ls_client_stats ours = {.round_trip_ms = session.round_trip_ms,
                            .jitter_ms = session.jitter_ms,
                            .loss = session.loss,
                            .input_lead_ticks = session.input_lead_ticks,
                            .reconnects = session.reconnects,
                            .updates = session.updates,
                            .bytes_received = client->earlier_bytes_received + link.bytes_received,
                            .bytes_sent = client->earlier_bytes_sent + link.bytes_sent,
                            .view_mismatches = session.view_mismatches,
                            .desyncs = session.desyncs};
    ls_give_sized(out, &ours, sizeof ours);
}

void ls_client_read_prediction(const ls_client *client, ls_client_prediction *out) {
    if (!client) {
        ls_give_sized(out, &(ls_client_prediction){0}, sizeof *out);
        return;
    }
    const ls_predictor *predictor = ls_session_predictor(client->session);
    ls_prediction_stats stats = predictor ? predictor->stats : (ls_prediction_stats){0};
    ls_client_prediction ours = {.active = predictor != NULL,
                                 .window_ticks = stats.window_ticks,
                                 .tick = stats.tick,
                                 .drawn_tick = stats.drawn_tick,
                                 .input_delay_ms =
                                     ls_session_get_stats(client->session).input_delay_ms,
                                 .rollbacks = stats.rollbacks,
                                 .steps = stats.steps,
                                 .corrections = stats.corrections,
                                 .withdrawn_spawns = stats.withdrawn_spawns,
                                 .predicted_notices = stats.predicted_notices,
                                 .cancelled_notices = stats.cancelled_notices,
                                 .time_ns = stats.time_ns};
    ls_give_sized(out, &ours, sizeof ours);
}

const char *ls_client_state_name(ls_client_state state) {
    static const char *const names[] = {"connecting",   "waiting", "running", "paused",
                                        "reconnecting", "ended",   "closed"};
    return (size_t)state < LS_COUNT_OF(names) ? names[state] : "unknown";
}

const char *ls_client_resume_token(ls_client *client) {
    if (!client)
        return NULL;
    ls_bytes token = ls_session_get_status(client->session)->resume;
    ls_hex_format(token, client->resume_text, sizeof client->resume_text);
    return token.size ? client->resume_text : NULL;
}

const char *ls_client_player_name(const ls_client *client, ls_player player) {
    if (!client || player >= LS_MAX_PLAYERS)
        return NULL;
    ls_seat *seat = &client->seats[player];
    return ls_session_seat(client->session, player, seat) && seat->occupied ? seat->name : NULL;
}

int ls_client_player_team(const ls_client *client, ls_player player) {
    return ls_client_player_name(client, player) ? client->seats[player].team : -1;
}
