// What a client needs of the engine to run a disposable copy of a world ahead of the real one.
#ifndef LS_SIM_PREDICTION_H
#define LS_SIM_PREDICTION_H

#include "sim/inspect.h"

// Gives `world` the state of `source`, which is another world of its game and data. From then on
// `world` hashes nothing unless asked, and drops each best-effort job in place of starting it.
bool ls_world_predict_from(ls_world *world, ls_world *source, ls_error *error);
// A step of such a world, or of a view world. Presentation systems run only if it `presents`.
bool ls_world_step_predicted(ls_world *world, const ls_inputs *inputs, bool presents,
                             ls_error *error);

// Makes each later step list the entities that it spawns.
void ls_world_list_spawns(ls_world *world);
// Those of the last step, in order. Some may have died in it.
const ls_entity *ls_world_spawns(const ls_world *world, uint32_t *count);

// An entity's components, as rising type ids. NULL for a dead entity.
const uint16_t *ls_world_components(const ls_world *world, ls_entity entity, uint32_t *count);
// A component, packed. `packed` may be NULL. False where the entity lacks the component.
bool ls_world_read(const ls_world *world, ls_entity entity, uint16_t type, uint8_t *packed);
bool ls_world_read_enabled(const ls_world *world, ls_entity entity, uint16_t type);
// False where the singleton does not exist.
bool ls_world_read_singleton(const ls_world *world, uint16_t type, uint8_t *packed);
// Packed. NULL for an empty seat, and in a game with no held input.
const uint8_t *ls_world_held(const ls_world *world, ls_player player);

#endif
