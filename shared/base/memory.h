// Allocation that aborts when memory runs out. Bound a size that came from outside before asking.
#ifndef LS_BASE_MEMORY_H
#define LS_BASE_MEMORY_H

#include <lockstep/common.h>
#include <stdlib.h>

#define LS_CACHE_LINE 64

// Installs the embedder's hooks, or the defaults for NULL.
bool ls_replace_hooks(const ls_hooks *hooks, ls_error *error);

// The programs set no hooks, so their own code may call the C library's free. A library's may not.
void ls_free(void *memory);

// Release all of these with ls_free. None returns NULL, for a count of 0 either.
__attribute__((returns_nonnull)) void *ls_allocate(size_t count, size_t size); // Zeroed.
__attribute__((returns_nonnull)) void *ls_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *ls_copy_text(const char *text);
__attribute__((returns_nonnull)) void *ls_grow(void *items, uint32_t *capacity, size_t needed,
                                               size_t size);

// Like ls_allocate, but NULL when memory runs out.
void *ls_try_allocate(size_t count, size_t size);

// Aligned to a cache line, and not set. Only ls_free_aligned may release it.
__attribute__((returns_nonnull)) void *ls_allocate_aligned(size_t bytes);
void ls_free_aligned(void *memory);

// For memory that is about to be filled. Where it is large, this spares most of its page faults.
void ls_prefer_huge_pages(void *memory, size_t bytes);

#define LS_NEW(T) ((T *)ls_allocate(1, sizeof(T)))

// Grows an array with a uint32_t capacity to hold `needed` items. New items are not set.
#define LS_RESERVE(items, capacity, needed)                                                        \
    ((size_t)(needed) > (capacity)                                                                 \
         ? (void)((items) = ls_grow(items, &(capacity), needed, sizeof *(items)))                  \
         : (void)0)

#endif
