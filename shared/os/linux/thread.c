#include "os/thread.h"

#include "base/error.h"
#include "base/numbers.h"
#include "os/linux/cgroup.h"
#include "os/native.h"
#include "os/timespec.h"
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// Enough to let a tick go first, and too little to starve a job on a loaded machine.
#define NICENESS 5

void ls_native_name_thread(const char *name) { (void)pthread_setname_np(pthread_self(), name); }

void ls_thread_lower_priority(void) {
    id_t self = (id_t)gettid(); // Linux keeps a niceness for each thread.
    (void)setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + NICENESS);
}

int ls_current_cpu(void) { return sched_getcpu(); }

void ls_futex_wait(atomic_uint *word, unsigned value) {
    (void)syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void ls_futex_wake(atomic_uint *word) {
    (void)syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void ls_sleep_until_ns(uint64_t deadline_ns) {
    struct timespec deadline = ls_timespec_of(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) {
    }
}

void ls_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    LS_ASSERT(pthread_cond_init(condition, &attributes) == 0);
    pthread_condattr_destroy(&attributes);
}

bool ls_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             uint64_t deadline_ns) {
    struct timespec deadline = ls_timespec_of(deadline_ns);
    return pthread_cond_timedwait(condition, mutex, &deadline) == 0;
}

uint32_t ls_native_core_count(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : ls_min_u32((uint32_t)cores, ls_cgroup_cores("/proc/self"));
}
