#include "ecs/entities.h"

#include "base/cpu.h"
#include "base/memory.h"

enum { RUN = 128 };

void ls_entities_free(ls_entities *entities) {
    ls_free(entities->generations);
    ls_free(entities->free_slots);
    ls_free(entities->locations);
    ls_block_hashes_free(&entities->generation_hashes);
    ls_block_hashes_free(&entities->free_slot_hashes);
}

void ls_entities_reserve(ls_entities *entities, uint32_t slots) {
    if (slots <= entities->capacity)
        return;
    LS_RESERVE(entities->generations, entities->capacity, slots);
    uint32_t capacity = entities->capacity;
    entities->free_slots = ls_resize(entities->free_slots, capacity, sizeof(uint32_t));
    entities->locations = ls_resize(entities->locations, capacity, sizeof(ls_location));
    ls_block_hashes_reserve(&entities->generation_hashes, ls_divide_up(capacity, LS_BLOCK_ROWS));
    ls_block_hashes_reserve(&entities->free_slot_hashes, ls_divide_up(capacity, LS_BLOCK_ROWS));
}

// The fast path of reuse_slots. Entities that were destroyed together have consecutive slots,
// rising or falling, and a run of RUN such slots vectorises. Stops at the first other run, and
// returns the number of rows done.
LS_INLINE uint32_t reuse_runs_inline(const ls_entities *entities, ls_location first, uint32_t count,
                                     ls_entity *restrict ids) {
    uint32_t done = 0;
    for (; count - done >= RUN; done += RUN, ids += RUN) {
        const uint32_t *run = entities->free_slots + entities->free_count - done - RUN;
        uint32_t step = run[1] - run[0], mismatches = 0;
        for (size_t i = 1; i < RUN; i++)
            mismatches |= (run[i] - run[i - 1]) ^ step;
        if (mismatches || (step != 1 && step != UINT32_MAX))
            break;
        const uint32_t lowest = ls_min_u32(run[0], run[RUN - 1]), row = first.row + done;
        const uint32_t *restrict generations = entities->generations + lowest;
        ls_location *restrict locations = entities->locations + lowest;
        if (step == 1)
            for (size_t i = 0; i < RUN; i++) {
                ids[RUN - 1 - i] = (uint64_t)generations[i] << 32 | (lowest + i);
                locations[i] = (ls_location){first.table, row + RUN - 1 - (uint32_t)i};
            }
        else
            for (size_t i = 0; i < RUN; i++) {
                ids[i] = (uint64_t)generations[i] << 32 | (lowest + i);
                locations[i] = (ls_location){first.table, row + (uint32_t)i};
            }
    }
    return done;
}

static LS_AVX2_DISPATCH(uint32_t, reuse_runs,
                        (const ls_entities *entities, ls_location first, uint32_t count,
                         ls_entity *ids),
                        (entities, first, count, ids));

static void reuse_slots(ls_entities *entities, ls_location first, uint32_t count, ls_entity *ids) {
    const uint32_t *top = entities->free_slots + entities->free_count - 1;
    const uint32_t *generations = entities->generations;
    ls_location *locations = entities->locations;
    for (uint32_t i = count < RUN ? 0 : reuse_runs(entities, first, count, ids); i < count; i++) {
        uint32_t slot = *(top - i);
        LS_DEBUG_ASSERT(locations[slot].table == LS_NO_TABLE);
        ids[i] = (uint64_t)generations[slot] << 32 | slot;
        locations[slot] = (ls_location){first.table, first.row + i};
    }
    entities->free_count -= count;
    ls_block_hashes_touch_rows(&entities->free_slot_hashes, 1, entities->free_count, count);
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
    ls_block_hashes_touch_rows(&entities->generation_hashes, 1, slot, count);
}

void ls_entities_issue(ls_entities *entities, ls_location first, uint32_t count, ls_entity *ids) {
    LS_ASSERT(entities->free_count <= entities->slot_count);
    uint32_t reused = ls_min_u32(count, entities->free_count);
    if (reused)
        reuse_slots(entities, first, reused, ids);
    first.row += reused;
    if (count > reused)
        add_slots(entities, first, count - reused, ids + reused);
}

// The fast path of ls_entities_locate, for runs of rising slots. Returns the number of rows done.
LS_INLINE uint32_t locate_runs_inline(ls_location *locations, ls_location first, uint32_t count,
                                      const ls_entity *ids) {
    uint32_t done = 0;
    for (; count - done >= RUN; done += RUN, ids += RUN) {
        uint32_t lowest = ls_entity_index(ids[0]), mismatches = 0;
        for (uint32_t i = 0; i < RUN; i++)
            mismatches |= ls_entity_index(ids[i]) ^ (lowest + i);
        if (mismatches)
            break;
        for (uint32_t i = 0; i < RUN; i++)
            locations[(size_t)lowest + i] = (ls_location){first.table, first.row + done + i};
    }
    return done;
}

static LS_AVX2_DISPATCH(uint32_t, locate_runs,
                        (ls_location * locations, ls_location first, uint32_t count,
                         const ls_entity *ids),
                        (locations, first, count, ids));

void ls_entities_locate(ls_entities *entities, ls_location first, uint32_t count,
                        const ls_entity *ids) {
    ls_location *locations = entities->locations;
    for (uint32_t i = locate_runs(locations, first, count, ids); i < count; i++)
        locations[ls_entity_index(ids[i])] = (ls_location){first.table, first.row + i};
}

void ls_entities_release(ls_entities *entities, const ls_entity *ids, uint32_t count) {
    LS_ASSERT(count <= ls_entities_alive(entities));
    if (!count)
        return;
    uint32_t *restrict pushed = entities->free_slots + entities->free_count;
    uint32_t *restrict generations = entities->generations;
    ls_location *restrict locations = entities->locations;
    uint8_t *restrict stale = entities->generation_hashes.stale;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = ls_entity_index(ids[i]), generation = ls_entity_generation(ids[i]);
        LS_DEBUG_ASSERT(slot < entities->slot_count && generations[slot] == generation);
        pushed[i] = slot;
        generations[slot] = generation == LS_MAX_GENERATION ? 1 : generation + 1;
        locations[slot].table = LS_NO_TABLE;
        stale[slot / LS_BLOCK_ROWS] = 1;
    }
    entities->generation_hashes.changed = true;
    ls_block_hashes_touch_rows(&entities->free_slot_hashes, 1, entities->free_count, count);
    entities->free_count += count;
}
