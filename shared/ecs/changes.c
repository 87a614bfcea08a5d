// Adding or removing a component moves an entity's row to another table, and destroying it drops
// the row. Consecutive targets that lie in one table form a group, which is copied column by
// column. The rows that they leave are only marked in a bitmap of holes, so no other row moves
// until ls_store_settle closes the holes of each table in one pass.
#include "ecs/changes.h"

#include "ecs/copy.h"
#include <lockstep/world.h>

// Rows move this many at a time, column by column.
enum { GROUP = 256 };

// Adjacent targets that are alive, distinct and in one table.
typedef struct group {
    uint32_t count;
    bool adjacent; // Their rows are too, in order.
    uint32_t rows[GROUP];
} group;

static const uint8_t *value_at(const ls_targets *targets, uint32_t index) {
    return targets->values ? targets->values + index * targets->value_stride : NULL;
}

// Collects the next group of targets, and points their locations at `to`. An entity that is named
// twice has then left `from`, so it ends the group.
static void take_group(ls_store *store, const ls_targets *targets, uint32_t first,
                       const ls_table *from, ls_location to, group *taken) {
    const uint32_t limit = ls_min_u32(targets->count - first, GROUP), table = from->number;
    const uint32_t slot_count = store->entities.slot_count;
    const uint32_t *restrict generations = store->entities.generations;
    ls_location *restrict locations = store->entities.locations;
    const ls_targets list = *targets;
    uint32_t count = 0;
    for (; count < limit; count++) {
        ls_entity entity = ls_target_at(&list, first + count);
        uint32_t slot = ls_entity_index(entity);
        if (slot >= slot_count || generations[slot] != ls_entity_generation(entity) ||
            locations[slot].table != table)
            break;
        taken->rows[count] = locations[slot].row;
        locations[slot] = (ls_location){to.table, to.row + count};
    }
    LS_ASSERT(count > 0);
    uint32_t mismatches = 0;
    for (uint32_t i = 0; i < count; i++)
        mismatches |= taken->rows[i] - taken->rows[0] - i;
    taken->count = count;
    taken->adjacent = !mismatches;
}

static void make_holes(ls_store *store, ls_table *table, const group *left) {
    if (!table->hole_count) {
        table->first_hole = UINT32_MAX;
        table->next_holed = store->holed;
        store->holed = table;
    }
    table->hole_count += left->count;
    if (left->adjacent) {
        ls_put_bits(table->holes, left->rows[0], left->count, true);
        table->first_hole = ls_min_u32(table->first_hole, left->rows[0]);
        return;
    }
    uint32_t first = table->first_hole;
    for (uint32_t i = 0; i < left->count; i++) {
        table->holes[left->rows[i] / 64] |= UINT64_C(1) << left->rows[i] % 64;
        first = ls_min_u32(first, left->rows[i]);
    }
    table->first_hole = first;
}

static void copy_group(void *to, const ls_table *from, uint32_t column, const group *moved) {
    size_t stride = from->strides[column];
    if (moved->count == 1)
        ls_copy_value(to, ls_table_cell(from, column, moved->rows[0]), stride);
    else if (moved->adjacent)
        memcpy(to, ls_table_cell(from, column, moved->rows[0]), stride * moved->count);
    else
        ls_copy_gathered(to, from->columns[column], stride, moved->rows, moved->count);
}

static void append_group(ls_table *to, const ls_table *from, const group *moved) {
    LS_DEBUG_ASSERT(to != from && to->rows + moved->count <= to->capacity);
    copy_group(ls_table_cell(to, 0, to->rows), from, 0, moved);
    for (const ls_table_component *component = to->components;
         component < to->components + to->component_count; component++) {
        const ls_table_component *source = ls_table_find_component(from, component->layout->id);
        for (uint32_t i = 0; source && i < component->layout->column_count; i++)
            copy_group(ls_table_cell(to, component->first_column + i, to->rows), from,
                       source->first_column + i, moved);
        for (uint32_t i = 0; component->enabled_column && i < moved->count; i++)
            ls_put_bit(to->columns[component->enabled_column], to->rows + i,
                       !source || ls_bit(from->columns[source->enabled_column], moved->rows[i]));
    }
    ls_table_touch_rows(to, to->rows, moved->count);
    to->rows += moved->count;
}

static void destroy_each(ls_store *store, const ls_targets *targets) {
    for (uint32_t next = 0; next < targets->count;) {
        const ls_location *at = ls_entities_find(&store->entities, ls_target_at(targets, next));
        if (!at) {
            next++;
            continue;
        }
        ls_table *table = store->tables[at->table];
        group left;
        ls_entity ids[GROUP];
        take_group(store, targets, next, table, (ls_location){LS_NO_TABLE, 0}, &left);
        copy_group(ids, table, 0, &left);
        ls_entities_release(&store->entities, ids, left.count);
        make_holes(store, table, &left);
        next += left.count;
    }
}

static bool move_each(ls_store *store, const ls_layout *layout, const ls_targets *targets,
                      bool adding, ls_error *error) {
    for (uint32_t next = 0; next < targets->count;) {
        const ls_location *at = ls_entities_find(&store->entities, ls_target_at(targets, next));
        ls_table *from = at ? store->tables[at->table] : NULL;
        const ls_table_component *had = from ? ls_table_find_component(from, layout->id) : NULL;
        if (!from || (had != NULL) == adding) {
            if (had)
                ls_table_store(from, had, at->row, value_at(targets, next));
            next++;
            continue;
        }
        ls_table *to = ls_store_neighbour(store, from, layout->id, error);
        if (!to)
            return false;
        uint32_t first = to->rows;
        group moved;
        take_group(store, targets, next, from, (ls_location){to->number, first}, &moved);
        ls_table_reserve(to, first + moved.count);
        append_group(to, from, &moved);
        if (adding)
            ls_table_fill(to, ls_table_find_component(to, layout->id), first, moved.count,
                          value_at(targets, next), targets->value_stride);
        make_holes(store, from, &moved);
        next += moved.count;
    }
    return true;
}

static void switch_each(ls_store *store, const ls_layout *layout, const ls_targets *targets,
                        bool enabled) {
    for (uint32_t i = 0; i < targets->count; i++) {
        const ls_location *at = ls_entities_find(&store->entities, ls_target_at(targets, i));
        const ls_table_component *component =
            at ? ls_table_find_component(store->tables[at->table], layout->id) : NULL;
        if (!component)
            continue;
        ls_table *table = store->tables[at->table];
        ls_put_bit(table->columns[component->enabled_column], at->row, enabled);
        ls_block_hashes_touch(&table->block_hashes,
                              ls_table_hash_index(table, component->enabled_column, at->row));
        table->block_hashes.changed = true;
    }
}

// A hole still holds the id of the entity that left it, which may since have come back.
static bool empty_table(ls_store *store, ls_table *table, const ls_layout *layout,
                        ls_error *error) {
    for (uint32_t row = 0, end; row < table->rows; row = end + 1) {
        for (end = row; end < table->rows && !ls_bit(table->holes, end);)
            end++;
        ls_targets targets = {.entities = ls_table_cell(table, 0, row),
                              .stride = sizeof(ls_entity),
                              .count = end - row};
        if (!move_each(store, layout, &targets, false, error))
            return false;
    }
    return true;
}

static bool clear_component(ls_store *store, const ls_layout *layout, ls_error *error) {
    const ls_implementers *list = &store->types.implementers[layout->id];
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t order = 0; order < store->table_count; order++) {
            ls_table *table = store->ordered[order];
            if (table->component_places[list->items[i].layout->id] &&
                !empty_table(store, table, list->items[i].layout, error))
                return false;
            order = table->order; // A new table may have gone in before it.
        }
    return true;
}

static bool make_tables_for_moves(ls_store *store, const ls_layout *layout,
                                  const ls_targets *targets, bool adding, ls_error *error) {
    // Each table that loses rows sends them to one other, so far from the limit nothing can fail.
    if (store->table_count + ls_min_u32(store->table_count, targets->count) <= LS_MAX_TABLES)
        return true;
    for (uint32_t i = 0; i < targets->count; i++) {
        const ls_location *at = ls_entities_find(&store->entities, ls_target_at(targets, i));
        ls_table *from = at ? store->tables[at->table] : NULL;
        if (from && (from->component_places[layout->id] != 0) != adding &&
            !ls_store_neighbour(store, from, layout->id, error))
            return false;
    }
    return true;
}

// A row passes through one table for each implementer that it loses.
static bool make_tables_for_clear(ls_store *store, const ls_layout *layout, ls_error *error) {
    const ls_implementers *list = &store->types.implementers[layout->id];
    for (uint32_t number = 0; number < store->table_count; number++) {
        ls_table *table = store->tables[number];
        for (uint32_t i = 0; store->tables[number]->rows && i < list->count; i++) {
            uint16_t type = list->items[i].layout->id;
            if (table->component_places[type])
                table = ls_store_neighbour(store, table, type, error);
            if (!table)
                return false;
        }
    }
    return true;
}

bool ls_store_prepare_change(ls_store *store, ls_command command, const ls_layout *layout,
                             const ls_targets *targets, ls_error *error) {
    uint32_t table_count = store->table_count;
    bool made = true;
    if (command == LS_COMMAND_ADD || command == LS_COMMAND_REMOVE)
        made = make_tables_for_moves(store, layout, targets, command == LS_COMMAND_ADD, error);
    else if (command == LS_COMMAND_CLEAR)
        made = make_tables_for_clear(store, layout, error);
    if (!made)
        ls_store_drop_tables(store, table_count);
    return made;
}

bool ls_command_check(ls_command command, const ls_layout *layout, ls_error *error) {
    if (command <= LS_COMMAND_SPAWN || command > LS_COMMAND_END_MATCH)
        return LS_FAIL(error, LS_ERROR_INVALID, "%d is not a command that changes what exists",
                       (int)command);
    if (command == LS_COMMAND_DESTROY || command == LS_COMMAND_END_MATCH)
        return true;
    if (!layout)
        return LS_FAIL(error, LS_ERROR_INVALID, "a command names no type");
    if (command == LS_COMMAND_CLEAR && layout->role == LS_ROLE_TRAIT)
        return true;
    if (!ls_expect_role(layout, command <= LS_COMMAND_CLEAR ? LS_ROLE_COMPONENT : LS_ROLE_SINGLETON,
                        error))
        return false;
    bool switches = command == LS_COMMAND_ENABLE || command == LS_COMMAND_DISABLE;
    if (switches && !(layout->flags & LS_ENABLEABLE))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "`%s` is not enableable; declare it with LS_ENABLEABLE", layout->name);
    if (command == LS_COMMAND_REMOVE_SINGLETON && !(layout->flags & LS_OPTIONAL))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "`%s` always exists; declare it with LS_OPTIONAL to remove it",
                       layout->name);
    return true;
}

bool ls_store_change(ls_store *store, ls_command command, const ls_layout *layout,
                     const ls_targets *targets, ls_error *error) {
    store->version += command != LS_COMMAND_SET && command <= LS_COMMAND_CLEAR;
    switch (command) {
    case LS_COMMAND_DESTROY:
        destroy_each(store, targets);
        break;
    case LS_COMMAND_ADD:
    case LS_COMMAND_REMOVE:
        return move_each(store, layout, targets, command == LS_COMMAND_ADD, error);
    case LS_COMMAND_SET:
        for (uint32_t i = 0; i < targets->count; i++)
            ls_store_put(store, ls_target_at(targets, i), layout, value_at(targets, i));
        break;
    case LS_COMMAND_ENABLE:
    case LS_COMMAND_DISABLE:
        switch_each(store, layout, targets, command == LS_COMMAND_ENABLE);
        break;
    case LS_COMMAND_CLEAR:
        return clear_component(store, layout, error);
    case LS_COMMAND_SET_SINGLETON:
        memmove(ls_store_open_singleton(store, layout),
                targets->values + (targets->count - 1) * targets->value_stride,
                layout->native_size);
        break;
    case LS_COMMAND_REMOVE_SINGLETON:
        store->singletons[layout->id].exists = false;
        break;
    default:
        LS_ASSERT(command == LS_COMMAND_END_MATCH);
        store->ended = true;
    }
    return true;
}

bool ls_store_append(ls_store *store, ls_table *table, uint64_t count, ls_error *error) {
    if (count > store->max_entities - ls_entities_alive(&store->entities))
        return LS_FAIL(error, LS_ERROR_LIMIT, "the world would pass its limit of %u entities",
                       store->max_entities);
    uint32_t first = table->rows, added = (uint32_t)count;
    ls_table_reserve(table, first + ls_max_u32(added, 1));
    ls_entities_issue(&store->entities, (ls_location){table->number, first}, added,
                      ls_table_ids(table) + first);
    if (store->lists_spawns)
        ls_write_bytes(&store->spawns, ls_table_ids(table) + first, added * sizeof(ls_entity));
    for (uint32_t column = table->value_column_count; column < table->column_count; column++)
        ls_put_bits(table->columns[column], first, added, true);
    ls_table_touch_rows(table, first, added);
    table->rows += added;
    store->version++;
    return true;
}

// The first row from `row` on that is, or is not, a hole. There must be one.
static uint32_t next_row(const ls_table *table, uint32_t row, bool hole) {
    uint64_t flip = hole ? 0 : UINT64_MAX, word = (table->holes[row / 64] ^ flip) >> row % 64;
    while (!word) {
        row = (row / 64 + 1) * 64;
        word = table->holes[row / 64] ^ flip;
    }
    return row + (uint32_t)__builtin_ctzll(word);
}

static void fill_holes(ls_store *store, ls_table *table, const uint32_t *to, const uint32_t *from,
                       uint32_t count) {
    for (uint32_t column = 0; column < table->value_column_count; column++)
        ls_copy_within(table->columns[column], table->strides[column], to, from, count);
    for (uint32_t column = table->value_column_count; column < table->column_count; column++)
        for (uint32_t i = 0; i < count; i++)
            ls_put_bit(table->columns[column], to[i], ls_bit(table->columns[column], from[i]));
    for (uint32_t i = 0; i < count; i++) {
        ls_location *at = &store->entities.locations[ls_entity_index(ls_table_ids(table)[to[i]])];
        LS_DEBUG_ASSERT(at->table == table->number && at->row == from[i]);
        at->row = to[i];
        if (!i || to[i] / LS_BLOCK_ROWS != to[i - 1] / LS_BLOCK_ROWS)
            ls_table_touch_rows(table, to[i], 1);
    }
}

static void close_holes(ls_store *store, ls_table *table) {
    LS_ASSERT(table->hole_count <= table->rows && ls_bit(table->holes, table->first_hole));
    uint32_t kept = table->rows - table->hole_count, count = 0, to[GROUP], from[GROUP];
    for (uint32_t hole = table->first_hole, mover = kept, left = table->hole_count; hole < kept;) {
        mover = next_row(table, mover, false);
        to[count] = hole;
        from[count++] = mover++;
        hole = --left ? next_row(table, hole + 1, true) : kept;
        if (count == GROUP || hole >= kept) {
            fill_holes(store, table, to, from, count);
            count = 0;
        }
    }
    size_t first_word = table->first_hole / 64, end_word = ls_divide_up(table->rows, 64);
    memset(table->holes + first_word, 0, (end_word - first_word) * sizeof *table->holes);
    table->hole_count = 0;
    ls_table_truncate(table, kept);
}

void ls_store_settle(ls_store *store) {
    for (; store->holed; store->holed = store->holed->next_holed)
        close_holes(store, store->holed);
}

void ls_store_clear(ls_store *store) {
    for (uint32_t order = 0; order < store->table_count; order++) {
        ls_table *table = store->ordered[order];
        ls_entities_release(&store->entities, ls_table_ids(table), table->rows);
        ls_table_truncate(table, 0);
    }
    store->version++;
}
