// Runs a small game in every way that must give the same result.
#ifndef LS_TESTS_ENGINE_TRIAL_H
#define LS_TESTS_ENGINE_TRIAL_H

#include "base/error.h"
#include "support/test.h"

#include <lockstep/world.h>

// Lasts to the end of the enclosing block.
#define GAME(...)                                                                                  \
    (&(const ls_game){LS_GAME_HEADER, .name = "trial", .rules_version = 1, __VA_ARGS__})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// An executor on the calling thread that runs tasks in a seeded order, as seeded workers.
typedef struct shuffler {
    ls_executor executor;
    uint64_t seed;
    uint32_t runs; // Calls with more than one task.
} shuffler;

const ls_executor *start_shuffler(shuffler *self, uint32_t workers, uint64_t seed);
// Its threads are real, however few cores there are.
ls_pool *open_pool(uint32_t workers);

// With no parallel threshold. `executor` may be NULL.
ls_world *open_world(const ls_game *game, const ls_executor *executor);
ls_world *open_world_with(const ls_game *game, ls_world_options options,
                          const ls_executor *executor);
void step(ls_world *world);
void step_with(ls_world *world, const ls_inputs *inputs);
ls_world_stats world_stats(const ls_world *world);
// Restores `to` from a snapshot of `from`, and checks that the hashes agree.
void copy_world(ls_world *from, ls_world *to, bool as_json);

// Fills the inputs of a tick.
typedef void input_script(ls_inputs *inputs, uint64_t tick);

// Steps the game serially and beside that on pools, shuffled, on each SIMD level, with poisoned
// memory, and restored before each tick from binary and from JSON. Every hash must agree, and equal
// the one from scratch. Returns the serial world. `script` may be NULL.
ls_world *run_everywhere(const ls_game *game, uint32_t ticks, input_script *script);

// A word does not count where it is part of an earlier one, such as the name of a system.
void assert_mentions(const ls_error *error, const char *const *words);
// No world can be made of the game.
void assert_refused(const ls_game *game, const char *const *words);
// A step within the first three fails with this status, with one message whatever the executor.
void assert_step_fails(const ls_game *game, ls_status status, const char *const *words);

// The id of the entity that a new world's `index`th spawn makes.
static inline ls_entity nth(uint32_t index) { return UINT64_C(1) << 32 | index; }

ls_entity spawn_values(ls_world *world, const ls_value *values, uint32_t count);
#define SPAWN(world, ...)                                                                          \
    spawn_values(world, (const ls_value[]){__VA_ARGS__}, LS_PP_COUNT(__VA_ARGS__))
void apply(ls_world *world, ls_command command, ls_entity entity, ls_value value);

void *fetch(ls_world *world, ls_entity entity, const ls_type *type, void *value);
// The entity's component, which it must have.
#define FETCH(world, entity, T) ((const T *)fetch(world, entity, LS_TYPE(T), &(T){0}))

#endif
