// Lets a system hash the rows that it has just written. See incremental_hash.c.
#ifndef LS_SIM_INCREMENTAL_HASH_H
#define LS_SIM_INCREMENTAL_HASH_H

#include "ecs/table.h"

// Hashes the stale blocks in a range of blocks and columns. With no `scratch` it skips columns that
// need packing, and threads may then do different blocks at once.
void ls_refresh_block_hashes(ls_table *table, uint32_t first_block, uint32_t end_block,
                             uint32_t first_column, uint32_t column_count, ls_buffer *scratch);

#endif
