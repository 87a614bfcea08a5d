#include "replay/scout.h"

#include "base/memory.h"

enum { PATIENCE_MS = 10 };

// The last tick that is simulated from the same keyframe as `tick`.
static uint64_t last_tick_with(const ls_recording_summary *summary, uint64_t tick) {
    const ls_keyframe *from = ls_keyframe_before(summary, tick - 1);
    uint32_t next = from ? (uint32_t)(from - summary->keyframes) + 1 : 0;
    if (next == summary->keyframe_count)
        return summary->tick;
    const ls_keyframe *keyframe = &summary->keyframes[next];
    return keyframe->after_gap ? keyframe->gap_begins : keyframe->tick;
}

void ls_scout_stop(ls_scout *scout) {
    if (scout->verifiers)
        ls_verifiers_destroy(scout->verifiers);
    ls_free(scout->ended);
    *scout = (ls_scout){0};
}

static ls_scouted judge(const ls_verdict *verdict, uint64_t tick, ls_error *error) {
    if (verdict->outcome == LS_VERIFIED || !verdict->started || tick <= verdict->tick)
        return LS_STEP_SAFE;
    if (error)
        *error = verdict->error;
    return LS_STEP_FATAL;
}

ls_scouted ls_scout_try(ls_scout *scout, const char *path, const ls_verify_flags *flags,
                        const ls_recording_summary *summary, uint64_t tick, ls_error *error) {
    ls_verify_flags own = *flags;
    own.scout_to_tick = last_tick_with(summary, tick);
    if (own.scout_to_tick != scout->last_tick) {
        ls_scout_stop(scout);
        scout->last_tick = own.scout_to_tick;
        scout->verifiers = ls_verifiers_create(NULL);
        if (scout->verifiers) {
            scout->verifiers->each[0].path = path;
            ls_verifier_start(scout->verifiers, &scout->verifiers->each[0], &own, false);
        }
    }
    if (!scout->verifiers)
        return LS_STEP_SAFE;
    ls_verifier *child = &scout->verifiers->each[0];
    for (int waited_ms = 0; !scout->ended; waited_ms++) {
        if (tick < atomic_load(&child->ticks))
            return LS_STEP_SAFE;
        if (waited_ms == PATIENCE_MS)
            return LS_STEP_UNTRIED;
        ls_verifiers_wait(scout->verifiers, 1);
        scout->ended = ls_verifier_collect(child, flags);
    }
    ls_process_stop(&child->process);
    return judge(&scout->ended->verdict, tick, error);
}
