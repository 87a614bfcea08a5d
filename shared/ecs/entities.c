#include "ecs/entities.h"

#include "base/memory.h"

void ls_entities_free(ls_entities *entities) {
    free(entities->generations);
    free(entities->free_slots);
    free(entities->locations);
    ls_leaves_free(&entities->generation_leaves);
    ls_leaves_free(&entities->free_leaves);
}

void ls_entities_reserve(ls_entities *entities, uint32_t slots) {
    if (slots <= entities->capacity)
        return;
    LS_RESERVE(entities->generations, entities->capacity, slots);
    uint32_t capacity = entities->capacity;
    entities->free_slots = ls_resize(entities->free_slots, capacity, sizeof(uint32_t));
    entities->locations = ls_resize(entities->locations, capacity, sizeof(ls_location));
    ls_leaves_reserve(&entities->generation_leaves, ls_divide_up(capacity, LS_BLOCK_ROWS));
    ls_leaves_reserve(&entities->free_leaves, ls_divide_up(capacity, LS_BLOCK_ROWS));
}

static void reuse_slots(ls_entities *entities, ls_location first, uint32_t count,
                        ls_entity *restrict ids) {
    const uint32_t *restrict top = entities->free_slots + entities->free_count - 1;
    const uint32_t *restrict generations = entities->generations;
    ls_location *restrict locations = entities->locations;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = *(top - i);
        ids[i] = (uint64_t)generations[slot] << 32 | slot;
        locations[slot] = (ls_location){first.table, first.row + i};
    }
    entities->free_count -= count;
    ls_leaves_touch_rows(&entities->free_leaves, 1, entities->free_count, count);
}

static void add_slots(ls_entities *entities, ls_location first, uint32_t count,
                      ls_entity *restrict ids) {
    uint32_t slot = entities->slot_count;
    ls_entities_reserve(entities, slot + count);
    uint32_t *restrict generations = entities->generations + slot;
    ls_location *restrict locations = entities->locations + slot;
    for (uint32_t i = 0; i < count; i++) {
        generations[i] = 1;
        ids[i] = UINT64_C(1) << 32 | (slot + i);
        locations[i] = (ls_location){first.table, first.row + i};
    }
    entities->slot_count += count;
    ls_leaves_touch_rows(&entities->generation_leaves, 1, slot, count);
}

void ls_entities_issue(ls_entities *entities, ls_location first, uint32_t count, ls_entity *ids) {
    uint32_t reused = ls_min_u32(count, entities->free_count);
    if (reused)
        reuse_slots(entities, first, reused, ids);
    first.row += reused;
    if (count > reused)
        add_slots(entities, first, count - reused, ids + reused);
}

void ls_entities_locate(ls_entities *entities, ls_location first, uint32_t count,
                        const ls_entity *ids) {
    ls_location *restrict locations = entities->locations;
    for (uint32_t i = 0; i < count; i++)
        locations[ls_entity_index(ids[i])] = (ls_location){first.table, first.row + i};
}

void ls_entities_release(ls_entities *entities, const ls_entity *ids, uint32_t count) {
    if (!count)
        return;
    uint32_t *restrict pushed = entities->free_slots + entities->free_count;
    uint32_t *restrict generations = entities->generations;
    ls_location *restrict locations = entities->locations;
    uint8_t *restrict stale = entities->generation_leaves.stale;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = ls_entity_index(ids[i]), generation = ls_entity_generation(ids[i]);
        pushed[i] = slot;
        generations[slot] = generation == LS_MAX_GENERATION ? 1 : generation + 1;
        locations[slot].table = LS_NO_TABLE;
        stale[slot / LS_BLOCK_ROWS] = 1;
    }
    entities->generation_leaves.changed = true;
    ls_leaves_touch_rows(&entities->free_leaves, 1, entities->free_count, count);
    entities->free_count += count;
}
