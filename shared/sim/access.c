// An embedder's reads and changes between ticks.
#include "ecs/copy.h"
#include "ecs/immediate.h"
#include "sim/state.h"
#include "sim/validate.h"

const ls_type *ls_world_type(const ls_world *world, const char *name) {
    ls_require_own_release(world);
    const ls_layout *layout = ls_schema_find(world->schema, name);
    return layout ? layout->type : NULL;
}

static const ls_layout *resolve(ls_world *world, const ls_type *type, ls_error *error) {
    return ls_types_resolve(&world->store.types, type, error);
}

bool ls_world_check_type(ls_world *world, const ls_type *type, ls_error *error) {
    ls_require_own_release(world);
    return resolve(world, type, error);
}

// Returns the values to store: these, or a checked copy that lasts until the next call.
static const void *validated(ls_world *world, const ls_layout *layout, const ls_column *field,
                             const void *values, uint32_t rows, ls_error *error) {
    if (!ls_needs_validation(field ? field->content : layout->content) || !rows)
        return values;
    world->scratch.size = 0;
    ls_write_bytes(&world->scratch, values,
                   (size_t)rows * (field ? field->native_size : layout->native_size));
    void *copy = world->scratch.data;
    return (field ? ls_validate_column(layout, field, copy, rows, NULL, error)
                  : ls_validate_value(layout, copy, NULL, error))
               ? copy
               : NULL;
}

static const void *validated_value(ls_world *world, const ls_layout *layout, const void *data,
                                   ls_error *error) {
    return data ? validated(world, layout, NULL, data, 1, error) : layout->native_defaults;
}

typedef struct components {
    uint32_t count, type_count;
    const ls_layout *layouts[LS_MAX_SPAWN_VALUES];
    uint16_t types[LS_MAX_SPAWN_VALUES];
} components;

static bool add_component(ls_world *world, components *set, const ls_type *type, ls_error *error) {
    if (set->count == LS_MAX_SPAWN_VALUES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "a spawn takes at most %d values",
                       LS_MAX_SPAWN_VALUES);
    const ls_layout *layout = set->layouts[set->count++] = resolve(world, type, error);
    if (!layout || !ls_expect_role(layout, LS_ROLE_COMPONENT, error))
        return false;
    ls_insert_type(set->types, &set->type_count, layout->id);
    return true;
}

static ls_table *append(ls_world *world, const components *set, uint32_t count, ls_error *error) {
    ls_table *table = ls_expect_changeable(world, error)
                          ? ls_store_table(&world->store, set->types, set->type_count, error)
                          : NULL;
    return table && ls_store_append(&world->store, table, count, error) ? table : NULL;
}

ls_entity ls_world_spawn(ls_world *world, const ls_value *values, uint32_t value_count,
                         ls_error *error) {
    ls_require_own_release(world);
    components set;
    set.count = set.type_count = 0;
    for (uint32_t i = 0; i < value_count; i++)
        if (!add_component(world, &set, values[i].type, error) ||
            !validated_value(world, set.layouts[i], values[i].data, error))
            return LS_NO_ENTITY;
    ls_table *table = append(world, &set, 1, error);
    if (!table)
        return LS_NO_ENTITY;
    for (uint32_t i = 0; i < set.count; i++)
        ls_table_store(table, ls_table_find_component(table, set.layouts[i]->id), table->rows - 1,
                       validated_value(world, set.layouts[i], values[i].data, NULL));
    return ls_table_ids(table)[table->rows - 1];
}

static const void *source_column(const ls_column_source *source, uint32_t column) {
    const void *values = NULL;
    if (source->columns)
        memcpy(&values, (const uint8_t *)source->columns + column * sizeof values, sizeof values);
    return values;
}

static void fill_columns(ls_table *table, const ls_layout *layout, const ls_column_source *source,
                         uint32_t count) {
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *field = &layout->columns[i];
        const void *values = source_column(source, i);
        void *to =
            ls_table_cell(table, ls_table_find_component(table, layout->id)->first_column + i,
                          table->rows - count);
        ls_copy_strided(to, values ? values : layout->native_defaults + field->native_offset,
                        field->native_size, values ? field->native_size : 0, count);
        if (field->content & LS_HAS_LOOSE_BYTES)
            ls_column_tidy(field, to, count);
    }
}

bool ls_world_spawn_columns(ls_world *world, const ls_column_source *sources, uint32_t source_count,
                            uint32_t count, ls_entity *entities, ls_error *error) {
    ls_require_own_release(world);
    components set;
    set.count = set.type_count = 0;
    for (uint32_t i = 0; i < source_count; i++) {
        if (!add_component(world, &set, sources[i].type, error))
            return false;
        const ls_layout *layout = set.layouts[i];
        for (uint32_t column = 0; column < layout->column_count; column++) {
            const void *values = source_column(&sources[i], column);
            if (values && !validated(world, layout, &layout->columns[column], values, count, error))
                return false;
        }
    }
    ls_table *table = append(world, &set, count, error);
    if (!table)
        return false;
    for (uint32_t i = 0; i < set.count; i++)
        fill_columns(table, set.layouts[i], &sources[i], count);
    if (entities)
        memcpy(entities, ls_table_ids(table) + table->rows - count, count * sizeof *entities);
    return true;
}

bool ls_world_apply(ls_world *world, ls_command command, const ls_entity *entities, uint32_t count,
                    ls_value value, ls_error *error) {
    ls_require_own_release(world);
    bool typed = value.type && command != LS_COMMAND_DESTROY && command != LS_COMMAND_END_MATCH;
    const ls_layout *layout = typed ? resolve(world, value.type, error) : NULL;
    // A probe may change values, since that moves no row.
    bool probing = world->probe.after_stage &&
                   (command == LS_COMMAND_SET || command == LS_COMMAND_SET_SINGLETON);
    if ((typed && !layout) || !ls_command_check(command, layout, error) ||
        (!probing && !ls_expect_changeable(world, error)))
        return false;
    ls_targets targets = {.entities = (const uint8_t *)entities,
                          .stride = sizeof *entities,
                          .count = ls_command_has_target(command) ? count : 1};
    if (layout && ls_command_has_value(command)) {
        targets.values = validated_value(world, layout, value.data, error);
        if (!targets.values)
            return false;
    }
    return ls_store_change_now(&world->store, command, layout, &targets, error);
}

bool ls_world_alive(const ls_world *world, ls_entity entity) {
    ls_require_own_release(world);
    return ls_entities_find(&world->store.entities, entity) != NULL;
}

bool ls_world_has(ls_world *world, ls_entity entity, const ls_type *type) {
    ls_require_own_release(world);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout && ls_store_has(&world->store, entity, layout, true);
}

bool ls_world_is_enabled(ls_world *world, ls_entity entity, const ls_type *type) {
    ls_require_own_release(world);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout && ls_store_has(&world->store, entity, layout, false);
}

bool ls_world_get(ls_world *world, ls_entity entity, const ls_type *type, void *value) {
    ls_require_own_release(world);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout && ls_store_get(&world->store, entity, layout, value);
}

const void *ls_world_singleton(ls_world *world, const ls_type *type) {
    ls_require_own_release(world);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout ? ls_read_singleton(world, layout) : NULL;
}

uint32_t ls_world_count(ls_world *world, const ls_type *type) {
    ls_require_own_release(world);
    if (!type)
        return ls_entities_alive(&world->store.entities);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout ? ls_store_count(&world->store, layout) : 0;
}

uint32_t ls_world_tables(ls_world *world, const ls_type *type, ls_table_info *tables,
                         uint32_t capacity) {
    ls_require_own_release(world);
    const ls_layout *layout = resolve(world, type, NULL);
    return layout ? ls_store_list_tables(&world->store, layout, tables, capacity) : 0;
}

void ls_world_clear(ls_world *world) {
    ls_require_own_release(world);
    if (ls_expect_changeable(world, NULL))
        ls_store_clear(&world->store);
}
