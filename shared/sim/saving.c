// Saving a world as a snapshot, and restoring it from one. A restore checks the whole snapshot
// before it changes any state, so a bad snapshot leaves the world as it was.
#include "base/memory.h"
#include "sim/jobs.h"
#include "sim/public_seed.h"
#include "sim/validate.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>

static void save(ls_world *world, bool with_checksum, ls_buffer *out) {
    ls_require_own_release(world);
    const ls_frame *frame = ls_world_frame(world);
    ls_snapshot_write_on(ls_executor_for(world, frame->slot_count), frame, with_checksum, out);
}

void ls_world_save(ls_world *world, ls_buffer *out) { save(world, true, out); }
void ls_world_save_unchecked(ls_world *world, ls_buffer *out) { save(world, false, out); }

void ls_world_save_json(ls_world *world, ls_buffer *out) {
    ls_require_own_release(world);
    uint64_t hash = ls_world_hash(world);
    ls_snapshot_write_json(ls_world_frame(world), hash, out, NULL, NULL);
}

static void load_words(const ls_frame *frame, void *to, const void *from, size_t size,
                       uint32_t count) {
    if (LS_LITTLE_ENDIAN && count)
        memcpy(to, from, size * count);
    for (uint32_t i = 0; !LS_LITTLE_ENDIAN && i < count; i++)
        if (size == 8)
            ((uint64_t *)to)[i] = ls_frame_u64(frame, from, i);
        else
            ((uint32_t *)to)[i] = ls_frame_u32(frame, from, i);
}

static void load_allocator(ls_entities *entities, const ls_frame *frame) {
    ls_entities_reserve(entities, frame->slot_count);
    entities->slot_count = frame->slot_count;
    entities->free_count = frame->free_count;
    load_words(frame, entities->generations, frame->generations, 4, frame->slot_count);
    load_words(frame, entities->free_slots, frame->free_slots, 4, frame->free_count);
    for (uint32_t i = 0; i < frame->free_count; i++)
        entities->locations[entities->free_slots[i]].table = LS_NO_TABLE;
    ls_block_hashes_touch_rows(&entities->generation_hashes, 1, 0, frame->slot_count);
    ls_block_hashes_touch_rows(&entities->free_slot_hashes, 1, 0, frame->free_count);
}

static void load_column(const ls_frame *frame, const ls_column *column, const void *from, void *to,
                        uint32_t rows) {
    if (frame->packed)
        ls_column_unpack(column, from, to, rows);
    else
        memcpy(to, from, (size_t)rows * column->native_size);
}

static void load_table(ls_store *store, ls_table *table, const ls_frame *frame,
                       const ls_frame_table *saved) {
    // The snapshot was checked, so it lists each table once, with the components of this one.
    LS_ASSERT(!table->rows && table->component_count == saved->component_count);
    ls_table_reserve(table, saved->rows);
    table->rows = saved->rows;
    load_words(frame, ls_table_ids(table), saved->entities, 8, saved->rows);
    ls_entities_locate(&store->entities, (ls_location){table->number, 0}, table->rows,
                       ls_table_ids(table));
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_table_component *component = &table->components[i];
        for (uint32_t column = 0; column < component->layout->column_count; column++)
            load_column(frame, &component->layout->columns[column],
                        saved->components[i].columns[column],
                        table->columns[component->first_column + column], table->rows);
        if (component->enabled_column)
            load_words(frame, table->columns[component->enabled_column],
                       saved->components[i].enabled, 8, ls_divide_up(table->rows, 64));
    }
    ls_table_touch_rows(table, 0, table->rows);
}

// An empty table is no part of the state, so making them all changes nothing yet.
static ls_table **find_tables(ls_world *world, const ls_frame *frame, ls_error *error) {
    ls_table **tables = ls_arena_take(&world->parsed, frame->table_count * sizeof(ls_table *));
    for (uint32_t i = 0; i < frame->table_count; i++) {
        uint16_t types[LS_MAX_TYPES];
        for (uint32_t j = 0; j < frame->tables[i].component_count; j++)
            types[j] = frame->tables[i].components[j].layout->id;
        tables[i] = ls_store_table(&world->store, types, frame->tables[i].component_count, error);
        if (!tables[i])
            return NULL;
    }
    return tables;
}

static void load_store(ls_store *store, const ls_frame *frame, ls_table *const *tables) {
    for (uint32_t i = 0; i < store->table_count; i++)
        ls_table_truncate(store->tables[i], 0);
    load_allocator(&store->entities, frame);
    for (uint32_t i = 0; i < frame->table_count; i++)
        load_table(store, tables[i], frame, &frame->tables[i]);
    for (uint32_t id = 0; id < store->schema->type_count; id++) {
        const ls_layout *layout = &store->schema->types[id];
        store->singletons[id].exists = false;
        if (frame->singletons[id] && frame->packed)
            ls_value_unpack(layout, frame->singletons[id], ls_store_open_singleton(store, layout));
        else if (frame->singletons[id])
            memcpy(ls_store_open_singleton(store, layout), frame->singletons[id],
                   layout->native_size);
    }
    store->ended = frame->ended;
    store->version++;
}

bool ls_world_load_frame(ls_world *world, const ls_frame *frame, ls_error *error) {
    LS_ASSERT(!world->stepping);
    uint64_t data_hash = ls_data_hash(world->data, LS_DATA_WHOLE);
    if (frame->data_hash && frame->data_hash != data_hash)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the state was saved with other data: its `data_hash` is %016" PRIx64
                       ", and this world's is %016" PRIx64,
                       frame->data_hash, data_hash);
    if (frame->slot_count - frame->free_count > world->store.max_entities)
        return LS_FAIL(error, LS_ERROR_LIMIT,
                       "the snapshot has %u entities, and this world's limit is %u",
                       frame->slot_count - frame->free_count, world->store.max_entities);
    ls_table **tables = find_tables(world, frame, error);
    if (!tables)
        return false;
    load_store(&world->store, frame, tables);
    ls_world_load_outside_store(world, frame);
    return true;
}

void ls_world_load_outside_store(ls_world *world, const ls_frame *frame) {
    ls_seats_restore(&world->seats, frame);
    world->tick = frame->tick;
    if (!world->is_view && world->seed != frame->seed)
        world->public_seed = ls_public_seed_of(frame->seed);
    world->seed = frame->seed;
    // Serial and deterministic give the same state, so a snapshot does not choose between them.
    if (frame->best_effort || world->policy == LS_POLICY_BEST_EFFORT)
        world->policy = frame->best_effort ? LS_POLICY_BEST_EFFORT : LS_POLICY_DETERMINISTIC;
    world->pending.size = 0;
    ls_write_bytes(&world->pending, frame->pending.data, frame->pending.size);
    for (uint32_t i = 0; world->fault.set && i < world->worker_count; i++)
        world->workers[i]->placeholder = NULL;
    world->fault.set = false;
    ls_reset_tick(world);
    ls_jobs_restart(world);
}

bool ls_world_restore(ls_world *world, const void *bytes, size_t size, ls_error *error) {
    ls_require_own_release(world);
    ls_frame frame;
    ls_arena_reset(&world->parsed);
    return ls_expect_idle(world, error) &&
           ls_snapshot_read(world->schema, (ls_bytes){bytes, size}, &world->parsed, &frame,
                            error) &&
           ls_jobs_check_frame(world, &frame, error) && ls_world_load_frame(world, &frame, error);
}

bool ls_world_restore_json(ls_world *world, const char *text, size_t size, ls_error *error) {
    ls_require_own_release(world);
    ls_buffer snapshot = {0};
    bool ok = ls_snapshot_from_json(world->schema, text, size, &snapshot, error) &&
              ls_world_restore(world, snapshot.data, snapshot.size, error);
    ls_buffer_free(&snapshot);
    return ok;
}
