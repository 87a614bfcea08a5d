// Memory that is released all at once. Threads may take from one arena at the same time.
#ifndef LS_BASE_ARENA_H
#define LS_BASE_ARENA_H

#include <lockstep/common.h>
#include <stdatomic.h>

// Start from all zeros.
typedef struct ls_arena {
    uint8_t *block;
    size_t capacity;
    atomic_size_t used;                      // Passes `capacity` once there are spills.
    _Atomic(struct ls_arena_spill *) spills; // What did not fit the block.
} ls_arena;

// Unset memory on its own cache lines. Never NULL.
__attribute__((returns_nonnull)) void *ls_arena_take(ls_arena *arena, size_t bytes);
__attribute__((returns_nonnull)) void *ls_arena_take_zeroed(ls_arena *arena, size_t bytes);

static inline size_t ls_arena_used(const ls_arena *arena) {
    return atomic_load_explicit(&arena->used, memory_order_relaxed);
}

// Releases all that was taken. The block grows to twice that amount, so that taking as much again
// allocates nothing.
void ls_arena_reset(ls_arena *arena);
// Returns the memory to the system, and leaves the arena ready for use.
void ls_arena_free(ls_arena *arena);

#endif
