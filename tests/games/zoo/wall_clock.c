// Broken on purpose: reads the clock.
#include "zoo.h"
#include <time.h>

#ifndef TIME_UTC // MinGW
#define timespec_get(now, base) !clock_gettime(CLOCK_REALTIME, now)
#endif

LS_SYSTEM(daydream, (write, Walker, walker)) {
    struct timespec now;
    if (cx->tick >= 5 && walker->number == 77 && timespec_get(&now, TIME_UTC))
        walker->mood = (int32_t)now.tv_nsec;
}

ZOO_GAME("wall_clock", daydream);
