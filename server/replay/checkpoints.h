// Snapshots that a viewer's replayer keeps in memory, a little behind its tick, so that a step back
// does not simulate everything since the last keyframe again.
#ifndef LS_REPLAY_CHECKPOINTS_H
#define LS_REPLAY_CHECKPOINTS_H

#include <lockstep/world.h>

#define LS_CHECKPOINT_LEVELS 3

typedef struct ls_checkpoint {
    uint64_t tick; // 0 if there is none.
    ls_buffer snapshot;
} ls_checkpoint;

// Start from all zeros.
typedef struct ls_checkpoints {
    ls_checkpoint levels[LS_CHECKPOINT_LEVELS];
    bool given_up;
} ls_checkpoints;

void ls_checkpoints_free(ls_checkpoints *checkpoints);
// Forgets them all, and takes no more.
void ls_checkpoints_give_up(ls_checkpoints *checkpoints);

// Saves the world, if its tick is worth keeping on the way to the later `goal_tick`. Fewer are kept
// during play than while `seeking`.
void ls_checkpoints_offer(ls_checkpoints *checkpoints, ls_world *world, uint64_t goal_tick,
                          bool seeking);
// The latest that lies strictly between the two ticks, or NULL.
const ls_checkpoint *ls_checkpoint_between(const ls_checkpoints *checkpoints, uint64_t after_tick,
                                           uint64_t before_tick);

#endif
