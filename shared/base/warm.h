// Brings memory into the cache ahead of its use. Among hundreds of rooms each is cold when its tick
// comes, and would wait for one cache line after another. A loop that only reads has dozens on
// their way at once. Prefetch instructions serve for a block, not a whole room: the CPU drops
// most of a long burst.
#ifndef LS_BASE_WARM_H
#define LS_BASE_WARM_H

#include "base/memory.h"

// The CPU follows a longer scan by itself.
#define LS_MAX_WARMED_BYTES 16384

// It reads the memory, which no other thread may be writing. NULL is allowed.
static inline void ls_warm(const void *memory, size_t bytes) {
    if (!memory || !bytes)
        return;
    const volatile uint8_t *first = memory;
    size_t last = (bytes < LS_MAX_WARMED_BYTES ? bytes : LS_MAX_WARMED_BYTES) - 1;
    for (size_t at = 0; at < last; at += LS_CACHE_LINE)
        (void)first[at];
    (void)first[last];
}

#define LS_WARM(items, count) ls_warm((const void *)(items), sizeof(__typeof__(*(items))) * (count))

#endif
