// Spatial indexes over a query's rows, and sweeps over an index.
#ifndef LS_SIM_SPATIAL_H
#define LS_SIM_SPATIAL_H

#include "sim/state.h"
#include "spatial/grid.h"

typedef struct ls_indexed_field {
    uint16_t type;
    uint32_t column; // Within the component.
} ls_indexed_field;

typedef struct ls_indexer {
    ls_grid grid;
    ls_indexed_field fields[LS_GRID_MAX_COLUMNS];
    uint32_t sort_period;
    bool searched; // Some system has a `near` term, so ids are copied too.
    // Rows of all matching tables are numbered in table order, whatever their enabled bits.
    uint32_t member_count;
    uint32_t *first_members; // For this tick, by table number.
    ls_grid_block *blocks;
    ls_entity *entities;
    uint32_t block_capacity, entity_capacity;
    ls_buffer order, spare; // For sorting rows.
} ls_indexer;

typedef struct ls_sweeper {
    const ls_scheduled *index;
    const ls_layout *result;
    int32_t radius; // In coarse units.
    void **columns; // Of results, by member number.
    uint32_t capacity;
} ls_sweeper;

bool ls_indexer_init(ls_scheduled *system, ls_types *types, ls_error *error);
void ls_indexer_free(ls_indexer *indexer);
void ls_indexer_run(ls_world *world, ls_scheduled *system);
// Puts each table's rows in the order of the index, with those that it left out after them.
void ls_indexer_sort_rows(ls_world *world, ls_scheduled *system);

bool ls_sweeper_init(ls_scheduled *system, ls_error *error);
void ls_sweeper_free(ls_sweeper *sweeper);
void ls_sweeper_run(ls_world *world, ls_scheduled *system);
// The results for one table, as columns that its own row numbers index.
void **ls_sweeper_columns(const ls_scheduled *sweep, const ls_table *table, ls_arena *arena);

#endif
