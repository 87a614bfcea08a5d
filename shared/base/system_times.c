#include "base/system_times.h"

#include "base/memory.h"
#include <lockstep/random.h>
#include <stdatomic.h>
#include <stdio.h>

// Workers add to it at once, so it is a table without locks, keyed by each name's address.
struct ls_system_totals {
    struct {
        _Atomic(const char *) name;
        _Atomic(uint64_t) ns;
    } slots[LS_MAX_SYSTEM_TIMES];
};

ls_system_totals *ls_system_totals_create(void) { return LS_NEW(ls_system_totals); }

void ls_system_totals_add(void *self, const char *name, uint32_t worker LS_UNUSED,
                          uint64_t begin_ns, uint64_t end_ns) {
    ls_system_totals *totals = self;
    uint64_t first = ls_mix64((uintptr_t)name);
    for (uint64_t probe = 0; probe < LS_MAX_SYSTEM_TIMES; probe++) {
        size_t at = (size_t)((first + probe) % LS_MAX_SYSTEM_TIMES);
        const char *found = NULL;
        if (atomic_compare_exchange_strong(&totals->slots[at].name, &found, name) ||
            found == name) {
            atomic_fetch_add(&totals->slots[at].ns, end_ns - begin_ns);
            return;
        }
    }
}

void ls_system_totals_clear(ls_system_totals *totals) {
    for (size_t i = 0; i < LS_MAX_SYSTEM_TIMES; i++)
        atomic_store_explicit(&totals->slots[i].ns, 0, memory_order_relaxed);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ls_system_time *)a)->name, ((const ls_system_time *)b)->name);
}

uint32_t ls_system_totals_means(const ls_system_totals *totals, uint64_t steps,
                                ls_system_time *times) {
    uint32_t count = 0;
    for (size_t i = 0; steps && i < LS_MAX_SYSTEM_TIMES; i++) {
        const char *name = atomic_load(&totals->slots[i].name);
        if (!name)
            continue;
        (void)snprintf(times[count].name, sizeof times[count].name, "%s", name);
        times[count++].ns = atomic_load(&totals->slots[i].ns) / steps;
    }
    qsort(times, count, sizeof *times, by_name);
    return count;
}
