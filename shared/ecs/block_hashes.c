#include "ecs/block_hashes.h"

#include "base/memory.h"
#include <string.h>

void ls_block_hashes_reserve(ls_block_hashes *block_hashes, size_t count) {
    uint32_t before = block_hashes->capacity;
    if (count <= before)
        return;
    LS_RESERVE(block_hashes->hashes, block_hashes->capacity, count);
    block_hashes->stale = ls_resize(block_hashes->stale, block_hashes->capacity, 1);
    memset(block_hashes->stale + before, 1, block_hashes->capacity - before);
    block_hashes->changed = true;
}

void ls_block_hashes_free(ls_block_hashes *block_hashes) {
    ls_free(block_hashes->hashes);
    ls_free(block_hashes->stale);
}

void ls_block_hashes_touch_rows(ls_block_hashes *block_hashes, uint32_t width, uint32_t first,
                                uint32_t count) {
    block_hashes->changed = true;
    if (!count)
        return;
    size_t begin = first / LS_BLOCK_ROWS, end = (first + count - 1) / LS_BLOCK_ROWS + 1;
    LS_DEBUG_ASSERT(end * width <= block_hashes->capacity);
    memset(block_hashes->stale + begin * width, 1, (end - begin) * width);
}
