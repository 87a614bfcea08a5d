// Threads that leave signals to the main thread. Use pthread's mutexes and conditions with them.
#ifndef LS_OS_THREAD_H
#define LS_OS_THREAD_H

#include <lockstep/common.h>
#include <pthread.h>
#include <stdatomic.h>

// `name` shows in top and in debuggers, cut to 15 bytes. End the thread with ls_thread_join.
bool ls_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data,
                     ls_error *error);
void ls_thread_join(pthread_t thread);
// From here on, the calling thread gives way to those that run ticks.
void ls_thread_lower_priority(void);
// The core that the calling thread is on, or -1 if the system does not say.
int ls_current_cpu(void);

// Sleeps if the word holds `value`, until it is woken. It may return for no reason.
void ls_futex_wait(atomic_uint *word, unsigned value);
// Wakes the one thread that sleeps on the word, if any.
void ls_futex_wake(atomic_uint *word);

// A condition whose deadlines are on the clock of ls_now_ns.
void ls_condition_init(pthread_cond_t *condition);
// False once the deadline has passed.
bool ls_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             uint64_t deadline_ns);

// The cores that this process may use, by its affinity and its container's CPU quota. At least 1.
// LS_CORES in the environment overrides it.
uint32_t ls_core_count(void);

#endif
