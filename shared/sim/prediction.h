// What a client needs of the engine to run a disposable copy of a world ahead of the real one.
#ifndef LS_SIM_PREDICTION_H
#define LS_SIM_PREDICTION_H

#include "sim/rows.h"

// Gives `world` the state of `source`, which is another world of its game and data, by copying the
// blocks that may differ. After a failure it can only be destroyed. From then on
// `world` hashes nothing unless asked, and drops each best-effort job in place of starting it.
bool ls_world_predict_from(ls_world *world, const ls_world *source, ls_error *error);
// Copies only the tick, the entities, and the values of some types, which are given by type id,
// or of all for NULL. Until it gets a whole state again, `world` serves only to read those.
bool ls_world_keep_types(ls_world *world, const ls_world *source, const bool *types,
                         ls_error *error);
// A step of such a world, or of a view world. Presentation systems run only if it `presents`.
bool ls_world_step_predicted(ls_world *world, const ls_inputs *inputs, bool presents,
                             ls_error *error);

// Makes each later step list the entities that it spawns.
void ls_world_list_spawns(ls_world *world);
// Those of the last step, in order. Some may have died in it.
const ls_entity *ls_world_spawns(const ls_world *world, uint32_t *count);

// Packed. NULL for an empty seat, and in a game with no held input.
const uint8_t *ls_world_held(const ls_world *world, ls_player player);

typedef struct ls_entity_facts {
    bool is_stepped; // A predicted system writes one of its components.
    bool is_rewound; // One of them is LS_REWOUND.
    bool has_owner;  // One has an LS_OWNER field. Those after the first four are not looked at.
    bool is_own;     // Such a field names the player.
} ls_entity_facts;

// All false for a dead entity.
ls_entity_facts ls_world_facts(ls_world *world, ls_entity entity, ls_player player);
// The first of the player's own entities that this world steps. Returns how many it wrote.
uint32_t ls_world_list_own(ls_world *world, ls_player player, ls_entity *ids, uint32_t capacity);

#endif
