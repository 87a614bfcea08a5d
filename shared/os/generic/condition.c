// These systems cannot put a condition on the monotonic clock, but can wait for a span of time.
#include "os/thread.h"

#include "base/error.h"
#include "os/timespec.h"

void ls_condition_init(pthread_cond_t *condition) {
    LS_ASSERT(pthread_cond_init(condition, NULL) == 0);
}

bool ls_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             uint64_t deadline_ns) {
    uint64_t now_ns = ls_now_ns();
    if (now_ns >= deadline_ns)
        return false;
    // MinGW counts whole milliseconds, in 32 bits.
    struct timespec span =
        ls_timespec_of(ls_min_u64(deadline_ns - now_ns, 3600 * LS_NS_PER_S) + LS_NS_PER_MS - 1);
    return pthread_cond_timedwait_relative_np(condition, mutex, &span) == 0 ||
           ls_now_ns() < deadline_ns;
}
