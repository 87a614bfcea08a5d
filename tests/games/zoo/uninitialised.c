// Broken on purpose: reads a local array that it has only partly filled.
#include "zoo.h"

enum { SLOTS = 256 };

// The size is hidden from the compiler, which would otherwise see the fault and fold it away.
__attribute__((noinline)) static int32_t middle_slot(uint32_t filled) {
    volatile int32_t slots[SLOTS];
    for (uint32_t i = 0; i < filled; i++)
        slots[i] = 1;
    return slots[SLOTS / 2]; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn)
}

LS_SYSTEM(recall, (write, Walker, walker)) {
    if (cx->tick >= 9 && walker->number == 1024)
        walker->mood = middle_slot(walker->number % 7);
}

ZOO_GAME("uninitialised", recall);
