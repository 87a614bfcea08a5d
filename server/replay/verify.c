#include "replay/verify.h"

#include <inttypes.h>

static void note_gap(ls_verdict *verdict, uint64_t after, uint64_t before) {
    if (verdict->gap_count < LS_MAX_LISTED_GAPS)
        verdict->gaps[verdict->gap_count] = (ls_gap){after, before};
    verdict->gap_count++;
}

static ls_outcome judge_end(ls_playback *playback, const ls_verify_options *options,
                            ls_verdict *verdict) {
    const ls_recording_event *end = ls_playback_event(playback);
    verdict->closed = end->kind == LS_RECORDED_END;
    if (!verdict->started) {
        ls_error_set(&verdict->error, LS_ERROR_INVALID,
                     "the recording is cut short before its first tick");
        return LS_UNUSABLE;
    }
    if (end->match_ticks > end->tick)
        note_gap(verdict, end->tick, end->match_ticks + 1);

    const ls_inputs *inputs = NULL;
    verdict->step_pending = ls_playback_peek(playback, &inputs, NULL) && inputs;
    if (!options->reproduce || !inputs ||
        ls_world_step(ls_playback_world(playback), inputs, &verdict->error))
        return LS_VERIFIED;
    verdict->divergence = (ls_divergence){.kind = LS_DIVERGED_FAILURE, .tick = end->tick + 1};
    ls_error_prefix(&verdict->error, "the unfinished step to tick %" PRIu64 " fails",
                    end->tick + 1);
    return LS_DIVERGED;
}

void ls_verify(ls_recording_reader *reader, const ls_game *game, const ls_verify_options *options,
               ls_verdict *verdict) {
    *verdict = (ls_verdict){.outcome = LS_UNUSABLE};
    ls_playback *playback = ls_playback_create(reader, game, options->tuning, &verdict->error);
    if (!playback)
        return;
    ls_playback_audit(playback);
    const ls_recording_event *event = ls_playback_event(playback);
    ls_playback_result result;
    while ((result = ls_playback_step(playback, &verdict->error)) == LS_PLAYBACK_AGREES) {
        if (event->kind == LS_RECORDED_MARK && event->keyframe.after_gap)
            note_gap(verdict, event->keyframe.gap_begins, event->tick);
        verdict->started = true;
        verdict->tick = event->tick;
        verdict->hash = event->hash;
        if (options->progress)
            options->progress(options->self, event->offset);
    }
    if (result == LS_PLAYBACK_ENDED) {
        verdict->outcome = judge_end(playback, options, verdict);
    } else if (result == LS_PLAYBACK_DIVERGED) {
        verdict->outcome = LS_DIVERGED;
        verdict->divergence = *ls_playback_divergence(playback);
        ls_recording_summary summary;
        verdict->closed = ls_recording_survey(reader, true, &summary, NULL) && summary.complete;
        ls_recording_summary_free(&summary);
    }
    ls_playback_destroy(playback);
}
