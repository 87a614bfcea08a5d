// Presents a live world as a frame (schema/frame.h), which points at the world's own columns and
// copies none of them.
#include "base/memory.h"
#include "sim/state.h"
#include "sim/validate.h"

static void list_tables(ls_frame_cache *frame_cache, const ls_store *store) {
    size_t component_count = 0;
    for (uint32_t i = 0; i < store->table_count; i++)
        component_count += store->tables[i]->component_count;
    LS_RESERVE(frame_cache->tables, frame_cache->table_capacity, store->table_count);
    LS_RESERVE(frame_cache->components, frame_cache->component_capacity, component_count + 1);
    ls_frame_component *next = frame_cache->components;
    frame_cache->frame.tables = frame_cache->tables;
    frame_cache->frame.table_count = 0;
    uint32_t rows = 0;
    for (uint32_t order = 0; order < store->table_count; order++) {
        const ls_table *table = store->ordered[order];
        rows += table->rows;
        if (!table->rows)
            continue;
        frame_cache->tables[frame_cache->frame.table_count++] =
            (ls_frame_table){table->rows, table->component_count, ls_table_ids(table), next};
        for (const ls_table_component *component = table->components;
             component < table->components + table->component_count; component++)
            *next++ = (ls_frame_component){
                component->layout, table->columns + component->first_column,
                component->enabled_column ? table->columns[component->enabled_column] : NULL};
    }
    // Each live entity has exactly one row, and no playback is under way.
    LS_ASSERT(rows == ls_entities_alive(&store->entities) && !store->holed);
    frame_cache->version = store->version;
}

const ls_frame *ls_world_raw_frame(ls_world *world) {
    const ls_store *store = &world->store;
    ls_frame_cache *frame_cache = &world->frame_cache;
    if (frame_cache->version != store->version)
        list_tables(frame_cache, store);
    for (uint32_t id = 0; id < world->schema->type_count; id++)
        frame_cache->singletons[id] = ls_store_singleton(store, &world->schema->types[id]);
    ls_frame *frame = &frame_cache->frame;
    frame->schema = world->schema;
    frame->best_effort = world->policy == LS_POLICY_BEST_EFFORT;
    frame->ended = store->ended;
    frame->tick = world->tick;
    frame->seed = world->seed;
    frame->data_hash = ls_data_hash(world->data, LS_DATA_WHOLE);
    frame->seat_count = world->seats.count;
    frame->seats = world->seats.seats;
    frame->seat_statuses = world->seats.statuses;
    frame->held = world->seats.held;
    frame->singletons = frame_cache->singletons;
    frame->slot_count = store->entities.slot_count;
    frame->free_count = store->entities.free_count;
    frame->generations = store->entities.generations;
    frame->free_slots = store->entities.free_slots;
    frame->pending = ls_buffer_bytes(&world->pending);
    return frame;
}

// A block that is not stale was normalised when it was hashed.
static void normalise_table(ls_table *table) {
    if (!table->block_hashes.changed || !(table->content & (LS_HAS_FLOATS | LS_HAS_LOOSE_BYTES)))
        return;
    for (uint32_t first = 0; first < table->rows; first += LS_BLOCK_ROWS)
        for (uint32_t column = 1; column < table->value_column_count; column++)
            if (table->block_hashes.stale[ls_table_hash_index(table, column, first)])
                ls_normalise_column(table->fields[column], ls_table_cell(table, column, first),
                                    ls_min_u32(table->rows - first, LS_BLOCK_ROWS));
}

const ls_frame *ls_world_frame(ls_world *world) {
    ls_store *store = &world->store;
    for (uint32_t i = 0; i < store->table_count; i++)
        normalise_table(store->tables[i]);
    for (uint32_t id = 0; id < world->schema->type_count; id++)
        if (store->singletons[id].exists && store->singletons[id].block_hashes.changed)
            ls_normalise_value(&world->schema->types[id], store->singletons[id].value);
    return ls_world_raw_frame(world);
}
