// What a room reports, as events for the operator.
#include "recorder/result_file.h"
#include "room_process/internal.h"
#include <inttypes.h>
#include <stdio.h>

static json_t *account_json(const char *account) {
    return *account ? ls_text_json(account) : json_null();
}

static json_t *members_of(const ls_room_process *process, const ls_room_event *event,
                          const char *key) {
    return ls_room_event_json(
        process->plan, json_pack("{so so so}", "player", ls_player_json(event->player), "account",
                                 account_json(event->account), key, ls_text_json(event->text)));
}

// `verb` is the event's name too.
static void report_client(const ls_room_process *process, const ls_room_event *event,
                          const char *verb, const char *key) {
    char who[32] = "a spectator";
    if (event->player != LS_NO_SEAT)
        snprintf(who, sizeof who, "player %d", event->player);
    ls_log_event(process->logger, verb, members_of(process, event, key), "Room \"%s\": %s %s%s%s%s",
                 process->plan->name, who, verb, *event->text ? " (" : "", event->text,
                 *event->text ? ")" : "");
}

static void report_phase(const ls_room_process *process) {
    if (!process->room || process->config->replay_source)
        return;
    ls_room_status status = ls_room_get_status(process->room);
    if (status.phase != LS_PHASE_RUNNING && status.phase != LS_PHASE_PAUSED)
        return;
    const char *name = status.phase == LS_PHASE_PAUSED ? "room_paused"
                       : status.tick                   ? "room_continued"
                                                       : "room_started";
    ls_log_event(
        process->logger, name,
        ls_room_event_json(process->plan, json_pack("{sI}", "tick", (json_int_t)status.tick)),
        "Room \"%s\" %s at tick %" PRIu64, process->plan->name, name + strlen("room_"),
        status.tick);
}

static void pass_desync(ls_room_process *process, const ls_room_event *event) {
    ls_buffer body = {0};
    ls_write_u64(&body, event->hash);
    ls_write_bytes(&body, event->data.data, event->data.size);
    ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_DESYNC, event->player, event->peer,
                                               event->tick, ls_buffer_bytes(&body)});
    ls_buffer_free(&body);
}

void ls_events_report(void *self, const ls_room_event *event) {
    ls_room_process *process = self;
    ls_logger *logger = process->logger;
    process->accounts_changed |= event->kind == LS_ROOM_JOINED || event->kind == LS_ROOM_LEFT;
    switch (event->kind) {
    case LS_ROOM_JOINED:
        report_client(process, event, "joined", "name");
        break;
    case LS_ROOM_RESUMED:
        report_client(process, event, "reconnected", "name");
        break;
    case LS_ROOM_DISCONNECTED:
        // The room reports its end and a seat that is left, but a spectator has no seat.
        if (event->code == LS_BYE_LEFT && event->player == LS_NO_SEAT)
            report_client(process, event, "left", "reason");
        else if (event->code != LS_BYE_ENDED && event->code != LS_BYE_LEFT)
            report_client(process, event, "disconnected", "reason");
        break;
    case LS_ROOM_LEFT:
        report_client(process, event, "left", "reason");
        break;
    case LS_ROOM_REFUSED:
        process->report.counts.refusals++;
        ls_log_event(
            logger, "refused",
            ls_room_event_json(process->plan,
                               json_pack("{so ss so}", "account", account_json(event->account),
                                         "code", ls_bye_code_name(event->code), "reason",
                                         ls_text_json(event->text))),
            "Room \"%s\" refused a client: %s", process->plan->name, event->text);
        break;
    case LS_ROOM_PHASE:
        report_phase(process);
        break;
    case LS_ROOM_THROTTLED:
        ls_log(logger, LS_LOG_DEBUG, "room \"%s\": player %d is over the order budget",
               process->plan->name, event->player);
        break;
    case LS_ROOM_FAULT:
        ls_log(logger, LS_LOG_ERROR, "room \"%s\", tick %" PRIu64 ": %s", process->plan->name,
               event->tick, event->text);
        break;
    case LS_ROOM_DESYNC:
        pass_desync(process, event);
        break;
    case LS_ROOM_ANSWER:
        ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_ANSWER, event->player,
                                                   event->peer, .body = event->data});
        break;
    }
}

static json_t *accounts_json(const ls_room *room) {
    json_t *list = json_array();
    ls_room_player player;
    for (int seat = 0; seat < LS_MAX_PLAYERS; seat++)
        if (ls_room_get_player(room, (ls_player)seat, &player))
            json_array_append_new(list, json_pack("{si so si sb}", "player", seat, "account",
                                                  account_json(player.account), "team",
                                                  (int)player.team, "left", player.left));
    return list;
}

void ls_events_post_accounts(ls_room_process *process) {
    ls_buffer json = {0};
    ls_write_json_line(&json, accounts_json(process->room));
    ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_ACCOUNTS,
                                               .body = ls_terminated((const char *)json.data)});
    ls_buffer_free(&json);
    process->accounts_changed = false;
}

// The members of `room_ended`.
static json_t *end_members(const ls_room_process *process, const ls_room_status *status) {
    ls_world_stats stats = {.struct_size = sizeof stats};
    ls_world_read_stats(ls_room_world(process->room), &stats);
    return ls_room_ended_json(process->plan, status, process->recording_path,
                              accounts_json(process->room), process->report.entities_mean, &stats);
}

void ls_events_file_result(ls_room_process *process, const ls_room_status *status) {
    const ls_room_config *config = process->config;
    if (config->replay_source || process->report.suspended)
        return;
    ls_buffer json = {0};
    ls_write_json_line(&json, end_members(process, status));
    ls_match_id match = ls_match_id_of(process->plan);
    // After a failure the host tries again, and reports the cause.
    bool filed = config->results_folder &&
                 ls_result_file_write(config->results_folder, ls_result_id_of(match.text, false),
                                      config->has_webhook, ls_buffer_bytes(&json), NULL);
    ls_outbox_post(
        process, &(ls_room_message){LS_ROOM_MESSAGE_RESULT, filed, .body = ls_buffer_bytes(&json)});
    ls_buffer_free(&json);
}

void ls_events_report_end(ls_room_process *process, const ls_room_status *status) {
    const ls_room_report *report = &process->report;
    const char *path = process->recording_path;
    if (process->config->replay_source)
        return;
    if (!report->suspended)
        ls_log_ended(process->logger, process->plan, status, path, end_members(process, status));
    else if (path && !process->recording_deleted)
        ls_log_suspended(process->logger, process->plan, report->recorded_tick,
                         report->recorded_hash, path);
    else
        ls_log_suspended(process->logger, process->plan, status->tick, status->hash, NULL);
}
