// Reading a world's entities by type id and column number, as a client does in every frame.
#ifndef LS_SIM_ROWS_H
#define LS_SIM_ROWS_H

#include "schema/samples.h"
#include "sim/inspect.h"

// An entity's components, as rising type ids. NULL for a dead entity.
const uint16_t *ls_world_components(const ls_world *world, ls_entity entity, uint32_t *count);
// A component, packed. `packed` may be NULL. False where the entity lacks the component.
bool ls_world_read(const ls_world *world, ls_entity entity, uint16_t type, uint8_t *packed);
bool ls_world_read_enabled(const ls_world *world, ls_entity entity, uint16_t type);
// False where the singleton does not exist.
bool ls_world_read_singleton(const ls_world *world, uint16_t type, uint8_t *packed);

// Fills `scalars`, which has an item for each column that is asked for. Returns those of the set
// that have the component.
uint64_t ls_world_sample(const ls_world *world, const ls_entity *group, uint64_t set,
                         const ls_sampling *what, ls_scalars *scalars);

// Of up to 64 slots from `first` on, those whose entity is not the one that `generations` has.
// That is by slot, and has 0 for a slot with no entity.
uint64_t ls_world_changed_slots(const ls_world *world, const uint32_t *generations, uint32_t first,
                                uint32_t count);
uint32_t ls_world_slot_count(const ls_world *world);
// LS_NO_ENTITY for a free slot.
ls_entity ls_world_entity_in(const ls_world *world, uint32_t slot);

// Appends the ids of the entities of `before` that have the component, and leaves out most of those
// that have the same id and bytes in `after`. The worlds are of one game.
void ls_world_list_changed(const ls_world *before, const ls_world *after, uint16_t type,
                           ls_buffer *ids);
// Whether the second entity has each visible component of the first with its value, apart from
// entity fields. With `predicted_only`, only the types that predicted systems write are compared.
bool ls_world_rows_agree(const ls_world *a, ls_entity in_a, const ls_world *b, ls_entity in_b,
                         bool predicted_only);

#endif
