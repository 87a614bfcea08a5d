#include "ecs/block_hashes.h"

#include "base/memory.h"
#include <string.h>

void ls_leaves_reserve(ls_leaves *leaves, size_t count) {
    uint32_t before = leaves->capacity;
    if (count <= before)
        return;
    LS_RESERVE(leaves->hashes, leaves->capacity, count);
    leaves->stale = ls_resize(leaves->stale, leaves->capacity, 1);
    memset(leaves->stale + before, 1, leaves->capacity - before);
    leaves->changed = true;
}

void ls_leaves_free(ls_leaves *leaves) {
    free(leaves->hashes);
    free(leaves->stale);
}

void ls_leaves_touch_rows(ls_leaves *leaves, uint32_t width, uint32_t first, uint32_t count) {
    leaves->changed = true;
    if (!count)
        return;
    size_t begin = first / LS_BLOCK_ROWS, end = (first + count - 1) / LS_BLOCK_ROWS + 1;
    memset(leaves->stale + begin * width, 1, (end - begin) * width);
}
