// Plays two matches side by side from their start, and finds where they first differ.
#ifndef LS_REPLAY_MATCH_DIFF_H
#define LS_REPLAY_MATCH_DIFF_H

#include "desync/stage_label.h"
#include "replay/match_file.h"

// A recording with the build that is to play it. The two sides have the same types.
typedef struct ls_diff_side {
    ls_match_file match;
    ls_found_game found;
} ls_diff_side;

typedef enum ls_diff_subject {
    LS_DIFF_RECORDINGS, // Each side's build must reproduce its recording.
    LS_DIFF_BUILDS,     // Both sides have one recording, which only gives the start and inputs.
    LS_DIFF_RECORDED    // Side 0 is the recorded state, and side 1 plays the recording's inputs.
} ls_diff_subject;

typedef enum ls_diff_kind {
    LS_DIFF_NONE,
    LS_DIFF_STATE,
    LS_DIFF_KEYFRAME, // No build here gives one side's state, so only its keyframes show it.
    LS_DIFF_FAILURE,  // One side's step fails.
    LS_DIFF_LENGTH    // One side ends, and the other goes on.
} ls_diff_kind;

typedef struct ls_match_diff {
    ls_diff_kind kind;
    uint64_t first_tick;
    uint64_t tick; // The first that differs, or else the last that was compared.
    int side;      // The one that has only keyframes, fails or ends.
    ls_stage_label stage;
    ls_difference difference; // `here` is side 0.
    uint64_t keyframe_tick;   // At which the difference was read, if there is a keyframe.
    const char *given;        // What the two were given differently in that tick, or NULL.
    bool stops_at_gap;
    ls_error failure;
} ls_match_diff;

bool ls_diff_matches(ls_diff_side sides[2], ls_diff_subject subject, const ls_tuning *tuning,
                     ls_match_diff *diff, ls_error *error);

#endif
