// Broken on purpose: numbers its spawns from a static counter, which no snapshot holds.
#include "zoo.h"

LS_TASK(recruit, (sequential)) {
    static uint32_t next_number = 5000;
    if (cx->tick % 4 == 0)
        LS_SPAWN(cx, LS_VALUE(Walker, .number = next_number++));
}

ZOO_GAME("static_counter", recruit);
