// Ticks that a trial plays and then throws away, which must leave no trace in the match.
#include "base/memory.h"
#include "check/internal.h"
#include "replay/bots.h"

enum { MOST_TICKS_AHEAD = 3, OTHER_MATCH_TICKS = 100 };

// A predicting client does the same: it runs ahead on wrong guesses, and goes back.
bool ls_check_roll_back(const ls_check_options *options, ls_world *world, ls_error *error) {
    const ls_schema *schema = ls_world_schema(world);
    uint64_t tick = ls_world_tick(world);
    ls_bots *guesses = ls_bots_create(schema, options->bots, ~options->seed);
    ls_inputs *inputs = ls_inputs_create(schema);
    ls_buffer snapshot = {0};
    ls_world_save_unchecked(world, &snapshot);
    for (uint64_t ahead = 1 + tick % MOST_TICKS_AHEAD; ahead; ahead--) {
        ls_inputs_clear(inputs);
        ls_bots_fill(guesses, world, inputs);
        // A guess may end the match or fail a tick, and a client goes back from both.
        if (!ls_world_step(world, inputs, NULL) || ls_world_ended(world))
            break;
    }
    bool restored = ls_world_restore(world, snapshot.data, snapshot.size, error);
    ls_buffer_free(&snapshot);
    ls_inputs_destroy(inputs);
    ls_bots_destroy(guesses);
    return restored;
}

// It may fail in its own way, which says nothing about the match that is checked.
void ls_check_play_other_match(const ls_check_options *options, ls_world_options world_options) {
    world_options.seed = ~options->seed;
    world_options.policy = LS_POLICY_DETERMINISTIC;
    ls_world *world = ls_world_create(options->game, &world_options, NULL);
    if (!world)
        return;
    ls_bots *bots = ls_bots_create(ls_world_schema(world), options->bots, world_options.seed);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    for (uint64_t left = ls_min_u64(options->ticks, OTHER_MATCH_TICKS); left; left--) {
        ls_inputs_clear(inputs);
        ls_bots_fill(bots, world, inputs);
        if (!ls_world_step(world, inputs, NULL))
            break;
    }
    ls_inputs_destroy(inputs);
    ls_bots_destroy(bots);
    ls_world_destroy(world);
}
