// The first step of a capture: a frame's tables become quantised lanes, with an index by slot and
// the sets of entities that each seat owns and each team sees.
#ifndef LS_STATE_SENDER_STAGING_H
#define LS_STATE_SENDER_STAGING_H

#include "state_codec/page.h"
#include "state_sender/frame_source.h"
#include <stdatomic.h>

// For each page of slots there are `stride` sets of rows: the entities with no team mask, then
// those that each seat owns, then those that each team sees. A schema has fog if it has a team
// mask.
typedef struct ls_visibility {
    uint64_t *rows; // NULL where the schema has no owner and no fog.
    bool has_fog;
    uint32_t stride, seat_count;
    uint16_t team_at[LS_MAX_PLAYERS]; // Where a seat's team lies among a page's sets.
} ls_visibility;

typedef struct ls_staged_table {
    uint32_t *lanes; // For each row, the generation and then each visible component's lanes.
    uint32_t stride;
    uint32_t *lane_of_type; // Where a component starts in a row, by type id.
} ls_staged_table;

typedef struct ls_place {
    uint32_t table, row;
} ls_place;

// LS_BLOCK_ROWS of a table, as they were last staged.
typedef struct ls_staged_block {
    uint64_t key; // From the hashes of what was read and the place of its lanes, or 0.
    uint32_t table, first_row;
    bool is_stale;
} ls_staged_block;

// Start from all zeros. It keeps its memory from one frame to the next.
typedef struct ls_staging {
    ls_staged_table *tables;
    ls_place *places;  // By slot.
    uint64_t *present; // By page: the entities that have a visible component.
    uint32_t page_count;
    uint32_t *words;
    ls_buffer columns;
    uint32_t table_capacity, present_capacity, word_capacity;

    // Only for a frame that is staged by blocks. Otherwise `block_count` is 0.
    ls_staged_block *blocks;
    atomic_bool *changed; // By page: it may differ from that of the last frame.
    uint64_t *last_present;
    uint32_t block_count, block_capacity, changed_capacity, last_present_capacity;
} ls_staging;

// A small frame's places and lanes lie on the stack, which stays warm from one room to the next.
typedef struct ls_staging_stack {
    uint32_t words[8192];
} ls_staging_stack;

// The result lasts as long as `stack`. The caller frees `visibility->rows`.
void ls_stage_frame(ls_staging *staging, ls_staging_stack *stack, const ls_wire_layout *wire,
                    const ls_frame_source *source, ls_visibility *visibility);
void ls_staging_free(ls_staging *staging);

static inline bool ls_staged_page_changed(const ls_staging *staging, uint32_t page) {
    return !staging->block_count ||
           atomic_load_explicit(&staging->changed[page], memory_order_relaxed);
}

static inline uint64_t ls_visibility_owned(const ls_visibility *visibility, uint32_t page,
                                           uint32_t seat) {
    bool seated = visibility->rows && seat < visibility->seat_count;
    return seated ? visibility->rows[(size_t)page * visibility->stride + 1 + seat] : 0;
}

static inline uint64_t ls_visibility_seen(const ls_visibility *visibility, uint32_t page,
                                          uint32_t seat) {
    if (!visibility->has_fog)
        return LS_ALL_ROWS;
    const uint64_t *sets = &visibility->rows[(size_t)page * visibility->stride];
    return sets[0] | (seat < visibility->seat_count ? sets[visibility->team_at[seat]] : 0);
}

#endif
