// The interface through which a running match is recorded, to a file or, in a simulation, memory.
//
//     if (sink->reached(sink->self, 0, hash))            once, for the state that it starts from
//         save a snapshot, and sink->keyframe(...)
//     for each tick:
//         sink->inputs(sink->self, inputs)               then acknowledge orders, and step
//         if (sink->reached(sink->self, tick, hash))     then show the tick to clients
//             save a snapshot, and sink->keyframe(...)
//
// Once `inputs` or `reached` returns, its bytes outlive the process, unless the sink is failing.
// A failure never stops the match: the sink asks for a keyframe when it can write again.
#ifndef LS_RECORDING_SINK_H
#define LS_RECORDING_SINK_H

#include "recording/accounts.h"
#include <lockstep/inputs.h>

typedef struct ls_recording_sink {
    void *self;
    // The next tick's inputs, which its step must accept. An empty list is reported too.
    void (*inputs)(void *self, const ls_inputs *inputs);
    // True asks for `keyframe` before any other call. That is also the time to compare `hash` with
    // one computed from scratch, which exposes an undeclared write.
    bool (*reached)(void *self, uint64_t tick, uint64_t hash);
    // A snapshot, which needs no checksum, since records have their own. The sink takes the
    // buffer's memory, and leaves it all zeros.
    void (*keyframe)(void *self, ls_buffer *snapshot);
    // Whether ticks are now being lost.
    bool (*failing)(void *self);
    // An operator has paused the match, or continued it. May be NULL.
    void (*paused)(void *self, bool paused);
    // A seat's account or a bar has changed, or is repeated after a keyframe. May be NULL.
    void (*account)(void *self, const ls_account_entry *entry);
    // Once a keyframe is asked for, gives an empty buffer to save it in. May be NULL.
    ls_buffer (*spare_buffer)(void *self);
} ls_recording_sink;

#endif
