#include "base/memory.h"
#include "recording/record.h"
#include <inttypes.h>

void ls_recording_summary_add(ls_recording_summary *summary, const ls_keyframe *keyframe) {
    if (summary->keyframe_count == LS_MAX_INDEXED_KEYFRAMES)
        return;
    LS_RESERVE(summary->keyframes, summary->keyframe_capacity, summary->keyframe_count + 1);
    summary->keyframes[summary->keyframe_count++] = *keyframe;
}

void ls_recording_summary_free(ls_recording_summary *summary) {
    ls_free(summary->keyframes);
    ls_free(summary->result);
    *summary = (ls_recording_summary){0};
}

const ls_keyframe *ls_keyframe_before(const ls_recording_summary *summary, uint64_t tick) {
    uint32_t low = 0, high = summary->keyframe_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (summary->keyframes[middle].tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &summary->keyframes[low - 1] : NULL;
}

const ls_keyframe *ls_keyframe_after_gap(const ls_recording_summary *summary, uint64_t tick) {
    const ls_keyframe *before = ls_keyframe_before(summary, tick);
    uint32_t next = before ? (uint32_t)(before - summary->keyframes) + 1 : 0;
    const ls_keyframe *after = next < summary->keyframe_count ? &summary->keyframes[next] : NULL;
    return after && after->after_gap && tick > after->gap_begins ? after : NULL;
}

uint64_t ls_recording_first_tick(const ls_recording_summary *summary) {
    const ls_keyframe *first = summary->keyframes;
    return summary->keyframe_count && first->after_gap && !first->gap_begins ? first->tick : 0;
}

bool ls_recording_holds(const ls_recording_summary *summary, uint64_t tick, ls_error *error) {
    if (!summary->started)
        return LS_FAIL(error, LS_ERROR_INVALID, "the recording is cut short before its first tick");
    if (tick > summary->tick)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "there is no tick %" PRIu64 ": the last one is %" PRIu64, tick,
                       summary->tick);
    const ls_keyframe *after = ls_keyframe_after_gap(summary, tick);
    return !after ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "tick %" PRIu64 " was lost in the gap between ticks %" PRIu64 " and %" PRIu64,
                   tick, after->gap_begins, after->tick);
}
