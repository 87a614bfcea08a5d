// The incremental hash already says which blocks are dirty. A block's hash and its stale flag are
// copied with it, so a block that neither store has written since it was hashed, and whose hashes
// are equal, needs no copy. That holds between any two stores, whatever was copied in between.
#include "ecs/store_copy.h"

#include <string.h>

// Whether the block has to be copied. If so, `to` takes the hash that it will then have.
static bool take_block(ls_block_hashes *to, const ls_block_hashes *from, size_t index,
                       bool is_held) {
    if (is_held && !(to->stale[index] | from->stale[index]) &&
        to->hashes[index] == from->hashes[index])
        return false;
    to->stale[index] = from->stale[index];
    to->hashes[index] = from->hashes[index];
    return true;
}

static void copy_allocator(ls_entities *to, const ls_entities *from) {
    ls_entities_reserve(to, from->slot_count);
    for (uint32_t first = 0; first < from->slot_count; first += LS_BLOCK_ROWS)
        if (take_block(&to->generation_hashes, &from->generation_hashes, first / LS_BLOCK_ROWS,
                       first < to->slot_count))
            memcpy(to->generations + first, from->generations + first,
                   ls_min_u32(from->slot_count - first, LS_BLOCK_ROWS) * sizeof *to->generations);
    for (uint32_t first = 0; first < from->free_count; first += LS_BLOCK_ROWS) {
        if (!take_block(&to->free_slot_hashes, &from->free_slot_hashes, first / LS_BLOCK_ROWS,
                        first < to->free_count))
            continue;
        for (uint32_t i = first, end = ls_min_u32(first + LS_BLOCK_ROWS, from->free_count); i < end;
             i++) {
            to->free_slots[i] = from->free_slots[i];
            to->locations[from->free_slots[i]].table = LS_NO_TABLE;
        }
    }
    to->slot_count = from->slot_count;
    to->free_count = from->free_count;
    to->generation_hashes.changed = to->free_slot_hashes.changed = true;
}

// Up to LS_BLOCK_ROWS rows of a table.
typedef struct block {
    ls_table *to;
    const ls_table *from;
    uint32_t first, rows;
} block;

// Returns whether it had to be copied.
static inline bool copy_column(block at, uint32_t column, bool is_wanted) {
    ls_table *to = at.to;
    size_t index = ls_table_hash_index(to, column, at.first);
    if (!is_wanted) { // Its hash still describes it, unless it is gaining rows.
        to->block_hashes.stale[index] |= to->rows < at.first + at.rows;
        return false;
    }
    if (!take_block(&to->block_hashes, &at.from->block_hashes, index, at.first < to->rows))
        return false;
    if (column < to->value_column_count)
        memcpy(ls_table_cell(to, column, at.first), ls_table_cell(at.from, column, at.first),
               (size_t)at.rows * to->strides[column]);
    else
        memcpy((uint64_t *)to->columns[column] + at.first / 64,
               (const uint64_t *)at.from->columns[column] + at.first / 64,
               ls_divide_up(at.rows, 64) * sizeof(uint64_t));
    return true;
}

static void copy_block(block at, const bool *types, ls_entities *entities) {
    const ls_table *to = at.to;
    // Where the ids are the same, so are those entities' locations.
    if (copy_column(at, 0, true))
        ls_entities_locate(entities, (ls_location){to->number, at.first}, at.rows,
                           ls_table_ids(to) + at.first);
    uint32_t column = 1;
    for (uint32_t i = 0; types && i < to->component_count; i++) {
        uint32_t end = i + 1 < to->component_count ? to->components[i + 1].first_column
                                                   : to->value_column_count;
        for (; column < end; column++)
            copy_column(at, column, types[to->types[i]]);
    }
    for (; column < to->column_count; column++)
        copy_column(at, column, true);
}

static void copy_table(ls_table *to, const ls_table *from, const bool *types,
                       ls_entities *entities) {
    ls_table_truncate(to, ls_min_u32(to->rows, from->rows));
    ls_table_reserve(to, from->rows);
    for (uint32_t first = 0; first < from->rows; first += LS_BLOCK_ROWS)
        copy_block((block){to, from, first, ls_min_u32(from->rows - first, LS_BLOCK_ROWS)}, types,
                   entities);
    to->rows = from->rows;
    to->block_hashes.changed = true;
}

static void copy_singleton(ls_singleton *to, const ls_singleton *from, size_t size) {
    bool agrees = to->exists && !to->block_hashes.changed && !from->block_hashes.changed &&
                  to->block_hashes.digest == from->block_hashes.digest;
    to->exists = from->exists;
    if (agrees || !from->exists)
        return;
    memcpy(to->value, from->value, size);
    to->block_hashes.changed = from->block_hashes.changed;
    to->block_hashes.digest = from->block_hashes.digest;
}

// Stores of one game mostly have the same tables, so the one at `order` is tried before a search.
static ls_table *table_like(ls_store *store, uint32_t order, const ls_table *like,
                            ls_error *error) {
    ls_table *next = order < store->table_count ? store->ordered[order] : NULL;
    return next && next->component_count == like->component_count &&
                   !memcmp(next->types, like->types, like->component_count * sizeof *like->types)
               ? next
               : ls_store_table(store, like->types, like->component_count, error);
}

bool ls_store_copy(ls_store *to, const ls_store *from, const bool *types, ls_error *error) {
    LS_ASSERT(!to->holed && !from->holed);
    to->version++;
    to->ended = from->ended;
    copy_allocator(&to->entities, &from->entities);
    uint32_t next = 0;
    for (uint32_t order = 0; order < from->table_count; order++) {
        if (!from->ordered[order]->rows)
            continue;
        ls_table *table = table_like(to, next, from->ordered[order], error);
        if (!table)
            return false;
        for (; next < table->order; next++)
            ls_table_truncate(to->ordered[next], 0);
        next++;
        copy_table(table, from->ordered[order], types, &to->entities);
    }
    for (; next < to->table_count; next++)
        ls_table_truncate(to->ordered[next], 0);
    for (uint32_t id = 0; id < to->schema->type_count; id++)
        if (to->singletons[id].value && (!types || types[id]))
            copy_singleton(&to->singletons[id], &from->singletons[id],
                           to->schema->types[id].native_size);
    return true;
}

void ls_store_discard(ls_store *store) {
    for (uint32_t number = 0; number < store->table_count; number++)
        ls_table_truncate(store->tables[number], 0);
    store->entities.slot_count = store->entities.free_count = 0;
    for (uint32_t id = 0; id < store->schema->type_count; id++)
        store->singletons[id].exists = false;
}
