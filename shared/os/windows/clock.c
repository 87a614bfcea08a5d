#include "os/clock.h"

#include "base/numbers.h"
#include <windows.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

// Windows counts time in units of 100 ns, from 1601.
#define NS_PER_UNIT 100
#define UNITS_BEFORE_1970 UINT64_C(116444736000000000)

uint64_t ls_now_ns(void) {
    LARGE_INTEGER frequency, counter;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&counter);
    uint64_t hz = (uint64_t)frequency.QuadPart, count = (uint64_t)counter.QuadPart;
    return count / hz * LS_NS_PER_S + count % hz * LS_NS_PER_S / hz;
}

uint64_t ls_unix_time_ms(void) {
    FILETIME time;
    GetSystemTimePreciseAsFileTime(&time);
    uint64_t units = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (units - UNITS_BEFORE_1970) / (LS_NS_PER_MS / NS_PER_UNIT);
}

// Sleep alone would round up to the system's timer, whose period is 15.6 ms.
void ls_sleep_until_ns(uint64_t deadline_ns) {
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    for (uint64_t now_ns; (now_ns = ls_now_ns()) < deadline_ns;) {
        uint64_t span_ns = ls_min_u64(deadline_ns - now_ns, 3600 * LS_NS_PER_S);
        LARGE_INTEGER due = {.QuadPart = -(int64_t)(span_ns / NS_PER_UNIT + 1)};
        if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
            WaitForSingleObject(timer, INFINITE);
        else
            Sleep((DWORD)(span_ns / LS_NS_PER_MS + 1));
    }
    if (timer)
        CloseHandle(timer);
}
