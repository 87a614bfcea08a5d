// Time. Only the monotonic clock may pace anything.
#ifndef LS_OS_CLOCK_H
#define LS_OS_CLOCK_H

#include <lockstep/common.h>

#define LS_NS_PER_US UINT64_C(1000)
#define LS_NS_PER_MS UINT64_C(1000000)
#define LS_NS_PER_S UINT64_C(1000000000)

// Monotonic, from an arbitrary start.
uint64_t ls_now_ns(void);
// The wall clock, for names, logs and expiry. It can jump.
uint64_t ls_unix_time_ms(void);
// Both go on sleeping after a signal.
void ls_sleep_until_ns(uint64_t deadline_ns);
static inline void ls_sleep_ns(uint64_t duration_ns) {
    ls_sleep_until_ns(ls_now_ns() + duration_ns);
}

#endif
