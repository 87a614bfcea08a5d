#include "os/thread.h"

#include "os/native.h"
#include "os/timespec.h"
#include <unistd.h>

void ls_native_name_thread(const char *name) { (void)pthread_setname_np(name); }

void ls_thread_lower_priority(void) { (void)pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0); }

int ls_current_cpu(void) { return -1; }

uint32_t ls_native_core_count(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : (uint32_t)cores;
}

void ls_sleep_until_ns(uint64_t deadline_ns) {
    for (uint64_t now_ns; (now_ns = ls_now_ns()) < deadline_ns;) {
        struct timespec span = ls_timespec_of(deadline_ns - now_ns);
        (void)nanosleep(&span, NULL);
    }
}

// ---- macOS has no public futex before 14.4, so words share a few conditions, by their address.

enum { CONDITIONS = 61 };

typedef struct sleepers {
    pthread_mutex_t mutex;
    pthread_cond_t woken;
} sleepers;

static sleepers *sleepers_of(const atomic_uint *word) {
    static sleepers table[CONDITIONS] = {
        [0 ... CONDITIONS - 1] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}};
    return &table[(uintptr_t)word / sizeof *word % CONDITIONS];
}

void ls_futex_wait(atomic_uint *word, unsigned value) {
    sleepers *shared = sleepers_of(word);
    pthread_mutex_lock(&shared->mutex);
    if (atomic_load(word) == value)
        pthread_cond_wait(&shared->woken, &shared->mutex);
    pthread_mutex_unlock(&shared->mutex);
}

void ls_futex_wake(atomic_uint *word) {
    sleepers *shared = sleepers_of(word);
    pthread_mutex_lock(&shared->mutex);
    pthread_cond_broadcast(&shared->woken);
    pthread_mutex_unlock(&shared->mutex);
}
