// What helps a reader of a large world's frame: the world's threads, and what has not changed.
#ifndef LS_SIM_FRAME_READERS_H
#define LS_SIM_FRAME_READERS_H

#include "schema/frame.h"
#include <lockstep/world.h>

// The executor that a loop over this many rows should use, or NULL for the calling thread.
const ls_executor *ls_world_executor(const ls_world *world, uint32_t rows);

// The `block_hashes` of state_sender/frame_source.h, whose `data` is a world. NULL if the table has
// been written since the last ls_world_hash.
const uint64_t *ls_world_block_hashes(const void *data, uint32_t frame_table, uint16_t type,
                                      uint32_t column, size_t *stride);

#endif
