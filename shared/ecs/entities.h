// The entity allocator. An id is a slot number and that slot's generation, which rises when the
// entity is destroyed, so an old id never names a new entity. Each slot also records the table and
// row of its entity.
#ifndef LS_ECS_ENTITIES_H
#define LS_ECS_ENTITIES_H

#include "ecs/block_hashes.h"
#include "schema/frame.h"

#define LS_NO_TABLE UINT32_MAX

typedef struct ls_location {
    uint32_t table; // Its number, or LS_NO_TABLE in a free slot.
    uint32_t row;
} ls_location;

// Generations and the free stack are state. Locations follow from the tables.
typedef struct ls_entities {
    uint32_t *generations, *free_slots;
    ls_location *locations;
    uint32_t slot_count, free_count, capacity;
    ls_block_hashes generation_hashes, free_slot_hashes;
} ls_entities;

void ls_entities_free(ls_entities *entities);
void ls_entities_reserve(ls_entities *entities, uint32_t slots);

// Gives ids to `count` adjacent rows: the last freed slot first, and then new slots in order.
void ls_entities_issue(ls_entities *entities, ls_location first, uint32_t count, ls_entity *ids);
// Points the entities' slots at adjacent rows.
void ls_entities_locate(ls_entities *entities, ls_location first, uint32_t count,
                        const ls_entity *ids);
// Frees the slots of live, distinct entities, in order.
void ls_entities_release(ls_entities *entities, const ls_entity *ids, uint32_t count);

static inline uint32_t ls_entities_alive(const ls_entities *entities) {
    return entities->slot_count - entities->free_count;
}

// NULL for a dead entity.
static inline ls_location *ls_entities_find(const ls_entities *entities, ls_entity entity) {
    uint32_t slot = ls_entity_index(entity);
    bool alive = slot < entities->slot_count &&
                 entities->generations[slot] == ls_entity_generation(entity) &&
                 entities->locations[slot].table != LS_NO_TABLE;
    return alive ? &entities->locations[slot] : NULL;
}

#endif
