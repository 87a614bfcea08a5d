// A world of a bundled game, with the inputs for its next tick.
#ifndef LS_TESTS_MATCH_H
#define LS_TESTS_MATCH_H

#include "games/bundled.h"
#include "unit/engine/trial.h"

typedef struct match {
    ls_world *world;
    ls_inputs *inputs;
} match;

// `settings` is JSON, or NULL. Any failure below fails the test.
match match_open(const char *game, uint64_t seed, const char *settings);
match match_open_with(const ls_game *game, const ls_world_options *options);
void match_close(match *game);

void match_join(match *game, ls_player player);
void match_hold(match *game, ls_player player, ls_value input);
void match_order(match *game, ls_player player, ls_value order);
// The first of these ticks takes the inputs given so far.
void match_step(match *game, uint32_t ticks);

// Writes up to `capacity` of the entities that match, and returns how many there are.
uint32_t match_entities(match *game, const ls_query *query, ls_entity *entities, uint32_t capacity);
void match_assert_result(match *game, const char *json);

#endif
