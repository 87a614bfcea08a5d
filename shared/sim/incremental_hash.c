// The hash of a live world. It equals the hash of the world's frame (snapshot/frame_hash.h), but
// reads only what was written since the last call.
//
// Each table caches a hash for every block of 1,024 rows of every column. A write marks its block
// as stale, and sets the table's `changed` flag. ls_world_hash skips unchanged tables, hashes the
// stale blocks of the others again, on the executor if there are many, and then hashes each table's
// array of block hashes into its digest. The entity allocator works in the same way, and a changed
// singleton is hashed whole. A block is normalised (validate.h) just before it is hashed.
//
// A system that is the last to write a component also hashes its blocks straight away, while they
// are in the CPU's cache. See hash_written in systems.c.
#include "sim/incremental_hash.h"

#include "base/hash.h"
#include "base/tasks.h"
#include "sim/state.h"
#include "sim/validate.h"

enum { BLOCKS_PER_TASK = 4, MIN_PARALLEL_HASHES = 128 };

static void refresh_block_hash(ls_table *table, uint32_t block, uint32_t column,
                               ls_buffer *scratch) {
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
    size_t index = ls_table_hash_index(table, column, first);
    ls_store_le(&table->block_hashes.hashes[index], hash, 8);
    table->block_hashes.stale[index] = 0;
}

void ls_refresh_block_hashes(ls_table *table, uint32_t first_block, uint32_t end_block,
                             uint32_t first_column, uint32_t column_count, ls_buffer *scratch) {
    for (uint32_t block = first_block; block < end_block; block++)
        for (uint32_t column = first_column; column < first_column + column_count; column++)
            if (table->block_hashes.stale[(size_t)block * table->column_count + column])
                refresh_block_hash(table, block, column, scratch);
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
    ls_refresh_block_hashes(work->table, first,
                            ls_min_u32(first + BLOCKS_PER_TASK, work->end_block), 0,
                            work->table->column_count, NULL);
    ls_span_end(work->world, "hash", worker, begin);
}

static size_t block_hash_count(const ls_table *table) {
    return (size_t)ls_divide_up(table->rows, LS_BLOCK_ROWS) * table->column_count;
}

static void refresh_in_parallel(const ls_world *world, ls_table *table) {
    const ls_executor *executor = ls_executor_for(world, table->rows);
    size_t count = block_hash_count(table);
    if (!executor || !table->block_hashes.changed || count < MIN_PARALLEL_HASHES)
        return;
    const uint8_t *stale = table->block_hashes.stale, *first = memchr(stale, 1, count);
    if (!first)
        return;
    const uint8_t *last = stale + count - 1;
    while (!*last)
        last--;
    uint32_t stale_count = 0;
    for (const uint8_t *index = first; index <= last; index++)
        stale_count += *index;
    refresh work = {world, table, (uint32_t)((size_t)(first - stale) / table->column_count),
                    (uint32_t)((size_t)(last - stale) / table->column_count) + 1};
    if (stale_count >= MIN_PARALLEL_HASHES)
        ls_run_tasks(executor, refresh_blocks, &work,
                     ls_divide_up(work.end_block - work.first_block, BLOCKS_PER_TASK));
}

static uint64_t digest_table(ls_table *table, ls_buffer *scratch) {
    ls_block_hashes *block_hashes = &table->block_hashes;
    if (!block_hashes->changed)
        return block_hashes->digest;
    size_t count = block_hash_count(table);
    for (size_t next = 0; next < count;) {
        const uint8_t *stale = memchr(block_hashes->stale + next, 1, count - next);
        if (!stale)
            break;
        uint32_t block = (uint32_t)((size_t)(stale - block_hashes->stale) / table->column_count);
        ls_refresh_block_hashes(table, block, block + 1, 0, table->column_count, scratch);
        next = (size_t)(block + 1) * table->column_count;
    }
    block_hashes->changed = false;
    return block_hashes->digest =
               ls_hash(block_hashes->hashes, count * sizeof *block_hashes->hashes);
}

static uint64_t digest_slots(ls_block_hashes *block_hashes, const uint32_t *slots, uint32_t count) {
    if (!block_hashes->changed)
        return block_hashes->digest;
    uint32_t blocks = ls_divide_up(count, LS_BLOCK_ROWS);
    for (uint32_t block = 0, first = 0; block < blocks; block++, first += LS_BLOCK_ROWS)
        if (block_hashes->stale[block]) {
            ls_store_le(
                &block_hashes->hashes[block],
                ls_hash_words(slots + first, 4, ls_min_u32(count - first, LS_BLOCK_ROWS), false),
                8);
            block_hashes->stale[block] = 0;
        }
    block_hashes->changed = false;
    return block_hashes->digest =
               ls_hash(block_hashes->hashes, blocks * sizeof *block_hashes->hashes);
}

static uint64_t digest_singleton(ls_singleton *singleton, const ls_layout *layout,
                                 ls_buffer *scratch) {
    ls_block_hashes *block_hashes = &singleton->block_hashes;
    if (!block_hashes->changed)
        return block_hashes->digest;
    ls_normalise_value(layout, singleton->value);
    block_hashes->changed = false;
    return block_hashes->digest =
               ls_hash_singleton(layout, singleton->value, false, block_hashes->hashes, scratch);
}

uint64_t ls_world_hash(ls_world *world) {
    ls_require_own_release(world);
    ls_store *store = &world->store;
    for (uint32_t i = 0; i < store->table_count; i++)
        refresh_in_parallel(world, store->tables[i]);
    uint64_t begin = ls_span_begin(world);
    const ls_frame *frame = ls_world_raw_frame(world);
    if (world->seats.changed)
        world->seats.digest = ls_hash_seats(frame, &world->scratch);
    world->seats.changed = false;
    ls_entities *entities = &store->entities;
    ls_buffer *digests = &world->digests;
    digests->size = 0;
    ls_write_u64(digests, world->seats.digest);
    ls_write_u64(digests, digest_slots(&entities->generation_hashes, entities->generations,
                                       entities->slot_count));
    ls_write_u64(digests, digest_slots(&entities->free_slot_hashes, entities->free_slots,
                                       entities->free_count));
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

uint64_t ls_world_hash_from_scratch(ls_world *world) {
    ls_require_own_release(world);
    const ls_frame *frame = ls_world_frame(world);
    return ls_frame_hash_on(ls_executor_for(world, frame->slot_count), frame);
}
