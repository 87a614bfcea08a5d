#include "recorder/resume.h"

#include "os/clock.h"
#include "os/folder.h"
#include "os/os_error.h"
#include "replay/replayer.h"
#include "schema/data.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define SET_ASIDE_SUFFIX ".crashed" LS_RECORDING_SUFFIX

#define LOCK_RETRY_NS (10 * LS_NS_PER_MS)

// An unfinished recording, simulated to where its match stood.
typedef struct recovery {
    ls_recording_file *file;
    ls_recording_summary summary;
    ls_replayer *replayer;
    const ls_resume_options *how;
} recovery;

static void free_recovery(recovery *recovered) {
    ls_replayer_destroy(recovered->replayer);
    ls_recording_summary_free(&recovered->summary);
    ls_recording_file_close(recovered->file);
}

static void tell_step(const recovery *recovered) {
    const ls_resume_options *how = recovered->how;
    if (how->stepped)
        how->stepped(how->self, ls_replayer_world(recovered->replayer));
}

static bool survey(recovery *recovered, ls_error *error) {
    const ls_resume_options *how = recovered->how;
    const ls_recording_summary *summary = &recovered->summary;
    if (!ls_recording_survey(recovered->file->reader, !how->restart, &recovered->summary, error))
        return false;
    if (summary->complete && !how->restart)
        return LS_FAIL(error, LS_ERROR_REFUSED, "its match has ended");
    if (how->restart && summary->tick < how->seen_tick)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "it stops at tick %" PRIu64 ", and the match was at tick %" PRIu64,
                       summary->tick, how->seen_tick);
    return true;
}

static bool is_other_binary(const recovery *recovered) {
    const ls_resume_options *how = recovered->how;
    const ls_recording_summary *summary = &recovered->summary;
    return how->digest &&
           how->digest != (summary->resumes ? summary->resumed_by
                                            : how->noted_digest(recovered->file->header));
}

static bool reach_last_tick(recovery *recovered, ls_error *error) {
    const ls_recording_summary *summary = &recovered->summary;
    ls_replayer *replayer = recovered->replayer;
    bool verifies = is_other_binary(recovered);
    const ls_keyframe *keyframe = ls_keyframe_before(
        summary, recovered->how->restart ? recovered->how->seen_tick : summary->tick);
    ls_replayer_result result = verifies || !keyframe
                                    ? ls_replayer_restart(replayer, error)
                                    : ls_replayer_seek(replayer, keyframe->tick, error);
    while (result == LS_REPLAYER_AGREES &&
           ls_world_tick(ls_replayer_world(replayer)) < summary->tick) {
        result = ls_replayer_step(replayer, error);
        if (result == LS_REPLAYER_AGREES)
            tell_step(recovered);
    }
    if (result == LS_REPLAYER_ENDED)
        return LS_FAIL(error, LS_ERROR_INVALID, "it holds no tick");
    if (result != LS_REPLAYER_DIVERGED || !verifies)
        return result == LS_REPLAYER_AGREES;
    if (error)
        error->status = LS_ERROR_VERSION;
    return LS_FAIL_WITHIN(error, "another build of the game made it, and must resume it; this one");
}

static bool simulate(recovery *recovered, const ls_game *game, ls_error *error) {
    const ls_resume_options *how = recovered->how;
    ls_recording_summary *summary = &recovered->summary;
    recovered->replayer = ls_replayer_create(recovered->file->reader, game, how->tuning, error);
    if (!recovered->replayer)
        return false;
    // A step that the room was refused must be refused here too, or it would be recorded as whole.
    if (how->max_entities)
        ls_replayer_limit(recovered->replayer, how->max_entities);
    const ls_inputs *inputs = NULL;
    if (!reach_last_tick(recovered, error) ||
        !ls_replayer_peek(recovered->replayer, &inputs, error))
        return false;
    if (summary->complete)
        summary->size = ls_replayer_event(recovered->replayer)->offset;
    summary->complete = false;
    summary->resumed_by = how->digest;
    if (!inputs)
        return true;
    // Their orders may have been acknowledged, so these inputs must apply.
    if (ls_world_step(ls_replayer_world(recovered->replayer), inputs, error)) {
        tell_step(recovered);
        return true;
    }
    if (error)
        error->status = LS_ERROR_GAME;
    return LS_FAIL_WITHIN(error, "the step to tick %" PRIu64 " fails", summary->tick + 1);
}

static bool recover(recovery *recovered, const char *path, const ls_game *game, ls_error *error) {
    recovered->file = ls_recording_file_open(path, error);
    return recovered->file && ((survey(recovered, error) && simulate(recovered, game, error)) ||
                               LS_FAIL_WITHIN(error, "%s", path));
}

bool ls_resume(const ls_recorder_options *options, const ls_game *game, const ls_schema *schema,
               const ls_resume_options *how, ls_resumed *resumed, ls_error *error) {
    *resumed = (ls_resumed){0};
    ls_file *file = ls_file_reopen(options->path, error);
    if (!file)
        return errno == EWOULDBLOCK &&
               LS_FAIL(error, LS_ERROR_REFUSED, "%s: another process is writing it", options->path);
    static const ls_resume_options plainly;
    recovery recovered = {.how = how ? how : &plainly};
    if (!recover(&recovered, options->path, game, error) ||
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
        ls_world_save_unchecked(world, &resumed->snapshot);
        sink->keyframe(sink->self, &resumed->snapshot);
    }
    ls_world_save(world, &resumed->snapshot);
    free_recovery(&recovered);
    return true;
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

bool ls_resume_wanted(const char *path, uint64_t deadline_ns) {
    if (path[without_suffix(path, SET_ASIDE_SUFFIX)])
        return false;
    // One of another format, or with damage past its header, is wanted so that the cause is told.
    ls_error error;
    ls_recording_file *file = ls_recording_file_open(path, &error);
    if (!file)
        return error.status == LS_ERROR_VERSION;
    ls_recording_event first;
    bool over = ls_recording_has_index(file->reader) ||
                (ls_recording_next(file->reader, &first, NULL) && first.kind == LS_RECORDED_CUT);
    ls_recording_file_close(file);
    if (over)
        return false;
    for (;; ls_sleep_ns(LOCK_RETRY_NS)) {
        ls_file *lock = ls_file_reopen(path, NULL);
        bool held = !lock && errno == EWOULDBLOCK;
        ls_file_close(lock);
        if (!held || ls_now_ns() >= deadline_ns)
            return !held;
    }
}
