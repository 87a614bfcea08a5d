// A room's recording: creating it, watching for disk failures, and reopening it after a restart.
#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "recorder/resume.h"
#include "room_process/internal.h"

#define LOOK_NS LS_NS_PER_S
// While it repeats steps, a room shows this often that it is not stuck.
#define PROGRESS_NS (50 * LS_NS_PER_MS)

static bool choose_options(ls_room_process *process, ls_recorder_options *options,
                           ls_error *error) {
    process->disk_worker = ls_disk_worker_create(error);
    *options = (ls_recorder_options){.disk_worker = process->disk_worker,
                                     .path = process->recording_path,
                                     .keyframe_ticks = process->config->keyframe_ticks,
                                     .live = true,
                                     .starts_from_state = process->launch.start.size > 0};
    return process->disk_worker;
}

static void report_failure(ls_room_process *process, const char *why) {
    process->report.recording_failing = true;
    process->report.counts.recording_failures++;
    ls_log(process->logger, LS_LOG_ERROR, "room \"%s\" is not being recorded: %s",
           process->plan->name, why);
}

void ls_room_recording_watch(ls_room_process *process, uint64_t now_ns) {
    ls_room_report *report = &process->report;
    if (!process->recorder)
        return;
    ls_recorder_health health;
    ls_recorder_read_health(process->recorder, &health);
    report->recorded_tick = health.tick;
    report->recorded_hash = health.hash;
    if (now_ns >= process->next_look_ns) {
        process->next_look_ns = now_ns + LOOK_NS;
        process->recording_deleted = !ls_path_exists(process->recording_path);
    }
    if (!health.failing && process->recording_deleted)
        ls_error_set(&health.error, LS_ERROR_SYSTEM, "%s has been deleted or moved",
                     process->recording_path);
    bool failing = health.failing || process->recording_deleted;
    if (failing && !report->recording_failing) {
        report_failure(process, health.error.message);
    } else if (!failing && report->recording_failing) {
        report->recording_failing = false;
        ls_log(process->logger, LS_LOG_WARNING, "room \"%s\" is being recorded again",
               process->plan->name);
    }
}

static void create_recording(ls_room_process *process) {
    const ls_room_plan *plan = process->plan;
    ls_world *world = ls_room_world(process->room);
    ls_buffer notes = {0};
    ls_room_plan_write_notes(plan, process->launch.digest, &notes);
    ls_recording_header header = {.schema = process->found.schema,
                                  .seed = plan->seed,
                                  .settings = plan->settings,
                                  .data = ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE),
                                  .policy = ls_world_policy(world),
                                  .tick_rate_hz = process->report.room.tick_rate_hz,
                                  .started_unix_s = ls_unix_time_ms() / 1000,
                                  .room = plan->name,
                                  .notes = ls_buffer_bytes(&notes)};
    process->recording_path =
        ls_match_recording_path(plan, process->config->record_folder, header.started_unix_s);
    // The front process hears first, so that no file is left that it does not know of.
    ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_RECORDING, true,
                                               .number = header.started_unix_s});
    ls_outbox_send(process);
    ls_recorder_options options;
    ls_error error;
    if (choose_options(process, &options, &error))
        process->recorder = ls_recorder_create(&options, &header, &error);
    if (!process->recorder) {
        free(process->recording_path);
        process->recording_path = NULL;
        ls_outbox_post(process, &(ls_room_message){.kind = LS_ROOM_MESSAGE_RECORDING});
        report_failure(process, error.message);
    }
    ls_buffer_free(&notes);
}

void ls_room_recording_begin(ls_room_process *process) {
    process->recording_begun = true;
    if (!process->recorder && process->config->record_folder)
        create_recording(process);
    if (process->recorder)
        ls_room_record(process->room, ls_recorder_sink(process->recorder));
}

void ls_room_recording_free_notices(ls_room_process *process) {
    for (uint32_t i = 0; i < process->unseen_count; i++)
        free((void *)process->unseen_notices[i].data);
    free(process->unseen_notices);
    process->unseen_notices = NULL;
    process->unseen_count = 0;
}

// A room can die between recording a tick and sending it, and that tick's notices are still owed.
static void keep_notices(ls_room_process *process, ls_world *world) {
    ls_room_recording_free_notices(process);
    const ls_value *notices = ls_world_notices(world, &process->unseen_count);
    process->unseen_notices = ls_allocate(process->unseen_count, sizeof *notices);
    for (uint32_t i = 0; i < process->unseen_count; i++) {
        size_t size = notices[i].type->size;
        process->unseen_notices[i] =
            (ls_value){notices[i].type, memcpy(ls_allocate(1, size), notices[i].data, size)};
    }
}

static void on_step(void *self, ls_world *world) {
    ls_room_process *process = self;
    uint64_t now_ns = ls_now_ns();
    ls_executor_count_step(process, now_ns - process->step_began_ns);
    ls_executor_choose(process);
    process->step_began_ns = now_ns;
    if (process->launch.handover.size && ls_world_tick(world) > process->launch.seen_tick)
        keep_notices(process, world);
    if (now_ns >= process->sent_ns + PROGRESS_NS)
        ls_outbox_send(process);
}

static uint64_t noted_digest(const ls_recording_header *header) {
    ls_room_plan unused;
    uint64_t digest = 0;
    ls_room_plan_read(header, &unused, &digest);
    return digest;
}

bool ls_room_recording_reopen(ls_room_process *process, ls_buffer *snapshot,
                              ls_world_options *world, ls_room_options *room, ls_error *error) {
    const ls_room_plan *plan = process->plan;
    process->recording_path = ls_copy_text(plan->resume_path);
    ls_resume_options how = {.tuning = &process->tuning,
                             .max_entities = world->max_entities,
                             .digest = process->launch.digest,
                             .noted_digest = noted_digest,
                             .restart = process->launch.handover.size > 0,
                             .seen_tick = process->launch.seen_tick,
                             .stepped = on_step,
                             .self = process};
    ls_recorder_options options;
    ls_resumed resumed;
    process->step_began_ns = ls_now_ns();
    if (!choose_options(process, &options, error) ||
        !ls_resume(&options, process->found.game, process->found.schema, &how, &resumed, error))
        return false;
    process->recorder = resumed.recorder;
    *snapshot = resumed.snapshot;
    world->snapshot = snapshot->data;
    world->snapshot_size = snapshot->size;
    world->data = resumed.data;
    world->policy = resumed.policy;
    room->epoch = resumed.epoch;
    room->accounts = resumed.accounts;
    room->paused = resumed.paused;
    return true;
}

void ls_room_recording_add_keyframe(ls_room_process *process) {
    if (!process->recorder)
        return;
    ls_recorder_hasten_keyframe(process->recorder);
    ls_room_record(process->room, ls_recorder_sink(process->recorder));
    ls_recorder_await_keyframe(process->recorder);
    process->next_look_ns = 0;
    ls_room_recording_watch(process, 0);
}

void ls_room_recording_close(ls_room_process *process, const char *result) {
    if (!process->recorder)
        return;
    ls_error error;
    bool whole = result ? ls_recorder_finish(process->recorder, *result ? result : NULL, &error)
                        : ls_recorder_suspend(process->recorder, &error);
    process->recorder = NULL;
    if (!whole)
        report_failure(process, error.message);
}
