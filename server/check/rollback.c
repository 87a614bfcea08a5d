// The rollback trial does to a world what a predicting client does: it runs ahead on wrong guesses,
// and goes back. The tick that follows is then compared like that of any other trial.
#include "check/internal.h"
#include "replay/bots.h"

enum { MOST_TICKS_AHEAD = 3 };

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
