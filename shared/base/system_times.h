// Sums a profiler's spans by name, to give each system's mean time in a tick.
#ifndef LS_BASE_SYSTEM_TIMES_H
#define LS_BASE_SYSTEM_TIMES_H

#include <lockstep/descriptors.h>

// The systems, and the engine's own work such as playback and hashing.
enum { LS_MAX_SYSTEM_TIMES = 2 * LS_MAX_SYSTEMS };

typedef struct ls_system_time {
    char name[LS_MAX_NAME_BYTES + 1];
    uint64_t ns; // A tick's mean, summed over the workers.
} ls_system_time;

typedef struct ls_system_totals ls_system_totals;

// Free it with ls_free.
ls_system_totals *ls_system_totals_create(void);
// An ls_profiler's `span`, with the totals as `self`. Any thread may call it.
void ls_system_totals_add(void *self, const char *name, uint32_t worker, uint64_t begin_ns,
                          uint64_t end_ns);
void ls_system_totals_clear(ls_system_totals *totals);
// Gives the means over that many steps, sorted by name, and returns how many there are. `times`
// holds LS_MAX_SYSTEM_TIMES. The profiled world must still exist, since it owns the names.
uint32_t ls_system_totals_means(const ls_system_totals *totals, uint64_t steps,
                                ls_system_time *times);

#endif
