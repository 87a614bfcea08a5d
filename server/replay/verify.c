#include "replay/verify.h"

#include "base/memory.h"
#include "replay/trace.h"
#include <inttypes.h>

// A keyframe that disagrees may have come some ticks after its own, so that tick is made again.
static bool trace_state(ls_recording_reader *reader, ls_replayer *replayer,
                        const ls_divergence *divergence, ls_buffer *trace, ls_error *error) {
    if (divergence->keyframe.after_gap)
        return LS_FAIL(error, LS_ERROR_INVALID, "nothing leads to the keyframe after a gap");
    bool placed = ls_world_tick(ls_replayer_world(replayer)) == divergence->tick;
    if (!placed && divergence->tick == 0)
        placed = ls_replayer_restart(replayer, error) == LS_REPLAYER_AGREES;
    else if (!placed)
        placed = ls_replayer_seek(replayer, divergence->tick - 1, error) == LS_REPLAYER_AGREES &&
                 ls_replayer_step(replayer, error) == LS_REPLAYER_AGREES;
    ls_buffer recorded = {0};
    bool traced = placed && ls_recording_load(reader, &divergence->keyframe, &recorded, error) &&
                  ls_trace_state(ls_replayer_world(replayer), ls_buffer_bytes(&recorded),
                                 divergence->recorded_hash, trace, error);
    ls_buffer_free(&recorded);
    return traced;
}

// An undeclared write shows at the next keyframe. This moves `divergence` back to the first tick
// since the keyframe before at which it shows.
static bool find_write(ls_replayer *replayer, ls_divergence *divergence, ls_error *error) {
    ls_replayer_rehash(replayer);
    ls_replayer_result result = ls_replayer_seek(replayer, divergence->tick - 1, error);
    if (result == LS_REPLAYER_AGREES)
        result = ls_replayer_step(replayer, error);
    if (result == LS_REPLAYER_AGREES)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "the write did not happen again; `lockstep check` may find it");
    *divergence = *ls_replayer_divergence(replayer);
    return result == LS_REPLAYER_DIVERGED;
}

static bool is_in_a_step(const ls_divergence *divergence) {
    return divergence->tick > 0 && divergence->kind != LS_DIVERGED_KEYFRAME;
}

// Keeping each tick's state would slow every file that agrees, so the last agreed one is made again
// from a keyframe. A game that is not deterministic may diverge on that way too, and then the
// earlier tick is traced.
static bool trace_divergence(ls_recording_reader *reader, ls_replayer *replayer,
                             ls_divergence divergence, ls_buffer *trace, ls_error *error) {
    if (divergence.kind == LS_DIVERGED_REHASH && divergence.tick > 0 &&
        !find_write(replayer, &divergence, error))
        return false;
    ls_buffer first_result = {0};
    ls_replayer_result result = LS_REPLAYER_DIVERGED;
    while (result == LS_REPLAYER_DIVERGED && is_in_a_step(&divergence)) {
        first_result.size = 0;
        if (divergence.kind == LS_DIVERGED_STEP)
            ls_world_save_unchecked(ls_replayer_world(replayer), &first_result);
        uint64_t tick = divergence.tick;
        result = ls_replayer_seek(replayer, tick - 1, error);
        if (result == LS_REPLAYER_DIVERGED)
            divergence = *ls_replayer_divergence(replayer);
        if (result == LS_REPLAYER_DIVERGED && divergence.tick >= tick) {
            result = LS_REPLAYER_FAILED;
            ls_error_set(error, LS_ERROR_INVALID, "a keyframe holds another tick than it says");
        }
    }
    const ls_inputs *inputs = NULL;
    bool traced = false;
    if (result == LS_REPLAYER_AGREES && divergence.kind == LS_DIVERGED_REHASH)
        traced = ls_replayer_peek(replayer, &inputs, error) &&
                 ls_trace_undeclared_write(ls_replayer_world(replayer), inputs,
                                           divergence.recorded_hash, trace, error);
    else if (result == LS_REPLAYER_AGREES)
        traced = ls_replayer_peek(replayer, &inputs, error) &&
                 ls_trace_step(ls_replayer_world(replayer), inputs, divergence.recorded_hash,
                               ls_buffer_bytes(&first_result), trace, error);
    else if (divergence.kind == LS_DIVERGED_START || divergence.kind == LS_DIVERGED_KEYFRAME)
        traced = trace_state(reader, replayer, &divergence, trace, error);
    else if (result == LS_REPLAYER_DIVERGED)
        ls_error_set(error, LS_ERROR_GAME, "no one step shows this; `lockstep check` may find it");
    ls_buffer_free(&first_result);
    return traced;
}

static void note_gap(ls_verdict *verdict, uint64_t after, uint64_t before) {
    if (verdict->gap_count < LS_MAX_LISTED_GAPS)
        verdict->gaps[verdict->gap_count] = (ls_gap){after, before};
    verdict->gap_count++;
}

static bool run_finish_hook(ls_world *world, ls_error *error) {
    ls_buffer result = {0};
    bool ran = ls_world_result_json(world, &result, error);
    ls_buffer_free(&result);
    return ran || LS_FAIL_WITHIN(error, "the finish hook fails");
}

static ls_outcome judge_end(ls_replayer *replayer, const ls_verify_options *options,
                            ls_verdict *verdict) {
    const ls_recording_event *end = ls_replayer_event(replayer);
    verdict->closed = end->kind == LS_RECORDED_END;
    if (!verdict->started) {
        ls_error_set(&verdict->error, LS_ERROR_INVALID,
                     "the recording is cut short before its first tick");
        return LS_UNUSABLE;
    }
    if (end->match_ticks > end->tick)
        note_gap(verdict, end->tick, end->match_ticks + 1);

    const ls_inputs *inputs = NULL;
    verdict->step_pending = ls_replayer_peek(replayer, &inputs, NULL) && inputs;
    if (!options->reproduce)
        return LS_VERIFIED;
    ls_world *world = ls_replayer_world(replayer);
    if (!inputs || ls_world_step(world, inputs, &verdict->error))
        return verdict->closed || run_finish_hook(world, &verdict->error) ? LS_VERIFIED
                                                                          : LS_UNUSABLE;
    verdict->divergence = (ls_divergence){.kind = LS_DIVERGED_FAILURE, .tick = end->tick + 1};
    ls_error_prefix(&verdict->error, "the unfinished step to tick %" PRIu64 " fails",
                    end->tick + 1);
    return LS_DIVERGED;
}

void ls_verify(ls_recording_reader *reader, const ls_game *game, const ls_verify_options *options,
               ls_verdict *verdict) {
    *verdict = (ls_verdict){.outcome = LS_UNUSABLE};
    ls_replayer *replayer = ls_replayer_create(reader, game, options->tuning, &verdict->error);
    if (!replayer)
        return;
    ls_replayer_audit(replayer);
    const ls_recording_event *event = ls_replayer_event(replayer);
    ls_system_totals *totals = options->now_ns ? ls_system_totals_create() : NULL;
    uint64_t steps = 0;
    ls_replayer_result result;
    while ((result = ls_replayer_step(replayer, &verdict->error)) == LS_REPLAYER_AGREES) {
        if (event->kind == LS_RECORDED_MARK && event->keyframe.after_gap)
            note_gap(verdict, event->keyframe.gap_begins, event->tick);
        if (totals && !verdict->started)
            ls_world_profile(
                ls_replayer_world(replayer),
                &(ls_profiler){sizeof(ls_profiler), totals, options->now_ns, ls_system_totals_add});
        steps += event->kind == LS_RECORDED_HASH;
        verdict->started = true;
        verdict->tick = event->tick;
        verdict->hash = event->hash;
        if (options->progress)
            options->progress(options->self, event->offset);
    }
    if (totals) {
        // The step that diverged was timed too.
        options->times->steps =
            steps + (result == LS_REPLAYER_DIVERGED && verdict->started &&
                     ls_replayer_divergence(replayer)->kind == LS_DIVERGED_STEP);
        options->times->count =
            ls_system_totals_means(totals, options->times->steps, options->times->means);
    }
    if (result == LS_REPLAYER_ENDED) {
        verdict->outcome = judge_end(replayer, options, verdict);
    } else if (result == LS_REPLAYER_DIVERGED) {
        verdict->outcome = LS_DIVERGED;
        verdict->divergence = *ls_replayer_divergence(replayer);
    }
    if (verdict->outcome == LS_DIVERGED) {
        if (options->diverged)
            options->diverged(options->self);
        if (options->trace && !trace_divergence(reader, replayer, verdict->divergence,
                                                options->trace, &verdict->untraced))
            options->trace->size = 0;
        ls_recording_summary summary;
        verdict->closed = ls_recording_survey(reader, true, &summary, NULL) && summary.complete;
        const ls_keyframe *last = ls_keyframe_before(&summary, UINT64_MAX);
        verdict->keyframe_follows = last && last->tick >= verdict->divergence.tick;
        ls_recording_summary_free(&summary);
    }
    ls_replayer_destroy(replayer);
    ls_free(totals);
}

void ls_play_to(ls_recording_reader *reader, const ls_game *game, const ls_verify_options *options,
                uint64_t tick, ls_verdict *verdict) {
    ls_replayer *replayer = ls_replayer_create(reader, game, options->tuning, NULL);
    if (replayer)
        ls_replayer_keep_no_checkpoints(replayer);
    ls_replay_move move = {.tick = tick};
    while (replayer && verdict->tick != move.tick &&
           ls_replayer_go_towards(replayer, &move, NULL)) {
        verdict->started = true;
        verdict->tick = ls_world_tick(ls_replayer_world(replayer));
        options->progress(options->self, ls_replayer_event(replayer)->offset);
    }
    ls_replayer_destroy(replayer);
    verdict->outcome = LS_VERIFIED;
}
