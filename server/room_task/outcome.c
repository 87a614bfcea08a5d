// What follows when a room's process ends. A room that had finished is simply gone. Any other is
// restarted from its recording, unless it has failed twice: then the recording is set aside.
#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/system.h"
#include "recorder/resume.h"
#include "room_task/internal.h"
#include <inttypes.h>
#include <stdio.h>

// A room that has run this long since its last fault is given another restart.
#define FAULT_MEMORY_NS (600 * LS_NS_PER_S)
// A kill from outside is no fault of the game's, unless the room never gets going between them.
enum { MAX_KILLS_IN_A_ROW = 20 };

static void count(const ls_room_task *task, ls_room_counts counts) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    host->count(host->self, &counts);
}

static ls_logger *logger_of(const ls_room_task *task) {
    return task->supervisor->options.host.logger;
}

static void say_bye(ls_room_task *task, ls_bye_code code, const char *reason) {
    task->bye = code;
    task->bye_reason = reason;
}

static void write_game_flag(const ls_room_task *task, ls_buffer *out) {
    const ls_room_config *config = &task->supervisor->options.config;
    // A room that had to look for its game plays another version than --game.
    bool by_name = config->game_name && (task->plan.game->digest || !config->games_folder);
    if (!by_name && !config->games_folder)
        return;
    ls_write_text(out, by_name ? " --game " : " --games ");
    ls_write_shell_word(out, by_name ? config->game_name : config->games_folder);
}

static void set_aside(ls_room_task *task, const char *why) {
    ls_buffer path = {0}, arguments = {0};
    ls_error error;
    if (!ls_resume_set_aside(task->recording_path, &path, &error)) {
        ls_log(logger_of(task), LS_LOG_ERROR, "%s", error.message);
        ls_buffer_free(&path);
        return;
    }
    free(task->recording_path);
    task->recording_path = (char *)path.data;
    count(task, (ls_room_counts){.set_aside = 1});
    ls_write_shell_word(&arguments, task->recording_path);
    write_game_flag(task, &arguments);
    json_t *members = json_pack("{so so}", "recording", ls_text_json(task->recording_path),
                                "reason", ls_text_json(why));
    ls_log_event(logger_of(task), "room_set_aside", ls_room_event_json(&task->plan, members),
                 "Room \"%s\" was set aside: %s. `lockstep verify --reproduce %s` reproduces it",
                 task->plan.name, why, (const char *)arguments.data);
    ls_buffer_free(&arguments);
}

static void fail(ls_room_task *task, const char *why) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    ls_log(host->logger, LS_LOG_ERROR, "room \"%s\" failed: %s", task->plan.name, why);
    count(task, (ls_room_counts){.failures = 1});
    if (task->recording_path && ls_path_exists(task->recording_path)) {
        set_aside(task, why);
    } else {
        free(task->recording_path);
        task->recording_path = NULL;
    }
    // The cause may quote hidden state, so it is for the operator alone.
    say_bye(task, LS_BYE_OTHER, "the match has stopped: the game failed on the server");
    ls_room_status status = task->report.room;
    status.failed = true;
    status.reason = why;
    status.result = "";
    json_t *accounts = json_loads((const char *)task->accounts.data, 0, NULL);
    json_t *members = ls_room_ended_json(&task->plan, &status, task->recording_path,
                                         accounts ? accounts : json_array(),
                                         task->report.entities_mean, &(ls_world_stats){0});
    ls_buffer json = {0};
    ls_write_json_line(&json, json_incref(members));
    host->deliver(host->self, task,
                  &(ls_room_message){LS_ROOM_MESSAGE_RESULT, .body = ls_buffer_bytes(&json)});
    ls_buffer_free(&json);
    ls_log_ended(host->logger, &task->plan, &status, task->recording_path, members);
}

// The room itself has said why it cannot go on, so another try would end the same way.
static void take_failure(ls_room_task *task) {
    const ls_error *failure = &task->run.failure;
    if (!task->resuming || failure->status == LS_ERROR_GAME) {
        fail(task, failure->message);
        return;
    }
    // Another build or another server may yet resume it.
    ls_log(logger_of(task), LS_LOG_WARNING, "%s was not resumed: %s", task->plan.resume_path,
           failure->message);
    say_bye(task, LS_BYE_SEAT_GONE, "the match is no longer on this server");
}

static void describe(const ls_room_task *task, ls_process_exit ended, ls_error *why) {
    if (task->run.fault)
        ls_error_set(why, LS_ERROR_GAME, "its process %s", task->run.fault);
    else if (ended.kind == LS_PROCESS_EXITED)
        ls_error_set(why, LS_ERROR_GAME, "its process exited with status %d", ended.code);
    else
        ls_error_set(why, LS_ERROR_GAME, "its process %s (%s)",
                     ended.kind == LS_PROCESS_CRASHED ? "crashed" : "was ended from outside",
                     ls_process_exit_cause(ended));
    if (!task->handover.size && !task->run.open && !task->resuming)
        ls_error_prefix(why, "as it started with the seed %" PRIu64, task->plan.seed);
}

static bool deserves_restart(ls_room_task *task, ls_process_exit ended) {
    if (!task->run.fault && ended.kind == LS_PROCESS_KILLED)
        return ++task->kills_in_a_row < MAX_KILLS_IN_A_ROW;
    uint64_t now_ns = ls_now_ns(), before_ns = task->last_fault_ns;
    task->last_fault_ns = now_ns;
    // A room that is being resumed is on its second try already.
    return !task->resuming && (!before_ns || now_ns - before_ns > FAULT_MEMORY_NS);
}

// Before its first tick a room has nothing worth reading back, and its file may not be whole.
static bool starts_afresh(const ls_room_task *task) {
    return !task->report.room.tick && !task->plan.resume_path;
}

static bool can_restart(const ls_room_task *task) {
    const ls_supervisor_options *options = &task->supervisor->options;
    return options->config.record_folder && !options->in_process &&
           (starts_afresh(task) || task->recording_path);
}

static void prepare_restart(ls_room_task *task, const char *why) {
    if (starts_afresh(task)) {
        if (task->recording_path)
            (void)remove(task->recording_path);
        free(task->recording_path);
        task->recording_path = NULL;
    } else if (!task->plan.resume_path) {
        task->plan.resume_path = ls_copy_text(task->recording_path);
    }
    count(task, (ls_room_counts){.restarts = 1});
    uint64_t tick = task->report.room.tick;
    json_t *members = json_pack("{sI so}", "tick", (json_int_t)tick, "reason", ls_text_json(why));
    ls_log_event(logger_of(task), "room_restarted", ls_room_event_json(&task->plan, members),
                 "Room \"%s\" is restarted from tick %" PRIu64 ": %s", task->plan.name, tick, why);
}

// The room did not live to say where its recording stops.
static void report_suspended(const ls_room_task *task) {
    const ls_room_report *report = &task->report;
    const char *path = task->recording_path;
    if (task->resuming)
        ls_log(logger_of(task), LS_LOG_WARNING, "%s was not resumed before the server stopped",
               path);
    else if (path && ls_path_exists(path))
        ls_log_suspended(logger_of(task), &task->plan, report->recorded_tick, report->recorded_hash,
                         path);
    else if (!task->supervisor->options.config.replay_source)
        ls_log_suspended(logger_of(task), &task->plan, report->room.tick, report->room.hash, NULL);
}

bool ls_room_task_judge(ls_room_task *task, ls_process_exit ended) {
    const ls_room_report *report = &task->report;
    say_bye(task, LS_BYE_ENDED, "the room has ended");
    if (report->suspended || (task->suspending && !report->closed))
        say_bye(task, LS_BYE_UNAVAILABLE, "the server is shutting down");
    if (task->run.failure.status) {
        take_failure(task);
        return false;
    }
    // Another client may have come while the room refused its first.
    if (report->unused && task->run.open)
        return ls_mailbox_keeps_hello(task) && !task->suspending;
    if (report->closed)
        return false;
    if (task->suspending) {
        report_suspended(task);
        return false;
    }
    ls_error why;
    describe(task, ended, &why);
    bool restarts = deserves_restart(task, ended) && can_restart(task);
    if (restarts)
        prepare_restart(task, why.message);
    else
        fail(task, why.message);
    return restarts;
}
