// The hash of a live world, which reads only what was written since the last one.
#include "base/hash.h"
#include "base/tasks.h"
#include "sim/hash.h"
#include "sim/validate.h"

enum { BLOCKS_PER_TASK = 4, PARALLEL_LEAVES = 128 };

static void refresh_leaf(ls_table *table, uint32_t block, uint32_t column, ls_buffer *scratch) {
    uint32_t first = block * LS_BLOCK_ROWS, rows = ls_min_u32(table->rows - first, LS_BLOCK_ROWS);
    const ls_column *field = table->fields[column];
    uint64_t hash;
    if (field) {
        if (field->content & LS_NEEDS_PACKING && !scratch)
            return;
        ls_normalise_column(field, ls_table_cell(table, column, first), rows);
        hash = ls_hash_values(field, ls_table_cell(table, column, first), rows, false, scratch);
    } else if (column) {
        hash = ls_hash_words((const uint64_t *)table->columns[column] + first / 64, 8,
                             ls_divide_up(rows, 64), false);
    } else {
        hash = ls_hash_words(ls_table_ids(table) + first, 8, rows, false);
    }
    size_t leaf = ls_table_leaf(table, column, first);
    ls_store_le(&table->leaves.hashes[leaf], hash, 8);
    table->leaves.stale[leaf] = 0;
}

void ls_refresh_leaves(ls_table *table, uint32_t first_block, uint32_t end_block,
                       uint32_t first_column, uint32_t column_count, ls_buffer *scratch) {
    for (uint32_t block = first_block; block < end_block; block++)
        for (uint32_t column = first_column; column < first_column + column_count; column++)
            if (table->leaves.stale[(size_t)block * table->column_count + column])
                refresh_leaf(table, block, column, scratch);
}

typedef struct refresh {
    const ls_world *world;
    ls_table *table;
    uint32_t first_block, end_block;
} refresh;

static void refresh_blocks(void *data, uint32_t task, uint32_t worker) {
    const refresh *work = data;
    uint64_t begin = ls_span_begin(work->world);
    uint32_t first = work->first_block + task * BLOCKS_PER_TASK;
    ls_refresh_leaves(work->table, first, ls_min_u32(first + BLOCKS_PER_TASK, work->end_block), 0,
                      work->table->column_count, NULL);
    ls_span_end(work->world, "hash", worker, begin);
}

static size_t leaf_count(const ls_table *table) {
    return (size_t)ls_divide_up(table->rows, LS_BLOCK_ROWS) * table->column_count;
}

static void refresh_in_parallel(const ls_world *world, ls_table *table) {
    const ls_executor *executor = ls_executor_for(world, table->rows);
    size_t count = leaf_count(table);
    if (!executor || !table->leaves.changed || count < PARALLEL_LEAVES)
        return;
    const uint8_t *stale = table->leaves.stale, *first = memchr(stale, 1, count);
    if (!first)
        return;
    const uint8_t *last = memrchr(stale, 1, count);
    uint32_t stale_count = 0;
    for (const uint8_t *leaf = first; leaf <= last; leaf++)
        stale_count += *leaf;
    refresh work = {world, table, (uint32_t)((size_t)(first - stale) / table->column_count),
                    (uint32_t)((size_t)(last - stale) / table->column_count) + 1};
    if (stale_count >= PARALLEL_LEAVES)
        ls_run_tasks(executor, refresh_blocks, &work,
                     ls_divide_up(work.end_block - work.first_block, BLOCKS_PER_TASK));
}

static uint64_t digest_table(ls_table *table, ls_buffer *scratch) {
    ls_leaves *leaves = &table->leaves;
    if (!leaves->changed)
        return leaves->digest;
    size_t count = leaf_count(table);
    for (size_t next = 0; next < count;) {
        const uint8_t *stale = memchr(leaves->stale + next, 1, count - next);
        if (!stale)
            break;
        uint32_t block = (uint32_t)((size_t)(stale - leaves->stale) / table->column_count);
        ls_refresh_leaves(table, block, block + 1, 0, table->column_count, scratch);
        next = (size_t)(block + 1) * table->column_count;
    }
    leaves->changed = false;
    return leaves->digest = ls_hash(leaves->hashes, count * sizeof *leaves->hashes);
}

static uint64_t digest_slots(ls_leaves *leaves, const uint32_t *slots, uint32_t count) {
    if (!leaves->changed)
        return leaves->digest;
    uint32_t blocks = ls_divide_up(count, LS_BLOCK_ROWS);
    for (uint32_t block = 0, first = 0; block < blocks; block++, first += LS_BLOCK_ROWS)
        if (leaves->stale[block]) {
            ls_store_le(
                &leaves->hashes[block],
                ls_hash_words(slots + first, 4, ls_min_u32(count - first, LS_BLOCK_ROWS), false),
                8);
            leaves->stale[block] = 0;
        }
    leaves->changed = false;
    return leaves->digest = ls_hash(leaves->hashes, blocks * sizeof *leaves->hashes);
}

static uint64_t digest_singleton(ls_singleton *singleton, const ls_layout *layout,
                                 ls_buffer *scratch) {
    ls_leaves *leaves = &singleton->leaves;
    if (!leaves->changed)
        return leaves->digest;
    ls_normalise_value(layout, singleton->value);
    leaves->changed = false;
    return leaves->digest =
               ls_hash_singleton(layout, singleton->value, false, leaves->hashes, scratch);
}

uint64_t ls_world_hash(ls_world *world) {
    ls_store *store = &world->store;
    for (uint32_t i = 0; i < store->table_count; i++)
        refresh_in_parallel(world, store->tables[i]);
    uint64_t begin = ls_span_begin(world);
    const ls_frame *frame = ls_world_outline(world);
    if (world->seats.changed)
        world->seats.digest = ls_hash_seats(frame, &world->scratch);
    world->seats.changed = false;
    ls_entities *entities = &store->entities;
    ls_buffer *digests = &world->digests;
    digests->size = 0;
    ls_write_u64(digests, world->seats.digest);
    ls_write_u64(digests, digest_slots(&entities->generation_leaves, entities->generations,
                                       entities->slot_count));
    ls_write_u64(digests,
                 digest_slots(&entities->free_leaves, entities->free_slots, entities->free_count));
    for (uint32_t id = 0; id < world->schema->type_count; id++)
        if (store->singletons[id].exists)
            ls_write_u64(digests, digest_singleton(&store->singletons[id],
                                                   &world->schema->types[id], &world->scratch));
    for (uint32_t order = 0; order < store->table_count; order++)
        if (store->ordered[order]->rows)
            ls_write_u64(digests, digest_table(store->ordered[order], &world->scratch));
    world->hash_epoch++;
    uint64_t root = ls_hash_root(frame, digests);
    ls_span_end(world, "hash", 0, begin);
    return root;
}
