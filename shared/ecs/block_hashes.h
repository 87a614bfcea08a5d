// Cached hashes of the blocks of some state, and which of them have been written since.
#ifndef LS_ECS_BLOCK_HASHES_H
#define LS_ECS_BLOCK_HASHES_H

#include <lockstep/common.h>

#define LS_BLOCK_ROWS 1024u
#define LS_SINGLETON_BLOCK_BYTES 16384u

typedef struct ls_leaves {
    uint64_t *hashes; // Little-endian, so that `digest` is taken over them in place.
    uint8_t *stale;
    uint32_t capacity;
    bool changed; // `digest` is out of date. Only the stepping thread sets this.
    uint64_t digest;
} ls_leaves;

// New leaves are stale.
void ls_leaves_reserve(ls_leaves *leaves, size_t count);
void ls_leaves_free(ls_leaves *leaves);
// Marks all `width` leaves of each block that holds one of the rows.
void ls_leaves_touch_rows(ls_leaves *leaves, uint32_t width, uint32_t first, uint32_t count);

// Atomic, because batches that are smaller than a block share its leaf.
static inline void ls_leaves_touch(ls_leaves *leaves, size_t leaf) {
    __atomic_store_n(&leaves->stale[leaf], 1, __ATOMIC_RELAXED);
}

#endif
