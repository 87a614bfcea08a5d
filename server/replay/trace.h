// A trace: one tick that came out wrong, with the state after each of its stages, in a file that
// another machine can compare itself with. docs/recording-format.md has the format.
#ifndef LS_REPLAY_TRACE_H
#define LS_REPLAY_TRACE_H

#include "desync/stage_label.h"

#define LS_TRACE_EXTENSION ".lstrace"
#define LS_MAX_TRACE_BYTES (SIZE_MAX > UINT32_MAX ? (size_t)UINT32_MAX : (size_t)1 << 30)
#define LS_BUILD_TEXT_BYTES 1024

// Steps `world`, which is at the last agreed tick, and appends the trace of that step, whether or
// not it fails. `first_result` is a snapshot of the state that first disagreed, or empty. It keeps
// a fault that does not happen twice.
bool ls_trace_step(ls_world *world, const ls_inputs *inputs, uint64_t recorded_hash,
                   ls_bytes first_result, ls_buffer *out, ls_error *error);

// The same for a step that gives the recorded hash only because it writes what it does not declare.
bool ls_trace_undeclared_write(ls_world *world, const ls_inputs *inputs, uint64_t recorded_hash,
                               ls_buffer *out, ls_error *error);

// Appends the trace of a state that is not the recording's snapshot of the same tick: the start
// state, or a keyframe.
bool ls_trace_state(ls_world *world, ls_bytes recorded_snapshot, uint64_t recorded_hash,
                    ls_buffer *out, ls_error *error);

// ---- Reading.

typedef enum ls_trace_kind { LS_TRACE_STEP = 1, LS_TRACE_STATE, LS_TRACE_WRITE } ls_trace_kind;

typedef struct ls_trace_stage {
    ls_stage_label label;
    ls_bytes patch; // From the state before it. Empty if it changed nothing.
} ls_trace_stage;

// It points into the bytes that it was read from.
typedef struct ls_trace {
    ls_trace_kind kind;
    ls_schema *schema;
    char build[LS_BUILD_TEXT_BYTES]; // The compiler, flags and CPU that wrote it.
    char failure[512];               // Why the step failed there, or empty.
    uint64_t tick, recorded_hash;
    uint64_t hash;   // The state's, or what the traced step gave.
    ls_bytes data;   // A patch from nothing to the match's data. Empty if the game has none.
    ls_bytes inputs; // Encoded.
    ls_bytes state;  // A patch from nothing: before the step, or the state that disagreed.
    uint32_t stage_count;
    ls_trace_stage *stages;
    ls_bytes other; // A patch from the last state: the first result or the recording's snapshot.
    ls_buffer file; // Those bytes, after ls_trace_load.
} ls_trace;

// Free the trace whatever these return. The second one's error names the file.
bool ls_trace_read(ls_bytes bytes, ls_trace *trace, ls_error *error);
bool ls_trace_load(const char *path, ls_trace *trace, ls_error *error);
void ls_trace_free(ls_trace *trace);
// Replaces the snapshot in `state` by the one that the patch makes of it.
bool ls_trace_apply(ls_bytes patch, ls_buffer *state, ls_error *error);

// This program's version, compiler, flags and CPU, the vector path that the world, if any,
// uses, and the compiler and flags of the game if it is a module.
void ls_describe_build(const ls_game *game, const ls_world *world, char *text, size_t size);

#endif
