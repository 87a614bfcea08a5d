#include "sim/rows.h"

#include "base/cpu.h"
#include "ecs/copy.h"
#include "sim/state.h"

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
        const uint8_t *cell = ls_table_cell(table, component->first_column + i, at->row);
        if (column->content & ~(uint32_t)LS_HAS_ENTITIES)
            ls_column_pack(column, cell, packed + column->offset, 1);
        else
            ls_copy_value(packed + column->offset, cell, column->size);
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

uint64_t ls_world_sample(const ls_world *world, const ls_entity *group, uint64_t set,
                         const ls_sampling *what, ls_scalars *scalars) {
    void *const *columns[LS_GROUP_SIZE];
    uint32_t rows[LS_GROUP_SIZE];
    const ls_table *table = NULL;
    const ls_table_component *component = NULL;
    uint64_t found = 0;
    LS_FOR_EACH_PLACE(place, set) {
        const ls_location *at = ls_entities_find(&world->store.entities, group[place]);
        if (!at)
            continue;
        if (!table || table->number != at->table) {
            table = world->store.tables[at->table];
            component = ls_table_find_component(table, what->component->id);
        }
        if (!component || (what->newest_enabled && component->enabled_column &&
                           !ls_bit(table->columns[component->enabled_column], at->row)))
            continue;
        columns[place] = table->columns + component->first_column;
        rows[place] = at->row;
        found |= UINT64_C(1) << place;
    }
    for (uint32_t i = 0; i < what->column_count; i++) {
        uint32_t column = what->columns[i];
        ls_kind kind = what->component->columns[column].member->kind;
        size_t size = ls_kind_size(kind);
        if (kind == LS_KIND_FIXED || kind == LS_KIND_I32)
            LS_FOR_EACH_PLACE(place, found)
                scalars[i][place] = ((const int32_t *)columns[place][column])[rows[place]];
        else
            LS_FOR_EACH_PLACE(place, found) {
                const uint8_t *cell = (const uint8_t *)columns[place][column] + rows[place] * size;
                scalars[i][place] =
                    kind == LS_KIND_BOOL ? *cell != 0 : ls_scalar_load_native(kind, cell);
            }
    }
    return found;
}

// ---- Comparing.

static uint32_t live_generation(const ls_entities *entities, size_t slot) {
    uint32_t generation = entities->generations[slot];
    return entities->locations[slot].table == LS_NO_TABLE ? 0 : generation;
}

LS_INLINE uint64_t ls_world_changed_slots_inline(const ls_world *world, const uint32_t *generations,
                                                 uint32_t first, uint32_t count) {
    const ls_entities *entities = &world->store.entities;
    size_t held =
        first < entities->slot_count ? ls_min_u32(count, entities->slot_count - first) : 0;
    uint64_t changed = 0;
    for (size_t i = 0; i < held; i++)
        changed |= (uint64_t)(live_generation(entities, first + i) != generations[first + i]) << i;
    for (size_t i = held; i < count; i++)
        changed |= (uint64_t)(generations[first + i] != 0) << i;
    return changed;
}

LS_AVX2_DISPATCH(uint64_t, ls_world_changed_slots,
                 (const ls_world *world, const uint32_t *generations, uint32_t first,
                  uint32_t count),
                 (world, generations, first, count));

uint32_t ls_world_slot_count(const ls_world *world) { return world->store.entities.slot_count; }

ls_entity ls_world_entity_in(const ls_world *world, uint32_t slot) {
    const ls_entities *entities = &world->store.entities;
    uint64_t generation = slot < entities->slot_count ? live_generation(entities, slot) : 0;
    return generation ? generation << 32 | slot : LS_NO_ENTITY;
}

static bool have_same_components(const ls_table *a, const ls_table *b) {
    return a->component_count == b->component_count &&
           !memcmp(a->types, b->types, a->component_count * sizeof *a->types);
}

LS_INLINE bool cells_differ(const uint8_t *a, const uint8_t *b, size_t size) {
    return size == 4   ? memcmp(a, b, 4) != 0
           : size == 8 ? memcmp(a, b, 8) != 0
                       : memcmp(a, b, size) != 0;
}

// Those of up to 64 rows in which a column of two tables differs.
static uint64_t differing_rows(const ls_table *a, const ls_table *b, uint32_t column,
                               uint32_t first, uint32_t count) {
    const uint8_t *left = ls_table_cell(a, column, first), *right = ls_table_cell(b, column, first);
    size_t size = a->strides[column];
    uint64_t rows = 0;
    if (memcmp(left, right, count * size) == 0)
        return 0;
    for (uint32_t i = 0; i < count; i++, left += size, right += size)
        rows |= (uint64_t)cells_differ(left, right, size) << i;
    return rows;
}

// Whether the entity of a row has the same bytes in another row of `other`.
static bool has_only_moved(const ls_table *table, uint32_t row, const ls_table_component *component,
                           const ls_table *other, const ls_entities *entities) {
    const ls_location *at = ls_entities_find(entities, ls_table_ids(table)[row]);
    if (!at || at->table != other->number)
        return false;
    for (uint32_t column = component->first_column, end = column + component->layout->column_count;
         column < end; column++)
        if (cells_differ(ls_table_cell(table, column, row), ls_table_cell(other, column, at->row),
                         table->strides[column]))
            return false;
    return true;
}

// `other` may be NULL, and `entities` are those of its world.
static void list_changed_rows(const ls_table *table, const ls_table_component *component,
                              const ls_table *other, const ls_entities *entities, ls_buffer *ids) {
    uint32_t shared = other ? ls_min_u32(table->rows, other->rows) : 0;
    for (uint32_t first = 0; first < shared; first += LS_GROUP_SIZE) {
        uint32_t count = ls_min_u32(shared - first, LS_GROUP_SIZE);
        uint64_t moved = differing_rows(table, other, 0, first, count), rows = moved;
        for (uint32_t i = 0; i < component->layout->column_count && rows != ls_first_places(count);
             i++)
            rows |= differing_rows(table, other, component->first_column + i, first, count);
        // In a view, one entity more or less moves all the later rows of its table.
        LS_FOR_EACH_PLACE(row, rows)
            if (!(moved >> row & 1 &&
                  has_only_moved(table, first + (uint32_t)row, component, other, entities)))
                ls_write_bytes(ids, ls_table_ids(table) + first + row, sizeof(ls_entity));
    }
    ls_write_bytes(ids, ls_table_ids(table) + shared, (table->rows - shared) * sizeof(ls_entity));
}

void ls_world_list_changed(const ls_world *before, const ls_world *after, uint16_t type,
                           ls_buffer *ids) {
    for (uint32_t order = 0; order < before->store.table_count; order++) {
        const ls_table *table = before->store.ordered[order], *other = NULL;
        const ls_table_component *component = ls_table_find_component(table, type);
        if (!component || !table->rows)
            continue;
        // The search starts at the same place in the order, where the table usually is.
        for (uint32_t i = 0, count = after->store.table_count; i < count && !other; i++)
            if (have_same_components(table, after->store.ordered[(order + i) % count]))
                other = after->store.ordered[(order + i) % count];
        list_changed_rows(table, component, other, &after->store.entities, ids);
    }
}

// For cells whose bytes differ. Until they are normalised, that may not be so of their values.
static bool cells_agree(const ls_column *field, const uint8_t *a, const uint8_t *b) {
    if (field->content & LS_HAS_ENTITIES)
        return true;
    if (!field->content)
        return false;
    uint8_t *packed = ls_allocate(2, field->size);
    ls_column_pack(field, a, packed, 1);
    ls_column_pack(field, b, packed + field->size, 1);
    bool agree = memcmp(packed, packed + field->size, field->size) == 0;
    ls_free(packed);
    return agree;
}

bool ls_world_rows_agree(const ls_world *a, ls_entity in_a, const ls_world *b, ls_entity in_b,
                         bool predicted_only) {
    const ls_location *left = ls_entities_find(&a->store.entities, in_a);
    const ls_location *right = ls_entities_find(&b->store.entities, in_b);
    if (!left || !right)
        return false;
    const ls_table *table = a->store.tables[left->table], *other = b->store.tables[right->table];
    for (const ls_table_component *component = table->components;
         component < table->components + table->component_count; component++) {
        const ls_layout *layout = component->layout;
        if (layout->flags & LS_HIDDEN ||
            (predicted_only && !a->schedule.predicted_types[layout->id]))
            continue;
        const ls_table_component *its = ls_table_find_component(other, layout->id);
        if (!its)
            return false;
        for (uint32_t i = 0; i < layout->column_count; i++) {
            const uint8_t *cell = ls_table_cell(table, component->first_column + i, left->row);
            const uint8_t *its_cell = ls_table_cell(other, its->first_column + i, right->row);
            if (memcmp(cell, its_cell, table->strides[component->first_column + i]) != 0 &&
                !cells_agree(&layout->columns[i], cell, its_cell))
                return false;
        }
    }
    return true;
}
