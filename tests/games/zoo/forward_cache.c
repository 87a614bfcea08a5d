// Broken on purpose: computes a value once a tick, and takes it that ticks only go forward.
#include "zoo.h"

LS_SYSTEM(sway, (write, Walker, walker), (sequential)) {
    static uint64_t cached_tick;
    static int32_t cached_gust;
    if (cx->tick > cached_tick) {
        cached_tick = cx->tick;
        cached_gust = (int32_t)(cx->tick * cx->tick);
    }
    walker->mood = cached_gust;
}

ZOO_GAME("forward_cache", sway);
