#include "sim/prediction.h"

#include "sim/state.h"

static void make_disposable(ls_world *world) {
    world->disposable = world->tuning.hash_on_demand = true;
    ls_world_list_spawns(world);
}

bool ls_world_predict_from(ls_world *world, ls_world *source, ls_error *error) {
    LS_ASSERT(world != source && world->game == source->game && !source->fault.set);
    make_disposable(world);
    ls_arena_reset(&world->parsed);
    return ls_world_load_frame(world, ls_world_raw_frame(source), error);
}

bool ls_world_step_predicted(ls_world *world, const ls_inputs *inputs, bool presents,
                             ls_error *error) {
    make_disposable(world);
    world->skips_presentation = !presents;
    return ls_world_step(world, inputs, error);
}

void ls_world_list_spawns(ls_world *world) { world->store.lists_spawns = true; }

const ls_entity *ls_world_spawns(const ls_world *world, uint32_t *count) {
    *count = (uint32_t)(world->store.spawns.size / sizeof(ls_entity));
    return (const ls_entity *)world->store.spawns.data;
}

const uint16_t *ls_world_components(const ls_world *world, ls_entity entity, uint32_t *count) {
    const ls_location *at = ls_entities_find(&world->store.entities, entity);
    *count = at ? world->store.tables[at->table]->component_count : 0;
    return at ? world->store.tables[at->table]->types : NULL;
}

bool ls_world_read(const ls_world *world, ls_entity entity, uint16_t type, uint8_t *packed) {
    const ls_location *at = ls_entities_find(&world->store.entities, entity);
    const ls_table *table = at ? world->store.tables[at->table] : NULL;
    const ls_table_component *component = table ? ls_table_find_component(table, type) : NULL;
    for (uint32_t i = 0; component && packed && i < component->layout->column_count; i++) {
        const ls_column *column = &component->layout->columns[i];
        ls_column_pack(column, ls_table_cell(table, component->first_column + i, at->row),
                       packed + column->offset, 1);
    }
    return component != NULL;
}

bool ls_world_read_enabled(const ls_world *world, ls_entity entity, uint16_t type) {
    return ls_store_has(&world->store, entity, &world->schema->types[type], false);
}

bool ls_world_read_singleton(const ls_world *world, uint16_t type, uint8_t *packed) {
    const ls_layout *layout = &world->schema->types[type];
    const void *value = ls_store_singleton(&world->store, layout);
    if (value)
        ls_value_pack(layout, value, packed);
    return value != NULL;
}

const uint8_t *ls_world_held(const ls_world *world, ls_player player) {
    const ls_layout *input = world->schema->input;
    return input && ls_world_seat(world, player)->occupied
               ? world->seats.held + (size_t)player * input->size
               : NULL;
}
