// Deadlines as the system takes them.
#ifndef LS_OS_TIMESPEC_H
#define LS_OS_TIMESPEC_H

#include "base/numbers.h"
#include "os/clock.h"
#include <time.h>

// Saturates at 68 years, which a 32-bit time_t holds.
static inline struct timespec ls_timespec_of(uint64_t monotonic_ns) {
    return (struct timespec){.tv_sec = (time_t)ls_min_u64(monotonic_ns / LS_NS_PER_S, INT32_MAX),
                             .tv_nsec = (long)(monotonic_ns % LS_NS_PER_S)};
}

#endif
