#include "base/memory.h"

#include "base/numbers.h"
#include <stdio.h>
#include <sys/mman.h>

static void *or_abort(void *memory) {
    if (!memory) {
        (void)fputs("lockstep: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *ls_allocate(size_t count, size_t size) {
    return or_abort(calloc(ls_max_size(count, 1), ls_max_size(size, 1)));
}

void *ls_allocate_aligned(size_t bytes) {
    size_t rounded = ls_align_up(ls_max_size(bytes, 1), LS_CACHE_LINE);
    return or_abort(rounded < bytes ? NULL : aligned_alloc(LS_CACHE_LINE, rounded));
}

void *ls_resize(void *memory, size_t count, size_t size) {
    size_t bytes;
    bool overflows = __builtin_mul_overflow(count, size, &bytes);
    return or_abort(overflows ? NULL : realloc(memory, ls_max_size(bytes, 1)));
}

char *ls_copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(ls_allocate(size, 1), text, size);
}

void *ls_grow(void *items, uint32_t *capacity, size_t needed, size_t size) {
    uint64_t wanted = ls_max_u64(ls_max_u64(needed, 8), (uint64_t)*capacity * 2);
    *capacity = (uint32_t)ls_min_u64(wanted, UINT32_MAX);
    return ls_resize(items, needed > *capacity ? SIZE_MAX : *capacity, size);
}

void ls_prefer_huge_pages(void *memory, size_t bytes) {
    const size_t huge = 2 << 20, skipped = -(uintptr_t)memory % huge;
    if (bytes >= 2 * huge)
        (void)madvise((uint8_t *)memory + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
}
