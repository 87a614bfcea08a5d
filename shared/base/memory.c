#include "base/memory.h"

#include "base/error.h"
#include "base/hooks.h"
#include "base/numbers.h"
#include "base/sized.h"
#include <stdatomic.h>
#ifdef __linux__ // Here and not in shared/os, which this folder may not use.
#include <sys/mman.h>
#endif

// Once set, the allocator cannot change, since a block must go back to where it came from.
static atomic_bool has_allocated;

bool ls_replace_hooks(const ls_hooks *given, ls_error *error) {
    ls_hooks hooks = {.struct_size = sizeof hooks};
    const ls_hooks *old = &ls_installed_hooks;
    if (!ls_take_sized(&hooks, sizeof hooks, given, "ls_hooks", error))
        return false;
    if (!hooks.allocate != !hooks.resize || !hooks.allocate != !hooks.release)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "set all of `allocate`, `resize` and `release`, or none of them");
    if (has_allocated &&
        (hooks.allocate != old->allocate || hooks.resize != old->resize ||
         hooks.release != old->release || (hooks.allocate && hooks.user != old->user)))
        return LS_FAIL(
            error, LS_ERROR_INVALID,
            "the library has already allocated memory; set the hooks before any other call");
    ls_installed_hooks = hooks;
    return true;
}

static void note_allocation(void) {
    // Reading first keeps the cache line shared between the workers.
    if (!atomic_load_explicit(&has_allocated, memory_order_relaxed))
        has_allocated = true;
}

static void *or_abort(void *memory) {
    if (!memory)
        ls_die(__FILE__, __LINE__, "out of memory");
    return memory;
}

void *ls_try_allocate(size_t count, size_t size) {
    const ls_hooks *hooks = &ls_installed_hooks;
    size_t bytes;
    if (__builtin_mul_overflow(ls_max_size(count, 1), ls_max_size(size, 1), &bytes))
        return NULL;
    note_allocation();
    if (!hooks->allocate)
        return calloc(1, bytes);
    void *memory = hooks->allocate(hooks->user, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *ls_allocate(size_t count, size_t size) { return or_abort(ls_try_allocate(count, size)); }

void *ls_resize(void *memory, size_t count, size_t size) {
    const ls_hooks *hooks = &ls_installed_hooks;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        return or_abort(NULL);
    bytes = ls_max_size(bytes, 1);
    note_allocation();
    if (!hooks->allocate)
        return or_abort(realloc(memory, bytes));
    return or_abort(memory ? hooks->resize(hooks->user, memory, bytes)
                           : hooks->allocate(hooks->user, bytes));
}

void ls_free(void *memory) {
    if (!ls_installed_hooks.release)
        free(memory);
    else if (memory)
        ls_installed_hooks.release(ls_installed_hooks.user, memory);
}

// An aligned block lies inside a plain one, so it needs no hook and no system call of its own.
// The byte before it holds its distance from the start of that block.
void *ls_allocate_aligned(size_t bytes) {
    size_t padded = ls_align_up(ls_max_size(bytes, 1), LS_CACHE_LINE) + LS_CACHE_LINE;
    uint8_t *plain = or_abort(padded < bytes ? NULL : ls_resize(NULL, padded, 1));
    size_t distance = LS_CACHE_LINE - (uintptr_t)plain % LS_CACHE_LINE;
    plain[distance - 1] = (uint8_t)distance;
    return plain + distance;
}

void ls_free_aligned(void *memory) {
    uint8_t *aligned = memory;
    if (aligned)
        ls_free(aligned - aligned[-1]);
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

void ls_prefer_huge_pages(void *memory LS_UNUSED, size_t bytes LS_UNUSED) {
#ifdef __linux__
    const size_t huge = 2 << 20, skipped = -(uintptr_t)memory % huge;
    if (bytes >= 2 * huge)
        (void)madvise((uint8_t *)memory + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
#endif
}
