#include "os/clock.h"

#include "base/error.h"
#include "os/timespec.h"
#include <errno.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec time;
    LS_ASSERT(clock_gettime(clock, &time) == 0);
    return (uint64_t)time.tv_sec * LS_NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t ls_now_ns(void) { return read_ns(CLOCK_MONOTONIC); }

uint64_t ls_unix_time_ms(void) { return read_ns(CLOCK_REALTIME) / LS_NS_PER_MS; }

void ls_sleep_until_ns(uint64_t deadline_ns) {
    struct timespec deadline = ls_timespec_of(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) {
    }
}

void ls_sleep_ns(uint64_t duration_ns) { ls_sleep_until_ns(ls_now_ns() + duration_ns); }
