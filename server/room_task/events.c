// What a room reports, as events for the operator.
#include "room_task/internal.h"
#include <inttypes.h>
#include <stdio.h>

json_t *ls_player_json(int32_t player) {
    return player == LS_NO_SEAT ? json_null() : json_integer(player);
}

static json_t *members_of(const ls_room_task *task, const ls_room_event *event, const char *key) {
    return json_pack("{ss so so}", "room", task->plan.name, "player", ls_player_json(event->player),
                     key, ls_text_json(event->text));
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
    ls_log_event(task->host.logger, name,
                 json_pack("{ss sI}", "room", task->plan.name, "tick", (json_int_t)status.tick),
                 "Room \"%s\" %s at tick %" PRIu64, task->plan.name, name + strlen("room_"),
                 status.tick);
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
        ls_log_event(logger, "refused",
                     json_pack("{ss ss so}", "room", task->plan.name, "code",
                               ls_bye_code_name(event->code), "reason", ls_text_json(event->text)),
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

void ls_room_task_report_end(ls_room_task *task, const ls_room_status *status) {
    ls_logger *logger = task->host.logger;
    if (task->options.replay_source)
        return;
    const char *name = task->plan.name, *path = task->recording_path;
    json_t *members =
        json_pack("{ss sI so so}", "room", name, "ticks", (json_int_t)status->tick, "hash",
                  ls_hash_json(status->hash), "recording", ls_text_json(path));
    if (task->suspended) {
        ls_log_event(logger, "room_suspended", members,
                     "Room \"%s\" was suspended at tick %" PRIu64 "%s", name, status->tick,
                     path ? "; --resume continues it" : "");
        return;
    }
    if (status->failed)
        ls_log(logger, LS_LOG_ERROR, "room \"%s\" failed: %s", name, status->reason);
    json_t *result = json_loads(status->result, JSON_DECODE_ANY, NULL);
    json_object_update_new(members, json_pack("{so sb so?}", "reason", ls_text_json(status->reason),
                                              "failed", status->failed, "result", result));
    json_object_update_new(members, work_done(task, status));
    pthread_mutex_lock(&task->lock);
    ls_write_json_line(&task->outcome, json_incref(members));
    pthread_mutex_unlock(&task->lock);
    ls_log_event(logger, "room_ended", members,
                 "Room \"%s\" ended at tick %" PRIu64 " with hash %016" PRIx64 " (%s)%s%s", name,
                 status->tick, status->hash, status->reason, path ? "; recorded in " : "",
                 path ? path : "");
}
