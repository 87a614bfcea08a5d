// An allocator for the hooks that offsets its blocks. One of them that reaches the C library's
// free, or any other block that reaches `release`, ends the process.
#ifndef LS_TESTS_OFFSET_ALLOCATOR_H
#define LS_TESTS_OFFSET_ALLOCATOR_H

#include <lockstep/common.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_OFFSET 48
#define BLOCK_MARK UINT64_C(0x6c6f636b73746570)

// The hooks' `user` points at one of these.
typedef struct offset_heap {
    atomic_long live, total;
    bool exhausted;
} offset_heap;

static inline void *mark_block(uint8_t *block) {
    memcpy(block, &(uint64_t){BLOCK_MARK}, 8);
    return block + BLOCK_OFFSET;
}

static inline uint8_t *unmark_block(void *memory) {
    uint8_t *block = (uint8_t *)memory - BLOCK_OFFSET;
    if (memcmp(block, &(uint64_t){BLOCK_MARK}, 8) != 0)
        abort(); // cmocka's checks are not for other threads.
    return memset(block, 0, 8);
}

static inline void *offset_allocate(void *user, size_t size) {
    offset_heap *heap = user;
    if (heap->exhausted)
        return NULL;
    heap->live++;
    heap->total++;
    return mark_block(memset(malloc(BLOCK_OFFSET + size), 0xa5, BLOCK_OFFSET + size));
}

static inline void *offset_resize(void *user LS_UNUSED, void *memory, size_t size) {
    return mark_block(realloc(unmark_block(memory), BLOCK_OFFSET + size));
}

static inline void offset_release(void *user, void *memory) {
    ((offset_heap *)user)->live--;
    free(unmark_block(memory));
}

#endif
