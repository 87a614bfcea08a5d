#include "os/clock.h"

#include "base/error.h"
#include <time.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec time;
    LS_ASSERT(clock_gettime(clock, &time) == 0);
    return (uint64_t)time.tv_sec * LS_NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t ls_now_ns(void) { return read_ns(CLOCK_MONOTONIC); }

uint64_t ls_unix_time_ms(void) { return read_ns(CLOCK_REALTIME) / LS_NS_PER_MS; }
