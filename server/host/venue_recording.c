// A match's recording: starting it, feeding it, and taking it up again after a restart.
#include "base/memory.h"
#include "host/internal.h"
#include "os/folder.h"
#include "recorder/resume.h"
#include <stdio.h>
#include <time.h>

enum { NOTES_VERSION = 1 };

static void write_notes(const ls_venue_plan *plan, ls_buffer *notes) {
    ls_write_u8(notes, NOTES_VERSION);
    ls_write_bytes(notes, plan->id, sizeof plan->id);
    ls_write_varint(notes, plan->players_to_start);
    ls_write_varint(notes, plan->last_tick);
}

bool ls_venue_plan_read(const ls_recording_header *header, ls_venue_plan *plan) {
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

// The time and the match's id. The room's name is a stranger's text, and stays out of paths.
static char *new_path(const ls_venue *venue, uint64_t unix_s) {
    char stamp[32], name[64];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){(time_t)unix_s}, &utc));
    snprintf(name, sizeof name, "%s-%012llx" LS_RECORDING_SUFFIX, stamp,
             (unsigned long long)ls_load_le(venue->plan.id, 6));
    return ls_path_join(venue->host->options.record_folder, name);
}

static ls_recorder_options recorder_options(const ls_venue *venue, const char *path) {
    return (ls_recorder_options){.disk_worker = venue->host->disk_worker,
                                 .path = path,
                                 .keyframe_ticks = venue->host->options.keyframe_ticks,
                                 .live = true};
}

static void publish_path(ls_venue *venue, const char *path) {
    pthread_mutex_lock(&venue->lock);
    venue->recording_path = ls_copy_text(path);
    pthread_mutex_unlock(&venue->lock);
}

static void report_failure(ls_venue *venue, const char *why) {
    venue->recording_failing = true;
    ls_total_add(&venue->host->totals.recording_failures, 1);
    ls_log(venue->host->options.logger, LS_LOG_ERROR, "room \"%s\" is not being recorded: %s",
           venue->plan.name, why);
}

void ls_venue_watch_recording(ls_venue *venue) {
    if (!venue->recorder)
        return;
    const ls_recording_sink *sink = ls_recorder_sink(venue->recorder);
    bool failing = sink->failing(sink->self);
    if (failing && !venue->recording_failing) {
        ls_recorder_health health;
        ls_recorder_read_health(venue->recorder, &health);
        report_failure(venue, health.error.message);
    } else if (!failing && venue->recording_failing) {
        venue->recording_failing = false;
        ls_log(venue->host->options.logger, LS_LOG_WARNING,
               "room \"%s\" is being recorded again, after a gap", venue->plan.name);
    }
}

static void create_recording(ls_venue *venue) {
    ls_world *world = ls_room_world(venue->room);
    ls_buffer notes = {0};
    write_notes(&venue->plan, &notes);
    ls_recording_header header = {.schema = venue->plan.schema,
                                  .seed = venue->plan.seed,
                                  .settings = venue->plan.settings,
                                  .policy = ls_world_policy(world),
                                  .tick_rate_hz = ls_room_get_status(venue->room).tick_rate_hz,
                                  .started_unix_s = ls_unix_time_ms() / 1000,
                                  .room = venue->plan.name,
                                  .notes = ls_buffer_bytes(&notes)};
    char *path = new_path(venue, header.started_unix_s);
    ls_recorder_options options = recorder_options(venue, path);
    ls_error error;
    venue->recorder = ls_recorder_create(&options, &header, &error);
    if (venue->recorder)
        publish_path(venue, path);
    else
        report_failure(venue, error.message);
    free(path);
    ls_buffer_free(&notes);
}

void ls_venue_begin_recording(ls_venue *venue) {
    venue->recording_begun = true;
    if (!venue->recorder && venue->host->options.record_folder)
        create_recording(venue);
    if (venue->recorder)
        ls_room_record(venue->room, ls_recorder_sink(venue->recorder));
}

bool ls_venue_reopen_recording(ls_venue *venue, const ls_tuning *tuning, ls_buffer *snapshot,
                               ls_world_options *world, ls_room_options *room, ls_error *error) {
    const ls_venue_plan *plan = &venue->plan;
    ls_recorder_options options = recorder_options(venue, plan->resume_path);
    ls_resumed resumed;
    if (!ls_resume(&options, plan->game, plan->schema, tuning, &resumed, error))
        return false;
    venue->recorder = resumed.recorder;
    publish_path(venue, plan->resume_path);
    *snapshot = resumed.snapshot;
    world->snapshot = snapshot->data;
    world->snapshot_size = snapshot->size;
    world->policy = resumed.policy;
    room->epoch = resumed.epoch;
    room->paused = resumed.paused;
    ls_log_event(venue->host->options.logger, "room_resumed",
                 json_pack("{ss sI so}", "room", plan->name, "tick", (json_int_t)resumed.tick,
                           "recording", ls_text_json(plan->resume_path)),
                 "Room \"%s\" resumed at tick %llu from %s", plan->name,
                 (unsigned long long)resumed.tick, plan->resume_path);
    return true;
}

void ls_venue_close_recording(ls_venue *venue, const char *result) {
    if (!venue->recorder)
        return;
    ls_error error;
    bool whole = result ? ls_recorder_finish(venue->recorder, *result ? result : NULL, &error)
                        : ls_recorder_suspend(venue->recorder, &error);
    venue->recorder = NULL;
    if (!whole)
        report_failure(venue, error.message);
}
