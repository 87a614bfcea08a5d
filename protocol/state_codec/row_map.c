#include "state_codec/row_map.h"

#include "base/memory.h"

#include <string.h>

uint32_t ls_seek_key(const void *items, uint32_t count, size_t item_size, uint64_t key) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * item_size) < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

int ls_compare_keys(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void ls_row_map_free(ls_row_map *map) {
    ls_free(map->entries);
    ls_free(map->sorted);
    *map = (ls_row_map){0};
}

static void grow(ls_row_map *map) {
    ls_mapped_row *old = map->entries;
    uint32_t old_capacity = map->capacity;
    map->capacity = old_capacity ? old_capacity * 2 : 64;
    map->entries = ls_resize(NULL, map->capacity, sizeof *old);
    memset(map->entries, 0xff, map->capacity * sizeof *old);
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i].row != LS_NO_ROW)
            *ls_row_map_find(map, old[i].slot) = old[i];
    ls_free(old);
}

void ls_row_map_put(ls_row_map *map, uint32_t slot, uint32_t row) {
    if (map->count * 3 >= map->capacity)
        grow(map);
    ls_mapped_row *entry = ls_row_map_find(map, slot);
    map->count += entry->row == LS_NO_ROW;
    *entry = (ls_mapped_row){slot, row};
    map->is_sorted = false;
}

void ls_row_map_remove(ls_row_map *map, uint32_t slot, uint32_t row) {
    if (ls_row_map_get(map, slot) != row)
        return;
    // Later entries of the run move back into the gap, unless that lies before their home.
    uint32_t mask = map->capacity - 1, gap = (uint32_t)(ls_row_map_find(map, slot) - map->entries);
    for (uint32_t at = (gap + 1) & mask; map->entries[at].row != LS_NO_ROW; at = (at + 1) & mask)
        if (((at - ls_row_map_home(map, map->entries[at].slot)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    map->entries[gap] = (ls_mapped_row){LS_NO_ROW, LS_NO_ROW};
    map->count--;
    map->is_sorted = false;
}

uint32_t ls_row_map_next_slot(ls_row_map *map, uint64_t slot) {
    if (!map->is_sorted && map->count) {
        LS_RESERVE(map->sorted, map->sorted_capacity, map->count);
        for (uint32_t i = 0, count = 0; i < map->capacity; i++)
            if (map->entries[i].row != LS_NO_ROW)
                map->sorted[count++] = map->entries[i].slot;
        qsort(map->sorted, map->count, sizeof *map->sorted, ls_compare_keys);
        map->is_sorted = true;
    }
    uint32_t at = ls_seek_key(map->sorted, map->count, sizeof *map->sorted, slot);
    return at < map->count ? (uint32_t)map->sorted[at] : LS_NO_ROW;
}
