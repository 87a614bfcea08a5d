// Where entities lie in dense pages: a hash table from a slot to a row of the sheet.
#ifndef LS_STATE_CODEC_ROW_MAP_H
#define LS_STATE_CODEC_ROW_MAP_H

#include <lockstep/common.h>

#define LS_NO_ROW UINT32_MAX

typedef struct ls_mapped_row {
    uint32_t slot, row; // The row is LS_NO_ROW in a free entry.
} ls_mapped_row;

// Start from all zeros.
typedef struct ls_row_map {
    ls_mapped_row *entries;
    uint32_t count, capacity; // The capacity is a power of two.
    uint64_t *sorted;         // The slots, in order, if `is_sorted`.
    uint32_t sorted_capacity;
    bool is_sorted;
} ls_row_map;

// Leaves it empty, and ready for use.
void ls_row_map_free(ls_row_map *map);
void ls_row_map_put(ls_row_map *map, uint32_t slot, uint32_t row);
// Does nothing unless the slot has this row.
void ls_row_map_remove(ls_row_map *map, uint32_t slot, uint32_t row);
// The lowest slot that is not below `slot`, or LS_NO_ROW. The first call after a change sorts.
uint32_t ls_row_map_next_slot(ls_row_map *map, uint64_t slot);

static inline uint32_t ls_row_map_home(const ls_row_map *map, uint32_t slot) {
    return (uint32_t)(slot * UINT64_C(0xd6e8feb86659fd93) >> 32) & (map->capacity - 1);
}

// The slot's entry, or the free one where it would go. The map must have a capacity.
static inline ls_mapped_row *ls_row_map_find(const ls_row_map *map, uint32_t slot) {
    uint32_t at = ls_row_map_home(map, slot);
    while (map->entries[at].slot != slot && map->entries[at].row != LS_NO_ROW)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static inline uint32_t ls_row_map_get(const ls_row_map *map, uint32_t slot) {
    return map->count ? ls_row_map_find(map, slot)->row : LS_NO_ROW;
}

// The place of the first item whose key is not below `key`. Items start with their u64 key.
uint32_t ls_seek_key(const void *items, uint32_t count, size_t item_size, uint64_t key);
// For qsort, on such items.
int ls_compare_keys(const void *a, const void *b);

#endif
