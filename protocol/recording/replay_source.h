// What a room needs to show a recording. server/replay/replayer.c implements it.
#ifndef LS_RECORDING_REPLAY_SOURCE_H
#define LS_RECORDING_REPLAY_SOURCE_H

#include "base/buffer.h"
#include <lockstep/world.h>

typedef struct ls_replay_move {
    // Where to go. For a tick that was lost in a gap, the source puts the far side of the gap here.
    uint64_t tick;
    // The source sets the rest, for the tick that the world has reached.
    uint64_t recorded_hash;
    bool verified;           // It was simulated, and not only loaded, to the recorded hash.
    const ls_inputs *inputs; // Those of the step to it, until the next move. NULL without a step.
    bool waits;              // The world has not moved, since the source cannot take its step yet.
} ls_replay_move;

typedef struct ls_replay_source {
    void *self;
    uint64_t first_tick, last_tick;
    // Takes one step or loads one snapshot, so that the caller can spread a long seek over time.
    // Call it until the world is at `move->tick`. The source owns the world, which is the same one
    // each time. NULL if the recording is damaged on the way, or a step fails.
    ls_world *(*go_towards)(void *self, ls_replay_move *move, ls_error *error);

    // The rest may be NULL or empty.
    // Makes a `self` with a world of its own, for one viewer's timeline, and frees it.
    void *(*open)(void *self, ls_error *error);
    void (*close)(void *opened);
    uint32_t max_opened;
    // The JSON of the messages `outline` and `verdict`. The verdict lasts until the next call.
    ls_bytes outline;
    ls_bytes (*verdict)(void *self);
} ls_replay_source;

#endif
