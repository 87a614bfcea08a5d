#include "sim/warm.h"

#include "base/warm.h"
#include "sim/call.h"
#include "sim/spatial.h"

static void warm_schema(const ls_schema *schema) {
    LS_WARM(schema, 1);
    LS_WARM(schema->types, schema->type_count);
    for (uint32_t id = 0; id < schema->type_count; id++)
        LS_WARM(schema->types[id].columns, schema->types[id].column_count);
}

static void warm_table(const ls_table *table, uint32_t type_count) {
    if (!table->rows)
        return;
    LS_WARM(table->component_places, type_count);
    LS_WARM(table->components, table->component_count);
    LS_WARM(table->columns, table->column_count);
    LS_WARM(table->strides, table->column_count);
    LS_WARM(table->fields, table->column_count);
    LS_WARM(table->block_hashes.hashes, table->column_count);
    LS_WARM(table->block_hashes.stale, table->column_count);
}

static void warm_columns(const ls_table *table) {
    for (uint32_t column = 0; column < table->value_column_count; column++)
        ls_warm(table->columns[column], (size_t)table->rows * table->strides[column]);
}

static void warm_store(const ls_store *store) {
    uint32_t type_count = store->schema->type_count;
    LS_WARM(store->tables, store->table_count);
    LS_WARM(store->ordered, store->table_count);
    LS_WARM(store->types.implementers, type_count);
    LS_WARM(store->singletons, type_count);
    for (uint32_t id = 0; id < type_count; id++)
        ls_warm(store->singletons[id].value, 1);
    LS_WARM(store->entities.generations, store->entities.slot_count);
    LS_WARM(store->entities.free_slots, store->entities.free_count);
    for (uint32_t i = 0; i < store->table_count; i++)
        LS_WARM(store->tables[i], 1);
    for (uint32_t i = 0; i < store->table_count; i++)
        warm_table(store->tables[i], type_count);
    for (uint32_t i = 0; i < store->table_count; i++)
        if (store->tables[i]->rows)
            warm_columns(store->tables[i]);
}

static void warm_indexer(const ls_indexer *indexer) {
    const ls_grid *grid = &indexer->grid;
    LS_WARM(indexer, 1);
    LS_WARM(indexer->blocks, 1);
    LS_WARM(indexer->entities, indexer->member_count);
    LS_WARM(grid->members, grid->index.count);
    LS_WARM(grid->starts, (size_t)grid->width * grid->height);
    for (uint32_t i = 0; i < grid->column_count; i++)
        ls_warm(grid->columns[i], grid->index.count * sizeof(uint32_t));
}

static void warm_system(const ls_scheduled *system, uint32_t type_count) {
    const ls_cached_query *query = &system->rows;
    LS_WARM(system->access, type_count);
    LS_WARM(system->extras, system->extra_count);
    LS_WARM(query->visits, query->visit_count);
    LS_WARM(query->data, (size_t)query->visit_count * query->term_count);
    LS_WARM(system->batches, system->batch_count);
    if (system->indexer)
        warm_indexer(system->indexer);
}

void ls_world_warm(const ls_world *world) {
    const ls_schedule *schedule = &world->schedule;
    uint32_t type_count = world->schema->type_count;
    LS_WARM(world->seats.seats, world->seats.count);
    LS_WARM(world->mailboxes, type_count);
    LS_WARM(world->frame_cache.tables, world->frame_cache.frame.table_count);
    LS_WARM(world->frame_cache.components, world->frame_cache.component_capacity);
    LS_WARM(world->plans.block, ls_min_size(ls_arena_used(&world->plans), world->plans.capacity));
    LS_WARM(world->workers[0], 1);
    LS_WARM(schedule->by_wave, schedule->count);
    LS_WARM(schedule->systems, schedule->count);
    for (uint32_t i = 0; i < schedule->count; i++)
        LS_WARM(ls_call_at(world, 0, i, world->tick + 1), 1);
    for (uint32_t i = 0; i < schedule->count; i++)
        warm_system(&schedule->systems[i], type_count);
    warm_schema(world->schema);
    warm_store(&world->store);
}
