#include "recorder/resume.h"

#include "os/folder.h"
#include "os/os_error.h"
#include "replay/replayer.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SET_ASIDE_SUFFIX ".crashed" LS_RECORDING_SUFFIX

// The game's last calls get this part of a rehearsal's time. A hang is nearly always in them, and
// the other rooms' players keep trying for only a minute.
enum { LAST_CALLS_DIVISOR = 20 };

// An unfinished recording, simulated to where its match stood.
typedef struct revival {
    ls_recording_file *file;
    ls_recording_summary summary;
    ls_replayer *playback;
    uint32_t last_calls_s; // In a rehearsal.
} revival;

static void free_revival(revival *revived) {
    ls_replayer_destroy(revived->playback);
    ls_recording_summary_free(&revived->summary);
    ls_recording_file_close(revived->file);
}

static bool simulate(revival *revived, const ls_game *game, const ls_tuning *tuning,
                     ls_error *error) {
    ls_recording_reader *reader = revived->file->reader;
    if (!ls_recording_survey(reader, true, &revived->summary, error))
        return false;
    if (revived->summary.complete)
        return LS_FAIL(error, LS_ERROR_REFUSED, "its match has ended");
    revived->playback = ls_replayer_create(reader, game, tuning, error);
    const ls_inputs *inputs = NULL;
    if (!revived->playback ||
        ls_replayer_seek(revived->playback, revived->summary.tick, error) != LS_REPLAYER_AGREES ||
        !ls_replayer_peek(revived->playback, &inputs, error))
        return false;
    if (revived->last_calls_s)
        alarm(revived->last_calls_s);
    // Their orders may have been acknowledged, so these inputs must apply.
    if (!inputs || ls_world_step(ls_replayer_world(revived->playback), inputs, error))
        return true;
    if (error)
        error->status = LS_ERROR_GAME;
    return LS_FAIL_WITHIN(error, "the step to tick %" PRIu64 " fails", revived->summary.tick + 1);
}

static bool revive(revival *revived, const char *path, const ls_game *game, const ls_tuning *tuning,
                   ls_error *error) {
    revived->file = ls_recording_file_open(path, error);
    return revived->file &&
           (simulate(revived, game, tuning, error) || LS_FAIL_WITHIN(error, "%s", path));
}

bool ls_resume(const ls_recorder_options *options, const ls_game *game, const ls_schema *schema,
               const ls_tuning *tuning, ls_resumed *resumed, ls_error *error) {
    *resumed = (ls_resumed){0};
    ls_file *file = ls_file_reopen(options->path, error);
    if (!file)
        return errno == EWOULDBLOCK &&
               LS_FAIL(error, LS_ERROR_REFUSED, "%s: another process is writing it", options->path);
    revival revived = {0};
    if (!revive(&revived, options->path, game, tuning, error)) {
        free_revival(&revived);
        ls_file_close(file);
        return false;
    }
    ls_world *world = ls_replayer_world(revived.playback);
    resumed->tick = ls_world_tick(world);
    resumed->policy = ls_world_policy(world);
    resumed->paused = revived.summary.paused;
    resumed->epoch = revived.summary.resumes + 1;
    resumed->recorder = ls_recorder_continue(options, file, schema,
                                             revived.file->header->tick_rate_hz, &revived.summary);
    const ls_recording_sink *sink = ls_recorder_sink(resumed->recorder);
    if (sink->reached(sink->self, resumed->tick, ls_world_hash(world))) {
        ls_world_save(world, &resumed->snapshot);
        sink->keyframe(sink->self, &resumed->snapshot);
    }
    ls_world_save(world, &resumed->snapshot);
    free_revival(&revived);
    return true;
}

// The child reports an ls_error, which is LS_OK if all went well, and nothing if it dies.
_Noreturn static void rehearse(const char *path, const ls_game *game, uint32_t timeout_s,
                               int report) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(timeout_s);
    ls_error error = {0};
    revival revived = {.last_calls_s = (timeout_s - 1) / LAST_CALLS_DIVISOR + 1};
    if (revive(&revived, path, game, NULL, &error)) {
        // A finish hook that crashes would otherwise end every server that resumes this match.
        ls_buffer result = {0};
        ls_world_result_json(ls_replayer_world(revived.playback), &result, NULL);
        error.status = LS_OK;
    }
    _exit(write(report, &error, sizeof error) != (ssize_t)sizeof error);
}

static bool blame_game(const char *path, int status, ls_error *error) {
    if (!WIFSIGNALED(status))
        return LS_FAIL(error, LS_ERROR_GAME, "%s: the game exited with status %d as it resumed",
                       path, WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGALRM)
        return LS_FAIL(error, LS_ERROR_GAME, "%s: the game hung as it resumed", path);
    // An operator or the kernel stopped it, which says nothing of the game.
    bool stopped =
        WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT;
    return LS_FAIL(error, stopped ? LS_ERROR_SYSTEM : LS_ERROR_GAME,
                   "%s: the game %s as it resumed: %s", path, stopped ? "was stopped" : "crashed",
                   strsignal(WTERMSIG(status)));
}

bool ls_resume_dry_run(const char *path, const ls_game *game, uint32_t timeout_s, ls_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return LS_OS_FAIL(error, path, "make a pipe to resume it");
    (void)fflush(NULL); // Or a game that calls exit would print our buffers a second time.
    pid_t child = fork();
    if (child == 0)
        rehearse(path, game, timeout_s, ends[1]);
    if (child < 0)
        ls_report_os_error(error, path, "start a process to resume it");
    close(ends[1]);
    ls_error report;
    ssize_t got = TEMP_FAILURE_RETRY(read(ends[0], &report, sizeof report));
    close(ends[0]);
    if (child < 0)
        return false;
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (got != (ssize_t)sizeof report)
        return blame_game(path, status, error);
    if (report.status != LS_OK && error)
        *error = report;
    return report.status == LS_OK;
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
