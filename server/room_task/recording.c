// A room's recording: creating it, watching for disk failures, and reopening it after a restart.
#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "recorder/resume.h"
#include "room_task/internal.h"
#include "schema/data.h"
#include <stdio.h>
#include <time.h>

enum { NOTES_VERSION = 1 };

static void write_notes(const ls_room_plan *plan, ls_buffer *notes) {
    ls_write_u8(notes, NOTES_VERSION);
    ls_write_bytes(notes, plan->id, sizeof plan->id);
    ls_write_varint(notes, plan->players_to_start);
    ls_write_varint(notes, plan->last_tick);
}

bool ls_room_plan_read(const ls_recording_header *header, ls_room_plan *plan) {
    ls_reader notes = ls_reader_of(header->notes.data, header->notes.size);
    uint8_t version = ls_read_u8(&notes);
    const uint8_t *id = ls_read_bytes(&notes, sizeof plan->id);
    plan->players_to_start = (uint32_t)ls_read_varint(&notes, LS_MAX_PLAYERS);
    plan->last_tick = ls_read_varint(&notes, UINT64_MAX);
    if (version != NOTES_VERSION || !id || notes.failed ||
        strlen(header->room) >= sizeof plan->name)
        return false;
    memcpy(plan->id, id, sizeof plan->id);
    snprintf(plan->name, sizeof plan->name, "%s", header->room);
    plan->seed = header->seed;
    plan->tick_rate_hz = header->tick_rate_hz;
    return true;
}

// The time and the match's id. The room's name comes from a client, so it stays out of paths.
static char *new_path(const ls_room_task *task, uint64_t unix_s) {
    char stamp[32], name[64];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){(time_t)unix_s}, &utc));
    ls_match_id match = ls_match_id_of(&task->plan);
    snprintf(name, sizeof name, "%s-%.12s" LS_RECORDING_SUFFIX, stamp, match.text);
    return ls_path_join(task->options.record_folder, name);
}

static ls_recorder_options recorder_options(const ls_room_task *task, const char *path) {
    return (ls_recorder_options){.disk_worker = task->threads.disk_worker,
                                 .path = path,
                                 .keyframe_ticks = task->options.keyframe_ticks,
                                 .live = true};
}

static void publish_path(ls_room_task *task, const char *path) {
    pthread_mutex_lock(&task->lock);
    task->recording_path = ls_copy_text(path);
    pthread_mutex_unlock(&task->lock);
}

static void report_failure(ls_room_task *task, const char *why) {
    task->recording_failing = true;
    ls_room_task_count(task, (ls_room_counts){.recording_failures = 1});
    ls_log(task->host.logger, LS_LOG_ERROR, "room \"%s\" is not being recorded: %s",
           task->plan.name, why);
}

void ls_room_task_watch_recording(ls_room_task *task) {
    if (!task->recorder)
        return;
    const ls_recording_sink *sink = ls_recorder_sink(task->recorder);
    bool failing = sink->failing(sink->self);
    if (failing && !task->recording_failing) {
        ls_recorder_health health;
        ls_recorder_read_health(task->recorder, &health);
        report_failure(task, health.error.message);
    } else if (!failing && task->recording_failing) {
        task->recording_failing = false;
        ls_log(task->host.logger, LS_LOG_WARNING,
               "room \"%s\" is being recorded again, after a gap", task->plan.name);
    }
}

static void create_recording(ls_room_task *task) {
    ls_world *world = ls_room_world(task->room);
    ls_buffer notes = {0};
    write_notes(&task->plan, &notes);
    ls_recording_header header = {.schema = task->plan.schema,
                                  .seed = task->plan.seed,
                                  .settings = task->plan.settings,
                                  .data = ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE),
                                  .policy = ls_world_policy(world),
                                  .tick_rate_hz = ls_room_get_status(task->room).tick_rate_hz,
                                  .started_unix_s = ls_unix_time_ms() / 1000,
                                  .room = task->plan.name,
                                  .notes = ls_buffer_bytes(&notes)};
    char *path = new_path(task, header.started_unix_s);
    ls_recorder_options options = recorder_options(task, path);
    ls_error error;
    task->recorder = ls_recorder_create(&options, &header, &error);
    if (task->recorder)
        publish_path(task, path);
    else
        report_failure(task, error.message);
    free(path);
    ls_buffer_free(&notes);
}

void ls_room_task_begin_recording(ls_room_task *task) {
    task->recording_begun = true;
    if (!task->recorder && task->options.record_folder)
        create_recording(task);
    if (task->recorder)
        ls_room_record(task->room, ls_recorder_sink(task->recorder));
}

bool ls_room_task_reopen_recording(ls_room_task *task, const ls_tuning *tuning, ls_buffer *snapshot,
                                   ls_world_options *world, ls_room_options *room,
                                   ls_error *error) {
    const ls_room_plan *plan = &task->plan;
    ls_recorder_options options = recorder_options(task, plan->resume_path);
    ls_resumed resumed;
    if (!ls_resume(&options, plan->game, plan->schema, tuning, &resumed, error))
        return false;
    task->recorder = resumed.recorder;
    publish_path(task, plan->resume_path);
    *snapshot = resumed.snapshot;
    world->snapshot = snapshot->data;
    world->snapshot_size = snapshot->size;
    world->data = resumed.data;
    world->policy = resumed.policy;
    room->epoch = resumed.epoch;
    room->accounts = resumed.accounts;
    room->paused = resumed.paused;
    ls_log_event(task->host.logger, "room_resumed",
                 ls_room_event_json(plan, json_pack("{sI so}", "tick", (json_int_t)resumed.tick,
                                                    "recording", ls_text_json(plan->resume_path))),
                 "Room \"%s\" resumed at tick %llu from %s", plan->name,
                 (unsigned long long)resumed.tick, plan->resume_path);
    return true;
}

void ls_room_task_close_recording(ls_room_task *task, const char *result) {
    if (!task->recorder)
        return;
    ls_error error;
    bool whole = result ? ls_recorder_finish(task->recorder, *result ? result : NULL, &error)
                        : ls_recorder_suspend(task->recorder, &error);
    task->recorder = NULL;
    if (!whole)
        report_failure(task, error.message);
}
