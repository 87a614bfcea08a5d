// The cache behind the incremental hash: a hash for each block of some state, and a flag that marks
// the block as stale once it is written.
#ifndef LS_ECS_BLOCK_HASHES_H
#define LS_ECS_BLOCK_HASHES_H

#include "schema/frame.h"

typedef struct ls_block_hashes {
    uint64_t *hashes; // Little-endian, so that `digest` is taken over them in place.
    uint8_t *stale;
    uint32_t capacity;
    bool changed; // `digest` is out of date. Only the stepping thread sets this.
    uint64_t digest;
} ls_block_hashes;

// New blocks are stale.
void ls_block_hashes_reserve(ls_block_hashes *block_hashes, size_t count);
void ls_block_hashes_free(ls_block_hashes *block_hashes);
// Marks each block that holds one of the rows as stale, in all `width` columns.
void ls_block_hashes_touch_rows(ls_block_hashes *block_hashes, uint32_t width, uint32_t first,
                                uint32_t count);

// Atomic, because batches that are smaller than a block share its flag.
static inline void ls_block_hashes_touch(ls_block_hashes *block_hashes, size_t index) {
    __atomic_store_n(&block_hashes->stale[index], 1, __ATOMIC_RELAXED);
}

#endif
