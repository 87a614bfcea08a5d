// Simulates a whole recording again, and compares every tick and every keyframe.
#ifndef LS_REPLAY_VERIFY_H
#define LS_REPLAY_VERIFY_H

#include "base/system_times.h"
#include "replay/replayer.h"

#define LS_MAX_LISTED_GAPS 16

// Each system's mean over the steps that were run.
typedef struct ls_verified_times {
    uint64_t steps;
    uint32_t count;
    ls_system_time means[LS_MAX_SYSTEM_TIMES];
} ls_verified_times;

typedef struct ls_verify_options {
    const ls_tuning *tuning; // Or NULL.
    // Also runs a last step whose inputs were written and whose hash was not. If the game crashed
    // there, it will crash again, and take this process with it.
    bool reproduce;
    // Called after each tick, with how far the file has been read. May be NULL.
    void (*progress)(void *self, uint64_t offset);
    void *self;
    ls_buffer *trace; // Receives the trace of a divergence. May be NULL.
    // Called once the verdict holds a divergence, before it is traced. May be NULL.
    void (*diverged)(void *self);
    // With a clock, the systems are timed.
    uint64_t (*now_ns)(void);
    ls_verified_times *times;
} ls_verify_options;

// The ticks between these two were lost. A match that ended in a gap has `before` past its end.
typedef struct ls_gap {
    uint64_t after, before;
} ls_gap;

typedef enum ls_outcome { LS_VERIFIED, LS_DIVERGED, LS_UNUSABLE } ls_outcome;

typedef struct ls_verdict {
    ls_outcome outcome;
    bool started;        // Whether any tick agreed.
    uint64_t tick, hash; // Of the last that did.
    bool closed;         // The file has its index.
    bool step_pending;
    uint64_t gap_count;
    ls_gap gaps[LS_MAX_LISTED_GAPS]; // The first ones.
    ls_divergence divergence;
    bool keyframe_follows; // At or after the divergence.
    ls_error error;        // Unless it verified.
    ls_error untraced;     // Why a divergence left the trace empty.
} ls_verdict;

// The verdict is kept up to date, so it still tells how far this got if the process dies.
void ls_verify(ls_recording_reader *reader, const ls_game *game, const ls_verify_options *options,
               ls_verdict *verdict);

// Simulates the way to `tick` as a viewer's timeline does, and judges nothing: the outcome is
// LS_VERIFIED if this returns. The verdict's `tick` is kept up to date in the same way.
void ls_play_to(ls_recording_reader *reader, const ls_game *game, const ls_verify_options *options,
                uint64_t tick, ls_verdict *verdict);

// Whether the recording holds the whole match.
static inline bool ls_verdict_complete(const ls_verdict *verdict) {
    return verdict->closed && !verdict->gap_count;
}

#endif
