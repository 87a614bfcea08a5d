#include "replay/served_recording.h"

#include "base/memory.h"
#include "os/thread.h"
#include "replay/explain.h"
#include "replay/outline.h"
#include "replay/scout.h"
#include "schema/json.h"
#include <inttypes.h>

// The `self` of the replay source, and of each copy that it opens.
typedef struct cursor {
    ls_served_recording *served;
    ls_recording_reader *reader;
    ls_replayer *replayer;
    ls_scout scout;
} cursor;

struct ls_served_recording {
    ls_opened_recording *opened;
    cursor shared;
    ls_buffer outline, verdict_json;

    ls_verify_flags verify_flags;
    ls_verifiers *verifiers;
    ls_file_verdict *checked; // NULL while the verifier runs.
    // The earliest that the verifier or a viewer has met. They differ if the game has a race.
    ls_divergence divergence;
    ls_error why; // LS_OK while there is none.
};

static void note_divergence(ls_served_recording *served, const ls_divergence *divergence,
                            const ls_error *why) {
    if (served->why.status != LS_OK && served->divergence.tick <= divergence->tick)
        return;
    served->divergence = *divergence;
    served->why = *why;
}

// ---- The source.

// How many ticks, from 0 on, the verifier has found to agree.
static uint64_t agreed_ticks(const ls_served_recording *served) {
    const ls_verdict *found = served->checked ? &served->checked->verdict : NULL;
    return found ? found->tick + found->started : atomic_load(&served->verifiers->each[0].ticks);
}

// The timelines run in the server's process, so they take only steps that a child has survived.
static ls_scouted try_next_step(cursor *at, const ls_replay_move *move, ls_error *error) {
    const ls_served_recording *served = at->served;
    uint64_t tick = ls_replayer_next_step(at->replayer, move);
    if (!tick)
        return LS_STEP_SAFE;
    if (tick >= agreed_ticks(served))
        return ls_scout_try(&at->scout, ls_file_path(served->opened->file->file),
                            &served->verify_flags, &served->opened->summary, tick, error);
    if (at->scout.last_tick < agreed_ticks(served))
        ls_scout_stop(&at->scout);
    return LS_STEP_SAFE;
}

static ls_world *go_towards(void *self, ls_replay_move *move, ls_error *error) {
    cursor *at = self;
    ls_error cause = {0};
    ls_scouted step = try_next_step(at, move, error);
    move->waits = step == LS_STEP_UNTRIED;
    if (step != LS_STEP_SAFE)
        return move->waits ? ls_replayer_world(at->replayer) : NULL;
    ls_divergence earlier = *ls_replayer_divergence(at->replayer);
    ls_world *world = ls_replayer_go_towards(at->replayer, move, &cause);
    const ls_divergence *latest = ls_replayer_divergence(at->replayer);
    if (cause.status == LS_ERROR_GAME &&
        (latest->tick != earlier.tick || latest->hash != earlier.hash))
        note_divergence(at->served, latest, &cause);
    if (!world && error)
        *error = cause;
    return world;
}

static void close_cursor(void *self) {
    cursor *at = self;
    ls_scout_stop(&at->scout);
    ls_replayer_destroy(at->replayer);
    ls_recording_close(at->reader);
    ls_free(at);
}

static void *open_cursor(void *self, ls_error *error) {
    cursor *at = LS_NEW(cursor);
    at->served = ((cursor *)self)->served;
    const ls_opened_recording *opened = at->served->opened;
    ls_recording_source source = ls_recording_file_source(opened->file);
    at->reader = ls_recording_open(&source, error);
    if (at->reader)
        at->replayer = ls_replayer_create(at->reader, opened->found.game, &opened->tuning, error);
    if (at->replayer)
        return at;
    close_cursor(at);
    return NULL;
}

static void write_divergence(ls_buffer *out, const ls_divergence *divergence, const ls_error *why) {
    ls_write_format(out, ",\"divergence\":{\"tick\":%" PRIu64, divergence->tick);
    if (divergence->kind != LS_DIVERGED_FAILURE)
        ls_write_format(out, ",\"hash\":\"%016" PRIx64 "\",\"recorded_hash\":\"%016" PRIx64 "\"",
                        divergence->hash, divergence->recorded_hash);
    ls_json_write_text_key(out, "message", why->message);
    ls_write_text(out, "}");
}

static void write_times(ls_buffer *out, const ls_verified_times *times) {
    ls_write_format(out, ",\"timed_ticks\":%" PRIu64 ",\"systems\":[", times->steps);
    for (uint32_t i = 0; i < times->count; i++) {
        ls_write_text(out, i ? ",{\"name\":" : "{\"name\":");
        ls_json_write_string(out, times->means[i].name);
        ls_write_format(out, ",\"ns\":%" PRIu64 "}", times->means[i].ns);
    }
    ls_write_text(out, "]");
}

static ls_bytes verdict(void *self) {
    ls_served_recording *served = ((cursor *)self)->served;
    ls_verifier *verifier = &served->verifiers->each[0];
    if (!served->checked) {
        served->checked = ls_verifier_collect(verifier, &served->verify_flags);
        const ls_verdict *found = served->checked ? &served->checked->verdict : NULL;
        if (found && found->outcome == LS_DIVERGED)
            note_divergence(served, &found->divergence, &found->error);
        if (found)
            ls_process_stop(&verifier->process);
    }
    const ls_verdict *found = served->checked ? &served->checked->verdict : NULL;
    ls_buffer *out = &served->verdict_json;
    out->size = 0;
    ls_write_format(out, "{\"finished\":%s,\"agreed_ticks\":%" PRIu64, ls_json_bool(found),
                    agreed_ticks(served));
    if (served->why.status != LS_OK)
        write_divergence(out, &served->divergence, &served->why);
    if (found && found->outcome == LS_UNUSABLE)
        ls_json_write_text_key(out, "error", found->error.message);
    if (found)
        write_times(out, &served->verifiers->times);
    ls_write_text(out, "}");
    return ls_buffer_bytes(out);
}

ls_replay_source ls_served_recording_source(ls_served_recording *served, uint32_t max_timelines) {
    return (ls_replay_source){.self = &served->shared,
                              .first_tick = ls_recording_first_tick(&served->opened->summary),
                              .last_tick = served->opened->summary.tick,
                              .go_towards = go_towards,
                              .open = open_cursor,
                              .close = close_cursor,
                              .max_opened = max_timelines,
                              .outline = ls_buffer_bytes(&served->outline),
                              .verdict = verdict};
}

// ---- The trace.

static bool check_trace(const ls_opened_recording *opened, const ls_trace *trace, ls_error *error) {
    if (!ls_replayer_accepts(trace->schema, opened->found.schema, error) ||
        !ls_recording_holds(&opened->summary, trace->tick, error))
        return LS_FAIL_WITHIN(error, "it is not a trace of this recording");
    ls_recording_reader *reader = opened->file->reader;
    ls_recording_seek(reader, ls_keyframe_before(&opened->summary, trace->tick));
    ls_recording_event event;
    do {
        if (!ls_recording_next(reader, &event, error))
            return ls_opened_recording_blame(opened, error);
    } while (event.kind < LS_RECORDED_END &&
             (event.kind == LS_RECORDED_INPUTS || event.tick < trace->tick));
    return event.hash == trace->recorded_hash ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "it is not a trace of this recording: its recording has the hash %016" PRIx64
                   " at tick %" PRIu64 ", and this one has %016" PRIx64,
                   trace->recorded_hash, trace->tick, event.hash);
}

static bool write_explanation(const ls_opened_recording *opened, const char *path, ls_buffer *out,
                              ls_error *error) {
    ls_trace trace;
    ls_explanation explanation;
    bool done = ls_trace_load(path, &trace, error) &&
                ((check_trace(opened, &trace, error) &&
                  ls_explain(&trace, opened->found.game, &opened->tuning, &explanation, error)) ||
                 LS_FAIL_WITHIN(error, "%s", path));
    if (done) {
        ls_write_text(out, "\"explanation\":");
        ls_explanation_write_json(out, &trace, &explanation);
        ls_write_text(out, ",");
    }
    ls_trace_free(&trace);
    return done;
}

// ---- Starting and stopping.

ls_served_recording *ls_served_recording_create(ls_opened_recording *opened,
                                                const ls_game_flags *flags, const char *trace_path,
                                                ls_error *error) {
    ls_served_recording *served = LS_NEW(ls_served_recording);
    served->opened = opened;
    served->shared =
        (cursor){.served = served, .reader = opened->file->reader, .replayer = opened->replayer};
    ls_write_text(&served->outline, "{");
    if (!trace_path || write_explanation(opened, trace_path, &served->outline, error))
        served->verifiers = ls_verifiers_create(error);
    if (!served->verifiers) {
        ls_served_recording_destroy(served);
        return NULL;
    }
    served->verify_flags = (ls_verify_flags){.shared = *flags, .for_viewer = true};
    // The other cores are for the viewers.
    served->verify_flags.shared.workers = ls_max_u64(
        ls_min_u64(flags->workers ? flags->workers : ls_core_count(), LS_MAX_WORKERS) / 2, 1);
    served->verifiers->each[0].path = ls_file_path(opened->file->file);
    ls_verifier_start(served->verifiers, &served->verifiers->each[0], &served->verify_flags, false);
    ls_outline_write_marks(opened->file->reader, &opened->summary, &opened->damage,
                           &served->outline);
    ls_write_text(&served->outline, "}");
    return served;
}

void ls_served_recording_destroy(ls_served_recording *served) {
    if (!served)
        return;
    ls_scout_stop(&served->shared.scout);
    if (served->verifiers)
        ls_verifiers_destroy(served->verifiers);
    ls_free(served->checked);
    ls_buffer_free(&served->outline);
    ls_buffer_free(&served->verdict_json);
    ls_free(served);
}
