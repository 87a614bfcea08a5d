// Runs a traced tick here, and compares each stage with what the tracing machine got.
#ifndef LS_REPLAY_EXPLAIN_H
#define LS_REPLAY_EXPLAIN_H

#include "replay/trace.h"
#include "snapshot/diff.h"

// What `here` was compared with when the difference was found.
typedef enum ls_counterpart {
    LS_THERE_TRACED,       // The traced run, or the tracing machine's state.
    LS_THERE_FIRST_RESULT, // What that machine got before it ran the tick again for the trace.
    LS_THERE_RECORDED,     // A snapshot in the recording.
    LS_THERE_BEFORE        // The state here, before a stage that wrote what it does not declare.
} ls_counterpart;

typedef struct ls_explanation {
    bool differs; // In the state, or in that the step failed on one side only.
    ls_counterpart counterpart;
    ls_stage_label stage;
    ls_difference difference;
    uint64_t hash;     // Of the tick here, unless it failed.
    char failure[512]; // Why the step failed here, or empty.
    char build[LS_BUILD_TEXT_BYTES];
    // The first change to the module's static memory here. The name is empty without a symbol.
    bool writes_static;
    ls_stage_label static_stage;
    char static_variable[128];
    const char *meaning; // Which side is at fault, and what to do next.
} ls_explanation;

// `tuning` may be NULL. False if the trace is damaged, or is not of this game.
bool ls_explain(const ls_trace *trace, const ls_game *game, const ls_tuning *tuning,
                ls_explanation *explanation, ls_error *error);
// Appends the object that `lockstep explain --json` prints.
void ls_explanation_write_json(ls_buffer *out, const ls_trace *trace, const ls_explanation *found);

#endif
