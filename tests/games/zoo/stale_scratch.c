// Broken on purpose: takes scratch memory for zeroed.
#include "zoo.h"

LS_SINGLETON(Census, (array(u32, 4), by_remainder));

LS_TASK(tally, (write_singleton, Census, census)) {
    uint32_t *counts = ls_scratch(cx, sizeof census->by_remainder);
    if (!counts || cx->tick < 3)
        return;
    counts[0] = counts[1] = 0;
    for (uint32_t i = 0; i < 100; i++)
        counts[i % 4]++;
    memcpy(census->by_remainder, counts, sizeof census->by_remainder);
}

ZOO_GAME("stale_scratch", tally);
