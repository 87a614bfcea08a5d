// Lending the state as a frame, and replacing it from one.
#include "base/memory.h"
#include "sim/jobs.h"
#include "sim/validate.h"
#include "snapshot/snapshot.h"

static void list_tables(ls_lent_frame *lent, const ls_store *store) {
    size_t part_count = 0;
    for (uint32_t i = 0; i < store->table_count; i++)
        part_count += store->tables[i]->part_count;
    LS_RESERVE(lent->tables, lent->table_capacity, store->table_count);
    LS_RESERVE(lent->components, lent->component_capacity, part_count + 1);
    ls_frame_component *component = lent->components;
    lent->frame.tables = lent->tables;
    lent->frame.table_count = 0;
    for (uint32_t order = 0; order < store->table_count; order++) {
        const ls_table *table = store->ordered[order];
        if (!table->rows)
            continue;
        lent->tables[lent->frame.table_count++] =
            (ls_frame_table){table->rows, table->part_count, ls_table_ids(table), component};
        for (const ls_table_component *part = table->parts; part < table->parts + table->part_count;
             part++)
            *component++ = (ls_frame_component){
                part->layout, table->columns + part->first_column,
                part->enabled_column ? table->columns[part->enabled_column] : NULL};
    }
    lent->version = store->version;
}

const ls_frame *ls_world_outline(ls_world *world) {
    const ls_store *store = &world->store;
    ls_lent_frame *lent = &world->lent;
    if (lent->version != store->version)
        list_tables(lent, store);
    for (uint32_t id = 0; id < world->schema->type_count; id++)
        lent->singletons[id] = ls_store_singleton(store, &world->schema->types[id]);
    ls_frame *frame = &lent->frame;
    frame->schema = world->schema;
    frame->best_effort = world->policy == LS_POLICY_BEST_EFFORT;
    frame->ended = store->ended;
    frame->tick = world->tick;
    frame->seed = world->seed;
    frame->seat_count = world->seats.count;
    frame->seats = world->seats.seats;
    frame->held = world->seats.held;
    frame->singletons = lent->singletons;
    frame->slot_count = store->entities.slot_count;
    frame->free_count = store->entities.free_count;
    frame->generations = store->entities.generations;
    frame->free_slots = store->entities.free_slots;
    frame->pending = ls_buffer_bytes(&world->pending);
    return frame;
}

// A block that is not stale was normalised when it was hashed.
static void normalise_table(ls_table *table) {
    if (!table->leaves.changed || !(table->content & (LS_HAS_FLOATS | LS_HAS_LOOSE_BYTES)))
        return;
    for (uint32_t first = 0; first < table->rows; first += LS_BLOCK_ROWS)
        for (uint32_t column = 1; column < table->value_column_count; column++)
            if (table->leaves.stale[ls_table_leaf(table, column, first)])
                ls_normalise_column(table->fields[column], ls_table_cell(table, column, first),
                                    ls_min_u32(table->rows - first, LS_BLOCK_ROWS));
}

const ls_frame *ls_world_frame(ls_world *world) {
    ls_store *store = &world->store;
    for (uint32_t i = 0; i < store->table_count; i++)
        normalise_table(store->tables[i]);
    for (uint32_t id = 0; id < world->schema->type_count; id++)
        if (store->singletons[id].exists && store->singletons[id].leaves.changed)
            ls_normalise_value(&world->schema->types[id], store->singletons[id].value);
    return ls_world_outline(world);
}

void ls_world_save(ls_world *world, ls_buffer *out) {
    ls_snapshot_write(ls_world_frame(world), true, out);
}

void ls_world_save_unchecked(ls_world *world, ls_buffer *out) {
    ls_snapshot_write(ls_world_frame(world), false, out);
}

void ls_world_save_json(ls_world *world, ls_buffer *out) {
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
    ls_leaves_touch_rows(&entities->generation_leaves, 1, 0, frame->slot_count);
    ls_leaves_touch_rows(&entities->free_leaves, 1, 0, frame->free_count);
}

static void load_table(ls_store *store, ls_table *table, const ls_frame *frame,
                       const ls_frame_table *saved) {
    ls_table_reserve(table, saved->rows);
    table->rows = saved->rows;
    load_words(frame, ls_table_ids(table), saved->entities, 8, saved->rows);
    ls_entities_locate(&store->entities, (ls_location){table->number, 0}, table->rows,
                       ls_table_ids(table));
    for (uint32_t i = 0; i < table->part_count; i++) {
        const ls_table_component *part = &table->parts[i];
        for (uint32_t column = 0; column < part->layout->column_count; column++)
            ls_column_unpack(&part->layout->columns[column], saved->components[i].columns[column],
                             table->columns[part->first_column + column], table->rows);
        if (part->enabled_column)
            load_words(frame, table->columns[part->enabled_column], saved->components[i].enabled, 8,
                       ls_divide_up(table->rows, 64));
    }
    ls_table_touch_rows(table, 0, table->rows);
}

// An empty table is no part of the state, so making them all changes nothing yet.
static ls_table **find_tables(ls_world *world, const ls_frame *frame, ls_error *error) {
    ls_table **tables = ls_arena_take(&world->parsed, frame->table_count * sizeof(ls_table *));
    for (uint32_t i = 0; i < frame->table_count; i++) {
        uint16_t types[LS_MAX_TYPES];
        for (uint32_t part = 0; part < frame->tables[i].component_count; part++)
            types[part] = frame->tables[i].components[part].layout->id;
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
        if (frame->singletons[id])
            ls_value_unpack(layout, frame->singletons[id], ls_store_open_singleton(store, layout));
    }
    store->ended = frame->ended;
    store->version++;
}

bool ls_world_restore(ls_world *world, const void *bytes, size_t size, ls_error *error) {
    ls_frame frame;
    ls_arena_reset(&world->parsed);
    if (!ls_expect_idle(world, error) ||
        !ls_snapshot_read(world->schema, (ls_bytes){bytes, size}, &world->parsed, &frame, error) ||
        !ls_jobs_check_frame(world, &frame, error))
        return false;
    if (frame.slot_count - frame.free_count > world->store.max_entities)
        return LS_FAIL(error, LS_ERROR_LIMIT,
                       "the snapshot has %u entities, and this world's limit is %u",
                       frame.slot_count - frame.free_count, world->store.max_entities);
    ls_table **tables = find_tables(world, &frame, error);
    if (!tables)
        return false;
    load_store(&world->store, &frame, tables);
    ls_seats_restore(&world->seats, &frame);
    world->tick = frame.tick;
    world->seed = frame.seed;
    // Serial and deterministic give the same state, so a snapshot does not choose between them.
    if (frame.best_effort || world->policy == LS_POLICY_BEST_EFFORT)
        world->policy = frame.best_effort ? LS_POLICY_BEST_EFFORT : LS_POLICY_DETERMINISTIC;
    world->pending.size = 0;
    ls_write_bytes(&world->pending, frame.pending.data, frame.pending.size);
    for (uint32_t i = 0; world->fault.set && i < world->worker_count; i++)
        world->workers[i]->decoy = NULL;
    world->fault.set = false;
    ls_reset_tick(world);
    ls_jobs_restart(world);
    return true;
}

bool ls_world_restore_json(ls_world *world, const char *text, size_t size, ls_error *error) {
    ls_buffer snapshot = {0};
    bool ok = ls_snapshot_from_json(world->schema, text, size, &snapshot, error) &&
              ls_world_restore(world, snapshot.data, snapshot.size, error);
    ls_buffer_free(&snapshot);
    return ok;
}
