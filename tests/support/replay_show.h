// A viewer's whole seek, in one call.
#ifndef LS_TEST_REPLAY_SHOW_H
#define LS_TEST_REPLAY_SHOW_H

#include "replay/replayer.h"

static inline ls_world *replay_show(ls_replayer *replayer, uint64_t tick, bool *verified,
                                    ls_error *error) {
    ls_replay_move move = {.tick = tick};
    ls_world *world;
    do
        world = ls_replayer_go_towards(replayer, &move, error);
    while (world && ls_world_tick(world) != move.tick);
    *verified = world && move.verified;
    return world;
}

#endif
