// A change to a single entity leaves one hole, which its table's last row fills. That is done here
// at once, without the groups and the bitmap of holes that changes.c needs, and with the same
// result.
#include "ecs/immediate.h"

#include "ecs/copy.h"

// A column of a table, and a row.
typedef struct cell {
    const ls_table *table;
    uint32_t column, row;
} cell;

// Copies `count` cells that lie in adjacent columns.
LS_INLINE void copy_cells(cell to, cell from, uint32_t count) {
    void *const *out = to.table->columns + to.column, *const *in =
                                                          from.table->columns + from.column;
    const uint32_t *strides = from.table->strides + from.column;
    for (uint32_t i = 0; i < count; i++) {
        size_t size = strides[i];
        ls_copy_value((uint8_t *)out[i] + to.row * size, (const uint8_t *)in[i] + from.row * size,
                      size);
    }
}

static void remove_row(ls_store *store, ls_table *table, uint32_t row) {
    uint32_t last = table->rows - 1;
    if (row != last) {
        store->entities.locations[ls_entity_index(ls_table_ids(table)[last])].row = row;
        copy_cells((cell){table, 0, row}, (cell){table, 0, last}, table->value_column_count);
        for (uint32_t column = table->value_column_count; column < table->column_count; column++)
            ls_put_bit(table->columns[column], row, ls_bit(table->columns[column], last));
        ls_table_touch_rows(table, row, 1);
    }
    ls_table_truncate(table, last);
    store->version++;
}

// A component that `from` lacks starts enabled.
static void copy_enabled_bits(ls_table *to, uint32_t row, const ls_table *from, uint32_t from_row) {
    for (const ls_table_component *component = to->components;
         component < to->components + to->component_count; component++) {
        const ls_table_component *source = ls_table_find_component(from, component->layout->id);
        if (component->enabled_column)
            ls_put_bit(to->columns[component->enabled_column], row,
                       !source || ls_bit(from->columns[source->enabled_column], from_row));
    }
}

// Removes the component, or adds it with this value if the entity lacks it.
static bool move_entity(ls_store *store, ls_location *at, const ls_layout *layout,
                        const void *value, ls_error *error) {
    ls_table *from = store->tables[at->table],
             *to = ls_store_neighbour(store, from, layout->id, error);
    if (!to)
        return false;
    const uint32_t from_row = at->row, row = to->rows;
    const bool adding = to->component_count > from->component_count;
    // The two tables have the same columns before the component's, and the same after them.
    const ls_table_component *component = ls_table_find_component(adding ? to : from, layout->id);
    const uint32_t before = component->first_column, after = before + layout->column_count;
    const cell to_rest = {to, adding ? after : before, row},
               from_rest = {from, adding ? before : after, from_row};
    ls_table_reserve(to, row + 1);
    *at = (ls_location){to->number, to->rows++};
    copy_cells((cell){to, 0, row}, (cell){from, 0, from_row}, before);
    copy_cells(to_rest, from_rest, to->value_column_count - to_rest.column);
    if (adding)
        ls_table_store(to, component, row, value);
    if (to->column_count > to->value_column_count)
        copy_enabled_bits(to, row, from, from_row);
    ls_table_touch_rows(to, row, 1);
    remove_row(store, from, from_row);
    return true;
}

static void destroy_entity(ls_store *store, const ls_location *at, ls_entity entity) {
    remove_row(store, store->tables[at->table], at->row);
    ls_entities_release(&store->entities, &entity, 1);
}

bool ls_store_change_now(ls_store *store, ls_command command, const ls_layout *layout,
                         const ls_targets *targets, ls_error *error) {
    if (targets->count == 1 && command <= LS_COMMAND_REMOVE) {
        ls_entity entity = ls_target_at(targets, 0);
        ls_location *at = ls_entities_find(&store->entities, entity);
        if (!at)
            return true;
        if (command == LS_COMMAND_DESTROY) {
            destroy_entity(store, at, entity);
            return true;
        }
        bool has = ls_table_find_component(store->tables[at->table], layout->id) != NULL;
        if (has == (command == LS_COMMAND_REMOVE))
            return move_entity(store, at, layout, targets->values, error);
    }
    if (!ls_store_prepare_change(store, command, layout, targets, error))
        return false;
    bool ok = ls_store_change(store, command, layout, targets, error);
    ls_store_settle(store);
    return ok;
}
