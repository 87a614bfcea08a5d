// The levels hold the last multiple of 4, of 16 and of 64 before the goal. When a viewer steps back
// past one, the way from the next coarser checkpoint fills that level again. So a run of steps back
// costs a few steps each, however far apart the keyframes are.
#include "replay/checkpoints.h"

static const uint32_t spacings[LS_CHECKPOINT_LEVELS] = {64, 16, 4};

void ls_checkpoints_free(ls_checkpoints *checkpoints) {
    for (uint32_t level = 0; level < LS_CHECKPOINT_LEVELS; level++) {
        ls_buffer_free(&checkpoints->levels[level].snapshot);
        checkpoints->levels[level].tick = 0;
    }
}

void ls_checkpoints_give_up(ls_checkpoints *checkpoints) {
    ls_checkpoints_free(checkpoints);
    checkpoints->given_up = true;
}

void ls_checkpoints_offer(ls_checkpoints *checkpoints, ls_world *world, uint64_t goal_tick,
                          bool seeking) {
    uint64_t tick = ls_world_tick(world);
    uint32_t level_count = checkpoints->given_up ? 0 : LS_CHECKPOINT_LEVELS - (seeking ? 0 : 1);
    for (uint32_t level = 0; level < level_count; level++) {
        ls_checkpoint *checkpoint = &checkpoints->levels[level];
        if (tick % spacings[level] || goal_tick - tick > spacings[level])
            continue;
        if (checkpoint->tick != tick) {
            checkpoint->tick = tick;
            checkpoint->snapshot.size = 0;
            ls_world_save_unchecked(world, &checkpoint->snapshot);
        }
        return;
    }
}

const ls_checkpoint *ls_checkpoint_between(const ls_checkpoints *checkpoints, uint64_t after_tick,
                                           uint64_t before_tick) {
    const ls_checkpoint *latest = NULL;
    for (uint32_t level = 0; level < LS_CHECKPOINT_LEVELS; level++) {
        const ls_checkpoint *checkpoint = &checkpoints->levels[level];
        if (checkpoint->tick > (latest ? latest->tick : after_tick) &&
            checkpoint->tick < before_tick)
            latest = checkpoint;
    }
    return latest;
}
