#include "os/thread.h"

#include "os/file.h"
#include "os/timespec.h"
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Systems run on any thread, so each gets what a main thread usually has.
#define STACK_BYTES ((size_t)8 << 20)

// A fault stays unblocked: it belongs to the thread that caused it.
static sigset_t outside_signals(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < LS_COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

bool ls_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data,
                     ls_error *error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t blocked = outside_signals(), before;
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int code = pthread_create(thread, &attributes, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (code != 0)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the thread %s: %s", name,
                       strerror(code));
    char short_name[16];
    (void)snprintf(short_name, sizeof short_name, "%s", name);
    (void)pthread_setname_np(*thread, short_name);
    return true;
}

void ls_thread_join(pthread_t thread) { LS_ASSERT(pthread_join(thread, NULL) == 0); }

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

// cgroup v2 gives "<quota> <period>", or "max <period>" for no limit.
static uint32_t quota_cores(void) {
    ls_buffer text = {0};
    uint64_t cores = UINT32_MAX;
    if (ls_read_file("/sys/fs/cgroup/cpu.max", 64, &text, NULL)) {
        char *rest;
        uint64_t quota = strtoull((const char *)text.data, &rest, 10);
        uint64_t period = strtoull(rest, NULL, 10);
        if (quota && period)
            cores = ls_min_u64(cores, (quota + period - 1) / period);
    }
    ls_buffer_free(&text);
    return (uint32_t)cores;
}

uint32_t ls_core_count(void) {
    const char *stated = getenv("LS_CORES");
    long stated_cores = stated ? strtol(stated, NULL, 10) : 0;
    if (stated_cores >= 1 && stated_cores <= CPU_SETSIZE)
        return (uint32_t)stated_cores;
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : ls_min_u32((uint32_t)cores, quota_cores());
}
