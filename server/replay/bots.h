// Players for a match with no network. Their inputs are drawn from the schema's ranges, and are a
// function of the seed and the world's state alone.
#ifndef LS_REPLAY_BOTS_H
#define LS_REPLAY_BOTS_H

#include <lockstep/world.h>

typedef struct ls_bots ls_bots;

// They take the first `count` seats, which the game must have. The schema must outlive them.
ls_bots *ls_bots_create(const ls_schema *schema, uint32_t count, uint64_t seed);
void ls_bots_destroy(ls_bots *bots);

// Appends their inputs for the world's next tick. They keep nothing between calls, so they play the
// same in a world that was restored.
void ls_bots_fill(ls_bots *bots, ls_world *world, ls_inputs *inputs);

#endif
