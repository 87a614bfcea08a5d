#include "sim/view_world.h"

#include "sim/predicted.h"
#include "sim/state.h"

ls_world *ls_view_world_create(const ls_game *game, const ls_view_source *source,
                               const ls_world_options *options, ls_error *error) {
    return ls_world_create_from(game, options, source, error);
}

static ls_frame_component default_component(const ls_layout *layout, uint32_t rows,
                                            ls_arena *arena) {
    void **columns = (void **)ls_arena_take(arena, layout->column_count * sizeof(void *));
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        uint8_t *values = columns[i] = ls_arena_take(arena, (size_t)rows * column->size);
        for (uint32_t row = 0; row < rows; row++)
            memcpy(values + (size_t)row * column->size, layout->defaults + column->offset,
                   column->size);
    }
    uint8_t *enabled = ls_arena_take_zeroed(arena, (size_t)ls_divide_up(rows, 64) * 8);
    for (uint32_t row = 0; row < rows; row++)
        enabled[row / 8] |= (uint8_t)(1u << row % 8);
    return (ls_frame_component){layout, columns, enabled};
}

static bool is_scratch(const ls_world *world, uint32_t type) {
    return world->schedule.predicted_types[type] && world->schema->types[type].flags & LS_HIDDEN;
}

static bool add_scratch(ls_world *world, ls_frame_table *table, bool has_scratch, ls_error *error) {
    uint16_t ids[LS_MAX_TYPES];
    uint32_t count = table->component_count;
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = table->components[i].layout->id;
        // The fingerprint leaves audiences out. Two tables of the view could otherwise become one.
        if (world->schema->types[ids[i]].flags & LS_HIDDEN)
            return LS_FAIL(error, LS_ERROR_VERSION, "the server shows `%s`, which this game hides",
                           world->schema->types[ids[i]].name);
    }
    if (has_scratch)
        ls_add_scratch_components(&world->schedule, &world->store.types, ids, &count);
    if (count == table->component_count)
        return true;
    ls_frame_component *all = ls_arena_take(&world->parsed, count * sizeof *all);
    for (uint32_t i = 0, shown = 0; i < count; i++)
        all[i] = world->schema->types[ids[i]].flags & LS_HIDDEN
                     ? default_component(&world->schema->types[ids[i]], table->rows, &world->parsed)
                     : table->components[shown++];
    table->components = all;
    table->component_count = count;
    return true;
}

bool ls_view_world_load(ls_world *world, const ls_frame *view, ls_error *error) {
    const ls_schema *schema = world->schema;
    LS_ASSERT(world->is_view && view->packed);
    if (view->schema->fingerprint != schema->fingerprint)
        return LS_FAIL(error, LS_ERROR_VERSION, "the view is of a game with other types");
    if (view->seat_count > schema->max_players)
        return LS_FAIL(error, LS_ERROR_VERSION, "the view has %u seats, and this game has %u",
                       view->seat_count, schema->max_players);
    if (!ls_expect_idle(world, error))
        return false;
    ls_arena_reset(&world->parsed);
    ls_frame frame = *view;
    ls_frame_table *tables = ls_arena_take(&world->parsed, view->table_count * sizeof *tables);
    bool has_scratch = false;
    for (uint32_t id = 0; id < schema->type_count; id++)
        has_scratch |= is_scratch(world, id);
    for (uint32_t i = 0; i < view->table_count; i++) {
        tables[i] = view->tables[i];
        if (!add_scratch(world, &tables[i], has_scratch, error))
            return false;
    }
    frame.tables = tables;
    if (!ls_world_load_frame(world, &frame, error))
        return false;
    // In any world, only an optional singleton may be absent.
    for (uint32_t id = 0; id < schema->type_count; id++) {
        const ls_layout *layout = &schema->types[id];
        if (ls_is_singleton(layout) && !view->singletons[id] &&
            (is_scratch(world, id) || !(layout->flags & LS_OPTIONAL)))
            ls_value_unpack(layout, layout->defaults,
                            ls_store_open_singleton(&world->store, layout));
    }
    return true;
}
