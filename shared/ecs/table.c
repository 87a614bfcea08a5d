#include "ecs/table.h"

#include "base/memory.h"
#include "ecs/copy.h"

enum { FIRST_CAPACITY = 16, STAGGERED_ROWS = 1024, STAGGER_LINES = 5, PAGE_LINES = 64 };

static void lay_out_columns(ls_table *table) {
    table->columns = ls_allocate(table->column_count, sizeof *table->columns);
    table->strides = ls_allocate(table->column_count, sizeof *table->strides);
    table->fields = ls_allocate(table->column_count, sizeof(const ls_column *));
    table->strides[0] = sizeof(ls_entity);
    uint32_t column = 1, bits = table->value_column_count;
    for (ls_table_component *component = table->components;
         component < table->components + table->component_count; component++) {
        component->first_column = column;
        component->enabled_column = component->layout->flags & LS_ENABLEABLE ? bits++ : 0;
        for (uint32_t i = 0; i < component->layout->column_count; i++, column++) {
            table->fields[column] = &component->layout->columns[i];
            table->strides[column] = component->layout->columns[i].native_size;
        }
    }
}

ls_table *ls_table_create(const ls_schema *schema, const uint16_t *types, uint32_t type_count) {
    ls_table *table = LS_NEW(ls_table);
    table->component_count = type_count;
    table->types = ls_allocate(type_count, sizeof *table->types);
    table->component_places = ls_allocate(schema->type_count, sizeof *table->component_places);
    table->components = ls_allocate(type_count, sizeof *table->components);
    table->descriptors = ls_allocate(type_count, sizeof(const ls_type *));
    table->value_column_count = 1;
    for (uint32_t i = 0; i < type_count; i++) {
        const ls_layout *layout = &schema->types[types[i]];
        LS_ASSERT(layout->role == LS_ROLE_COMPONENT && (!i || types[i - 1] < types[i]));
        table->types[i] = types[i];
        table->component_places[types[i]] = (uint16_t)(i + 1);
        table->components[i].layout = layout;
        table->descriptors[i] = layout->type;
        table->content |= layout->content;
        table->value_column_count += layout->column_count;
        table->column_count += (layout->flags & LS_ENABLEABLE) != 0;
    }
    table->column_count += table->value_column_count;
    lay_out_columns(table);
    return table;
}

// Columns that start at about the same offset in a memory page compete for a few cache sets, and
// the CPU mistakes a load from one for a load of what it has just stored in another. So each large
// column starts at an offset of its own, wherever the allocator puts its block. The byte before it
// holds its distance from the start of that block, in cache lines.
static uint8_t *allocate_column(uint32_t column, uint32_t capacity, size_t bytes) {
    if (capacity < STAGGERED_ROWS)
        return ls_allocate_aligned(bytes);
    uint8_t *block = ls_allocate_aligned((size_t)PAGE_LINES * LS_CACHE_LINE + bytes);
    size_t lines = PAGE_LINES -
                   ((uintptr_t)block / LS_CACHE_LINE - (size_t)column * STAGGER_LINES) % PAGE_LINES;
    uint8_t *start = block + lines * LS_CACHE_LINE;
    start[-1] = (uint8_t)lines;
    return start;
}

static void free_column(ls_table *table, uint32_t column) {
    uint8_t *start = table->columns[column];
    if (start && table->capacity >= STAGGERED_ROWS)
        start -= (size_t)start[-1] * LS_CACHE_LINE;
    ls_free_aligned(start);
}

void ls_table_destroy(ls_table *table) {
    for (uint32_t column = 0; column < table->column_count; column++)
        free_column(table, column);
    ls_block_hashes_free(&table->block_hashes);
    ls_free(table->types);
    ls_free(table->component_places);
    ls_free(table->components);
    ls_free(table->descriptors);
    ls_free(table->columns);
    ls_free(table->strides);
    ls_free(table->fields);
    ls_free(table->holes);
    ls_free(table->edges);
    ls_free(table);
}

static size_t bitmap_bytes(uint32_t rows) { return (size_t)ls_divide_up(rows, 64) * 8; }

static size_t column_bytes(const ls_table *table, uint32_t column, uint32_t rows) {
    if (column >= table->value_column_count)
        return bitmap_bytes(rows);
    uint64_t bytes = (uint64_t)rows * table->strides[column];
    return (size_t)ls_min_u64(bytes, SIZE_MAX / 2 + 1); // Too much on a 32-bit machine: abort.
}

void ls_table_grow(ls_table *table, uint32_t rows) {
    LS_ASSERT(table->rows <= table->capacity && rows > table->capacity);
    uint32_t capacity = ls_max_u32(ls_max_u32(rows, FIRST_CAPACITY), table->capacity * 2);
    for (uint32_t column = 0; column < table->column_count; column++) {
        size_t bytes = column_bytes(table, column, capacity);
        uint8_t *grown = allocate_column(column, capacity, bytes);
        if (column >= table->value_column_count)
            memset(grown, 0, bytes);
        if (table->rows)
            memcpy(grown, table->columns[column], column_bytes(table, column, table->rows));
        free_column(table, column);
        table->columns[column] = grown;
    }
    size_t had = bitmap_bytes(table->capacity), needed = bitmap_bytes(capacity);
    table->holes = ls_resize(table->holes, needed, 1);
    memset((uint8_t *)table->holes + had, 0, needed - had);
    ls_block_hashes_reserve(&table->block_hashes,
                            (size_t)ls_divide_up(capacity, LS_BLOCK_ROWS) * table->column_count);
    table->capacity = capacity;
}

void ls_table_truncate(ls_table *table, uint32_t rows) {
    LS_ASSERT(rows <= table->rows && !table->hole_count);
    if (rows == table->rows)
        return;
    for (uint32_t column = table->value_column_count; column < table->column_count; column++)
        ls_put_bits(table->columns[column], rows, table->rows - rows, false);
    ls_table_touch_rows(table, rows, 1);
    table->rows = rows;
}

void ls_table_load(const ls_table *table, const ls_table_component *component, uint32_t row,
                   void *value) {
    LS_DEBUG_ASSERT(row < table->rows);
    const ls_column *field = component->layout->columns;
    void *const *columns = table->columns + component->first_column;
    for (uint32_t i = 0, count = component->layout->column_count; i < count; i++, field++)
        ls_copy_value((uint8_t *)value + field->native_offset,
                      (const uint8_t *)columns[i] + (size_t)row * field->native_size,
                      field->native_size);
}

void ls_table_store(ls_table *table, const ls_table_component *component, uint32_t row,
                    const void *value) {
    LS_DEBUG_ASSERT(row < table->rows);
    const ls_column *field = component->layout->columns;
    void *const *columns = table->columns + component->first_column;
    uint8_t *stale =
        table->block_hashes.stale + ls_table_hash_index(table, component->first_column, row);
    for (uint32_t i = 0, count = component->layout->column_count; i < count; i++, field++) {
        ls_copy_value((uint8_t *)columns[i] + (size_t)row * field->native_size,
                      (const uint8_t *)value + field->native_offset, field->native_size);
        stale[i] = 1;
    }
    table->block_hashes.changed = true;
}

void ls_table_fill(ls_table *table, const ls_table_component *component, uint32_t first,
                   uint32_t count, const void *values, size_t stride) {
    LS_DEBUG_ASSERT(first + count <= table->rows);
    for (uint32_t i = 0; i < component->layout->column_count; i++) {
        const ls_column *field = &component->layout->columns[i];
        ls_copy_strided(ls_table_cell(table, component->first_column + i, first),
                        (const uint8_t *)values + field->native_offset, field->native_size, stride,
                        count);
    }
}
