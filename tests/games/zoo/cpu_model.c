// Broken on purpose, on x86: asks which CPU it runs on, and computes in the x87's 80 bits.
#include "zoo.h"

#ifdef __x86_64__
#include <cpuid.h>

LS_SYSTEM(compare, (write, Walker, walker)) {
    unsigned leaves = 0, maker = 0, rest[2];
    if (cx->tick == 2)
        __cpuid(0, leaves, maker, rest[0], rest[1]);
    walker->mood += (int32_t)((leaves ^ maker) & 1);
}
#else
LS_TASK(compare, (sequential)) {}
#endif

LS_SYSTEM(refine, (write, Walker, walker)) {
    if (cx->tick != 4)
        return;
    volatile long double wide = walker->energy;
    walker->energy = (float)(wide / 3);
}

ZOO_GAME("cpu_model", compare, refine);
