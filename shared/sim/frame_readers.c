#include "sim/frame_readers.h"

#include "sim/state.h"

const ls_executor *ls_world_executor(const ls_world *world, uint32_t rows) {
    return ls_executor_for(world, rows);
}

const uint64_t *ls_world_block_hashes(const void *data, uint32_t frame_table, uint16_t type,
                                      uint32_t column, size_t *stride) {
    const ls_world *world = data;
    ls_table *const *at = world->store.ordered;
    while (!(*at)->rows || frame_table--) // A frame leaves out the empty tables.
        at++;
    const ls_table *table = *at;
    if (table->block_hashes.changed)
        return NULL;
    *stride = table->column_count;
    if (type == LS_NO_TYPE)
        return table->block_hashes.hashes;
    const ls_table_component *component = ls_table_find_component(table, type);
    bool is_field = column < component->layout->column_count;
    return table->block_hashes.hashes +
           (is_field ? component->first_column + column : component->enabled_column);
}
