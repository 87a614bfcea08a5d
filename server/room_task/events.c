// What a room reports, as events for the operator.
#include "recorder/result_file.h"
#include "room_task/internal.h"
#include <inttypes.h>
#include <stdio.h>

json_t *ls_player_json(int32_t player) {
    return player == LS_NO_SEAT ? json_null() : json_integer(player);
}

// The digits are in the order that makes the first 12 those in the name of the match's recording.
ls_match_id ls_match_id_of(const ls_room_plan *plan) {
    ls_match_id id;
    snprintf(id.text, sizeof id.text, "%012" PRIx64 "%010" PRIx64 "%010" PRIx64,
             ls_load_le(plan->id, 6), ls_load_le(plan->id + 6, 5), ls_load_le(plan->id + 11, 5));
    return id;
}

json_t *ls_room_event_json(const ls_room_plan *plan, json_t *members) {
    ls_match_id id = ls_match_id_of(plan);
    json_t *all = json_pack("{ss ss}", "room", plan->name, "match", id.text);
    json_object_update_new(all, members);
    return all;
}

static json_t *account_json(const char *account) {
    return *account ? ls_text_json(account) : json_null();
}

static json_t *members_of(const ls_room_task *task, const ls_room_event *event, const char *key) {
    return ls_room_event_json(
        &task->plan, json_pack("{so so so}", "player", ls_player_json(event->player), "account",
                               account_json(event->account), key, ls_text_json(event->text)));
}

// `verb` is the event's name too.
static void report_client(const ls_room_task *task, const ls_room_event *event, const char *verb,
                          const char *key) {
    char who[32] = "a spectator";
    if (event->player != LS_NO_SEAT)
        snprintf(who, sizeof who, "player %d", event->player);
    ls_log_event(task->host.logger, verb, members_of(task, event, key), "Room \"%s\": %s %s%s%s%s",
                 task->plan.name, who, verb, *event->text ? " (" : "", event->text,
                 *event->text ? ")" : "");
}

static void report_phase(const ls_room_task *task) {
    if (!task->room || task->options.replay_source)
        return;
    ls_room_status status = ls_room_get_status(task->room);
    if (status.phase != LS_PHASE_RUNNING && status.phase != LS_PHASE_PAUSED)
        return;
    const char *name = status.phase == LS_PHASE_PAUSED ? "room_paused"
                       : status.tick                   ? "room_continued"
                                                       : "room_started";
    ls_log_event(
        task->host.logger, name,
        ls_room_event_json(&task->plan, json_pack("{sI}", "tick", (json_int_t)status.tick)),
        "Room \"%s\" %s at tick %" PRIu64, task->plan.name, name + strlen("room_"), status.tick);
}

static void pass_desync(ls_room_task *task, const ls_room_event *event) {
    ls_buffer body = {0};
    ls_write_u64(&body, event->hash);
    ls_write_bytes(&body, event->data.data, event->data.size);
    ls_room_message_write(&task->outbox,
                          &(ls_room_message){LS_ROOM_MESSAGE_DESYNC, event->player, event->peer,
                                             event->tick, ls_buffer_bytes(&body)});
    ls_buffer_free(&body);
}

void ls_room_task_report_event(void *self, const ls_room_event *event) {
    ls_room_task *task = self;
    ls_logger *logger = task->host.logger;
    switch (event->kind) {
    case LS_ROOM_JOINED:
        report_client(task, event, "joined", "name");
        break;
    case LS_ROOM_RESUMED:
        report_client(task, event, "reconnected", "name");
        break;
    case LS_ROOM_DISCONNECTED:
        // The room reports its end and a seat that is left, but a spectator has no seat.
        if (event->code == LS_BYE_LEFT && event->player == LS_NO_SEAT)
            report_client(task, event, "left", "reason");
        else if (event->code != LS_BYE_ENDED && event->code != LS_BYE_LEFT)
            report_client(task, event, "disconnected", "reason");
        break;
    case LS_ROOM_LEFT:
        report_client(task, event, "left", "reason");
        break;
    case LS_ROOM_REFUSED:
        ls_room_task_count(task, (ls_room_counts){.refusals = 1});
        ls_log_event(
            logger, "refused",
            ls_room_event_json(&task->plan,
                               json_pack("{so ss so}", "account", account_json(event->account),
                                         "code", ls_bye_code_name(event->code), "reason",
                                         ls_text_json(event->text))),
            "Room \"%s\" refused a client: %s", task->plan.name, event->text);
        break;
    case LS_ROOM_PHASE:
        report_phase(task);
        break;
    case LS_ROOM_THROTTLED:
        ls_log(logger, LS_LOG_DEBUG, "room \"%s\": player %d is over the order budget",
               task->plan.name, event->player);
        break;
    case LS_ROOM_FAULT:
        ls_log(logger, LS_LOG_ERROR, "room \"%s\", tick %" PRIu64 ": %s", task->plan.name,
               event->tick, event->text);
        break;
    case LS_ROOM_DESYNC:
        pass_desync(task, event);
        break;
    case LS_ROOM_ANSWER:
        ls_room_message_write(&task->outbox,
                              &(ls_room_message){LS_ROOM_MESSAGE_ANSWER, event->player, event->peer,
                                                 .body = event->data});
        break;
    }
}

static json_t *work_done(const ls_room_task *task, const ls_room_status *status) {
    ls_world_stats stats = {.struct_size = sizeof stats};
    if (!status->failed)
        ls_world_read_stats(ls_room_world(task->room), &stats);
    uint64_t entities_mean = task->entity_ticks / ls_max_u64(task->ticks_run, 1);
    return json_pack("{sI sI si sI sI}", "entities_mean", (json_int_t)entities_mean, "late_ticks",
                     (json_int_t)status->late_ticks, "workers_used", (int)stats.workers_used,
                     "job_merges", (json_int_t)stats.job_merges, "job_drops",
                     (json_int_t)stats.job_drops);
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

// The members of `room_ended` or `room_suspended`.
static json_t *end_members(const ls_room_task *task, const ls_room_status *status) {
    json_t *members =
        ls_room_event_json(&task->plan, json_pack("{sI so so}", "ticks", (json_int_t)status->tick,
                                                  "hash", ls_hash_json(status->hash), "recording",
                                                  ls_text_json(task->recording_path)));
    if (task->suspended)
        return members;
    json_t *result = json_loads(status->result, JSON_DECODE_ANY, NULL);
    json_object_update_new(members, json_pack("{so sb so?}", "reason", ls_text_json(status->reason),
                                              "failed", status->failed, "result", result));
    json_object_set_new(members, "accounts", accounts_json(task->room));
    json_object_update_new(members, work_done(task, status));
    return members;
}

void ls_room_task_file_result(ls_room_task *task, const ls_room_status *status) {
    if (task->options.replay_source || task->suspended)
        return;
    ls_buffer json = {0};
    ls_write_json_line(&json, end_members(task, status));
    ls_match_id match = ls_match_id_of(&task->plan);
    // After a failure the host tries again, and reports the cause.
    bool filed = task->options.results_folder &&
                 ls_result_file_write(task->options.results_folder,
                                      ls_result_id_of(match.text, status->failed),
                                      task->options.has_webhook, ls_buffer_bytes(&json), NULL);
    ls_room_message_write(&task->outbox,
                          &(ls_room_message){LS_ROOM_MESSAGE_RESULT, filed, .number = task->serial,
                                             .body = ls_buffer_bytes(&json)});
    ls_buffer_free(&json);
}

void ls_room_task_report_end(ls_room_task *task, const ls_room_status *status) {
    ls_logger *logger = task->host.logger;
    if (task->options.replay_source)
        return;
    const char *name = task->plan.name, *path = task->recording_path;
    json_t *members = end_members(task, status);
    if (task->suspended) {
        ls_log_event(logger, "room_suspended", members,
                     "Room \"%s\" was suspended at tick %" PRIu64 "%s", name, status->tick,
                     path ? "; --resume continues it" : "");
        return;
    }
    if (status->failed)
        ls_log(logger, LS_LOG_ERROR, "room \"%s\" failed: %s", name, status->reason);
    pthread_mutex_lock(&task->lock);
    ls_write_json_line(&task->outcome, json_incref(members));
    pthread_mutex_unlock(&task->lock);
    ls_log_event(logger, "room_ended", members,
                 "Room \"%s\" ended at tick %" PRIu64 " with hash %016" PRIx64 " (%s)%s%s", name,
                 status->tick, status->hash, status->reason, path ? "; recorded in " : "",
                 path ? path : "");
}
