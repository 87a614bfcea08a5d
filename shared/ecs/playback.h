// Plays commands into a store.
#ifndef LS_ECS_PLAYBACK_H
#define LS_ECS_PLAYBACK_H

#include "ecs/segments.h"
#include "ecs/store.h"
#include "schema/values.h"

// Plays a sorted list of segments, and adds the number of commands to `*played`. Only a limit
// fails it, and the store is then part-way changed. Past the budget it stops with no error.
bool ls_play(ls_store *store, ls_segment *segments, ls_budget *budget, uint64_t *played,
             ls_error *error);

// Calls `visit` on each entity field of a C struct.
void ls_value_visit_entities(const ls_layout *layout, void *value, ls_entity_visitor *visit,
                             void *data);

#endif
