// An archetype table: the rows of all entities that have one set of components, with a column for
// each field.
#ifndef LS_ECS_TABLE_H
#define LS_ECS_TABLE_H

#include "ecs/block_hashes.h"
#include "schema/schema.h"

// One component within a table.
typedef struct ls_table_component {
    const ls_layout *layout;
    uint32_t first_column;
    uint32_t enabled_column; // 0 unless it is enableable.
} ls_table_component;

typedef struct ls_table ls_table;

// A cached edge of the archetype graph: the table that has one component more or less.
typedef struct ls_edge {
    uint16_t type;
    ls_table *table;
} ls_edge;

// Column 0 holds the ids. The components' fields follow, and then their enabled bits.
struct ls_table {
    uint32_t rows, capacity;
    uint32_t number; // In order of creation, which never affects the state.
    uint32_t order;  // Its place among all tables, by `types`.
    uint32_t component_count, value_column_count, column_count;
    uint32_t content;           // The ls_content bits of all components.
    uint16_t *types;            // Rising.
    uint16_t *component_places; // By type id: its index in `components` plus one, or 0.
    ls_table_component *components;
    const ls_type **descriptors;
    void **columns; // This array never moves, so queries point into it.
    uint32_t *strides;
    const ls_column **fields;     // NULL for ids and bits.
    ls_block_hashes block_hashes; // By block, then column.

    // Rows that have left during a playback, which closes the gaps at its end.
    uint64_t *holes;
    uint32_t hole_count, first_hole;
    ls_table *next_holed;

    ls_edge *edges;
    uint32_t edge_count, edge_capacity;
};

ls_table *ls_table_create(const ls_schema *schema, const uint16_t *types, uint32_t type_count);
void ls_table_destroy(ls_table *table);
void ls_table_grow(ls_table *table, uint32_t rows);

static inline void ls_table_reserve(ls_table *table, uint32_t rows) {
    if (rows > table->capacity)
        ls_table_grow(table, rows);
}

// Drops the rows from `rows` on.
void ls_table_truncate(ls_table *table, uint32_t rows);

// NULL where the table lacks the component.
static inline const ls_table_component *ls_table_find_component(const ls_table *table,
                                                                uint32_t type) {
    return table->component_places[type] ? &table->components[table->component_places[type] - 1]
                                         : NULL;
}

static inline ls_entity *ls_table_ids(const ls_table *table) { return table->columns[0]; }

static inline uint8_t *ls_table_cell(const ls_table *table, uint32_t column, uint32_t row) {
    return (uint8_t *)table->columns[column] + (size_t)row * table->strides[column];
}

static inline size_t ls_table_hash_index(const ls_table *table, uint32_t column, uint32_t row) {
    return (size_t)(row / LS_BLOCK_ROWS) * table->column_count + column;
}

static inline void ls_table_touch_rows(ls_table *table, uint32_t first, uint32_t count) {
    ls_block_hashes_touch_rows(&table->block_hashes, table->column_count, first, count);
}

// Moves one component between a row and its C struct.
void ls_table_load(const ls_table *table, const ls_table_component *component, uint32_t row,
                   void *value);
void ls_table_store(ls_table *table, const ls_table_component *component, uint32_t row,
                    const void *value);
// Fills new rows from structs that lie `stride` apart, or all from one for a stride of 0.
void ls_table_fill(ls_table *table, const ls_table_component *component, uint32_t first,
                   uint32_t count, const void *values, size_t stride);

#endif
