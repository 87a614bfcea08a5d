// A child process that takes a recording's steps before a viewer's timeline does, so that a step
// which crashes ends the child and not the server. It plays from one keyframe to the next, as a
// timeline does, and so goes on past a divergence.
#ifndef LS_REPLAY_SCOUT_H
#define LS_REPLAY_SCOUT_H

#include "replay/verifier.h"

// Starts as zeros.
typedef struct ls_scout {
    ls_verifiers *verifiers;
    uint64_t last_tick;     // That the child is to reach.
    ls_file_verdict *ended; // NULL while the child runs.
} ls_scout;

typedef enum ls_scouted { LS_STEP_SAFE, LS_STEP_UNTRIED, LS_STEP_FATAL } ls_scouted;

// Says how the step to `tick` went, after waiting a few milliseconds at most. It starts a child if
// need be, and where none can run every step counts as safe. A fatal step fills the error.
ls_scouted ls_scout_try(ls_scout *scout, const char *path, const ls_verify_flags *flags,
                        const ls_recording_summary *summary, uint64_t tick, ls_error *error);
void ls_scout_stop(ls_scout *scout);

#endif
