// Broken on purpose: makes a NaN, and calls the C library's sine and its random numbers.
#include "zoo.h"
#include <math.h>
#include <stdlib.h>

LS_SYSTEM(share, (write, Walker, walker)) {
    float sharers = cx->tick == 4 && walker->number == 9 ? 0.0f : 2.0f;
    walker->energy = sharers / sharers;
}

// No test plays this far, so only the imports give it away.
LS_SYSTEM(sway, (write, Walker, walker), (sequential)) {
    if (cx->tick > 100000)
        walker->energy = sinf((float)rand());
}

ZOO_GAME("careless_maths", share, sway);
