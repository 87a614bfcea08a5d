#include "recorder/resume.h"

#include "os/folder.h"
#include "os/ipc.h"
#include "os/os_error.h"
#include "replay/replayer.h"
#include "schema/data.h"
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SET_ASIDE_SUFFIX ".crashed" LS_RECORDING_SUFFIX

// The unfinished step and the finish hook get this fraction of a dry run's time. A hang is nearly
// always in them, and the other rooms' players keep trying for only a minute.
enum { LAST_CALLS_DIVISOR = 20 };

// An unfinished recording, simulated to where its match stood.
typedef struct recovery {
    ls_recording_file *file;
    ls_recording_summary summary;
    ls_replayer *replayer;
    uint32_t last_calls_s; // In a dry run.
} recovery;

static void free_recovery(recovery *recovered) {
    ls_replayer_destroy(recovered->replayer);
    ls_recording_summary_free(&recovered->summary);
    ls_recording_file_close(recovered->file);
}

static bool simulate(recovery *recovered, const ls_game *game, const ls_tuning *tuning,
                     ls_error *error) {
    ls_recording_reader *reader = recovered->file->reader;
    if (!ls_recording_survey(reader, true, &recovered->summary, error))
        return false;
    if (recovered->summary.complete)
        return LS_FAIL(error, LS_ERROR_REFUSED, "its match has ended");
    recovered->replayer = ls_replayer_create(reader, game, tuning, error);
    const ls_inputs *inputs = NULL;
    if (!recovered->replayer ||
        ls_replayer_seek(recovered->replayer, recovered->summary.tick, error) !=
            LS_REPLAYER_AGREES ||
        !ls_replayer_peek(recovered->replayer, &inputs, error))
        return false;
    if (recovered->last_calls_s)
        alarm(recovered->last_calls_s);
    // Their orders may have been acknowledged, so these inputs must apply.
    if (!inputs || ls_world_step(ls_replayer_world(recovered->replayer), inputs, error))
        return true;
    if (error)
        error->status = LS_ERROR_GAME;
    return LS_FAIL_WITHIN(error, "the step to tick %" PRIu64 " fails", recovered->summary.tick + 1);
}

static bool recover(recovery *recovered, const char *path, const ls_game *game,
                    const ls_tuning *tuning, ls_error *error) {
    recovered->file = ls_recording_file_open(path, error);
    return recovered->file &&
           (simulate(recovered, game, tuning, error) || LS_FAIL_WITHIN(error, "%s", path));
}

bool ls_resume(const ls_recorder_options *options, const ls_game *game, const ls_schema *schema,
               const ls_tuning *tuning, ls_resumed *resumed, ls_error *error) {
    *resumed = (ls_resumed){0};
    ls_file *file = ls_file_reopen(options->path, error);
    if (!file)
        return errno == EWOULDBLOCK &&
               LS_FAIL(error, LS_ERROR_REFUSED, "%s: another process is writing it", options->path);
    recovery recovered = {0};
    if (!recover(&recovered, options->path, game, tuning, error) ||
        !ls_recording_read_accounts(recovered.file->reader, &recovered.summary, &resumed->accounts,
                                    error)) {
        ls_accounts_free(&resumed->accounts);
        free_recovery(&recovered);
        ls_file_close(file);
        return false;
    }
    ls_world *world = ls_replayer_world(recovered.replayer);
    resumed->tick = ls_world_tick(world);
    resumed->data = ls_data_retain(ls_world_data(world));
    resumed->policy = ls_world_policy(world);
    resumed->paused = recovered.summary.paused;
    resumed->epoch = recovered.summary.resumes + 1;
    resumed->recorder = ls_recorder_continue(
        options, file, schema, recovered.file->header->tick_rate_hz, &recovered.summary);
    const ls_recording_sink *sink = ls_recorder_sink(resumed->recorder);
    if (sink->reached(sink->self, resumed->tick, ls_world_hash(world))) {
        ls_world_save(world, &resumed->snapshot);
        sink->keyframe(sink->self, &resumed->snapshot);
    }
    ls_world_save(world, &resumed->snapshot);
    free_recovery(&recovered);
    return true;
}

enum { MESSAGE_RESULT = 1 }; // An ls_error, which is LS_OK if all went well.

void ls_resume_dry_run_child(const char *path, const ls_game *game, uint32_t timeout_s) {
    (void)signal(SIGALRM, SIG_DFL);
    alarm(timeout_s);
    ls_error error = {0};
    recovery recovered = {.last_calls_s = (timeout_s - 1) / LAST_CALLS_DIVISOR + 1};
    if (recover(&recovered, path, game, NULL, &error)) {
        // A finish hook that crashes would otherwise end every server that resumes this match.
        ls_buffer result = {0};
        ls_world_result_json(ls_replayer_world(recovered.replayer), &result, NULL);
        error.status = LS_OK;
    }
    ls_ipc_send(LS_PARENT_CHANNEL, MESSAGE_RESULT, &error, sizeof error);
    _exit(0);
}

static bool blame_game(const char *path, ls_process_exit ended, ls_error *error) {
    if (ended.kind == LS_PROCESS_EXITED)
        return LS_FAIL(error, LS_ERROR_GAME, "%s: the game exited with status %d as it resumed",
                       path, ended.code);
    if (ended.code == SIGALRM)
        return LS_FAIL(error, LS_ERROR_GAME, "%s: the game hung as it resumed", path);
    bool stopped = ended.kind == LS_PROCESS_KILLED;
    return LS_FAIL(error, stopped ? LS_ERROR_SYSTEM : LS_ERROR_GAME,
                   "%s: the game %s as it resumed: %s", path, stopped ? "was stopped" : "crashed",
                   ls_process_exit_cause(ended));
}

bool ls_resume_dry_run(const char *path, const char *const *arguments, ls_error *error) {
    ls_process child;
    if (!ls_process_start(&child, &(ls_process_options){.arguments = arguments}, error))
        return LS_FAIL_WITHIN(error, "%s", path);
    ls_buffer body = {0};
    ls_error result;
    bool reported =
        ls_ipc_read(child.channel, &body) == MESSAGE_RESULT && body.size == sizeof result;
    if (reported)
        memcpy(&result, body.data, sizeof result);
    ls_buffer_free(&body);
    ls_process_exit ended;
    ls_process_wait(&child, UINT64_MAX, &ended);
    if (!reported)
        return blame_game(path, ended, error);
    if (result.status != LS_OK && error)
        *error = result;
    return result.status == LS_OK;
}

static size_t without_suffix(const char *path, const char *suffix) {
    size_t size = strlen(path), suffix_size = strlen(suffix);
    bool has = size >= suffix_size && strcmp(path + size - suffix_size, suffix) == 0;
    return has ? size - suffix_size : size;
}

bool ls_resume_set_aside(const char *path, ls_buffer *new_path, ls_error *error) {
    size_t start = new_path->size;
    int stem = (int)without_suffix(path, LS_RECORDING_SUFFIX);
    ls_write_format(new_path, "%.*s" SET_ASIDE_SUFFIX, stem, path);
    for (unsigned copy = 2; ls_path_exists((const char *)new_path->data + start); copy++) {
        new_path->size = start;
        ls_write_format(new_path, "%.*s-%u" SET_ASIDE_SUFFIX, stem, path, copy);
    }
    return rename(path, (const char *)new_path->data + start) == 0 ||
           LS_OS_FAIL(error, path, "set it aside");
}

bool ls_resume_wanted(const char *path) {
    if (path[without_suffix(path, SET_ASIDE_SUFFIX)])
        return false;
    // One of another format, or with damage past its header, is wanted so that the cause is told.
    ls_error error;
    ls_recording_file *file = ls_recording_file_open(path, &error);
    if (!file)
        return error.status == LS_ERROR_VERSION;
    ls_recording_summary summary = {0};
    bool over = ls_recording_survey(file->reader, true, &summary, NULL) &&
                (summary.complete || !summary.started);
    ls_recording_summary_free(&summary);
    ls_recording_file_close(file);
    if (over)
        return false;
    ls_file *lock = ls_file_reopen(path, NULL);
    bool held = !lock && errno == EWOULDBLOCK;
    ls_file_close(lock);
    return !held;
}
