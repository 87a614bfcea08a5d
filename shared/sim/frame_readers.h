// What helps a reader of a large world's frame: the world's threads, and what has not changed.
#ifndef LS_SIM_FRAME_READERS_H
#define LS_SIM_FRAME_READERS_H

#include "schema/frame.h"
#include <lockstep/world.h>

// The executor that a loop over this many rows should use, or NULL for the calling thread.
const ls_executor *ls_world_executor(const ls_world *world, uint32_t rows);

// The hashes of a column of the world's frame: one for each LS_BLOCK_ROWS, `stride` apart. NULL
// if its table has been written since the last ls_world_hash.
const uint64_t *ls_world_block_hashes(const ls_world *world, uint32_t frame_table, uint16_t type,
                                      uint32_t column, size_t *stride);

#endif
