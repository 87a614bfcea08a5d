// Broken on purpose: `long` has 64 bits on 64-bit Linux and macOS, and 32 on Windows.
#include "zoo.h"

// Walker 33's product is the first to pass 32 bits, at tick 16.
LS_SYSTEM(reckon, (write, Walker, walker)) {
    unsigned long worth = walker->number == 33 ? 1ul << 28 : 1000;
    walker->mood = (int32_t)(worth * (unsigned long)cx->tick / 1024);
}

ZOO_GAME("plain_long", reckon);
