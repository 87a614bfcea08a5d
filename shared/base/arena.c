#include "base/arena.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

// The first cache line of its own allocation.
typedef struct ls_arena_spill {
    struct ls_arena_spill *next;
} ls_arena_spill;

void *ls_arena_take(ls_arena *arena, size_t bytes) {
    LS_ASSERT(bytes <= SIZE_MAX / 2);
    size_t size = ls_align_up(ls_max_size(bytes, 1), LS_CACHE_LINE);
    size_t offset = atomic_fetch_add_explicit(&arena->used, size, memory_order_relaxed);
    if (LS_LIKELY(offset <= arena->capacity && size <= arena->capacity - offset))
        return arena->block + offset;
    ls_arena_spill *spill = ls_allocate_aligned(LS_CACHE_LINE + size);
    spill->next = atomic_exchange(&arena->spills, spill);
    return (uint8_t *)spill + LS_CACHE_LINE;
}

void *ls_arena_take_zeroed(ls_arena *arena, size_t bytes) {
    return memset(ls_arena_take(arena, bytes), 0, bytes);
}

void ls_arena_free(ls_arena *arena) {
    for (ls_arena_spill *spill = atomic_exchange(&arena->spills, NULL), *next; spill;
         spill = next) {
        next = spill->next;
        ls_free_aligned(spill);
    }
    ls_free_aligned(arena->block);
    arena->block = NULL;
    arena->capacity = 0;
    atomic_store(&arena->used, 0);
}

void ls_arena_reset(ls_arena *arena) {
    size_t used = ls_arena_used(arena);
    if (used > arena->capacity) {
        ls_arena_free(arena);
        arena->capacity = ls_max_size(used, ls_max_size(used * 2, 4096));
        arena->block = ls_allocate_aligned(arena->capacity);
    }
    atomic_store_explicit(&arena->used, 0, memory_order_relaxed);
}
