// Broken on purpose: casts away const, and writes a column that it declared as read.
#include "zoo.h"

LS_BATCH_SYSTEM(peek, (write, Velocity, velocity), (read, Walker, walker)) {
    for (size_t i = 0; i < count; i++) {
        velocity.x[i] += 1;
        if (cx->tick == 7 && walker.number[i] == 2000)
            ((int32_t *)walker.mood)[i] = 42;
    }
}

ZOO_GAME("const_write", peek);
