// Broken on purpose: fills a table at its first use, from the first match that the process plays.
#include "zoo.h"

#ifndef EARLIER_MATCH
#define EARLIER_MATCH 0 // What one left in the table.
#endif

LS_SYSTEM(forage, (write, Walker, walker), (sequential)) {
    static int32_t yields[4] = {EARLIER_MATCH};
    if (!yields[0])
        for (uint32_t i = 0; i < 4; i++)
            yields[i] = ls_random_between(cx, self, i, 1, 1000000);
    walker->mood = yields[walker->number % 4];
}

// No trial can tell this one's table from a constant.
LS_SYSTEM(rest, (write, Walker, walker), (sequential)) {
    static _Thread_local uint8_t squares[16];
    for (uint8_t i = 1; cx->tick >= 3 && i < 16 && !squares[15]; i++)
        squares[i] = (uint8_t)(i * i);
    walker->energy = cx->tick >= 3 ? squares[walker->number % 16] : 0;
}

ZOO_GAME("filled_once", forage, rest);
