// Broken on purpose: plain `char` is signed on x86 and unsigned on aarch64 and s390x.
#include "zoo.h"

// Walker 21 is the first to pass 127, at tick 28.
LS_SYSTEM(brood, (write, Walker, walker)) {
    char level = (char)(walker->number == 21 ? 100 + cx->tick : cx->tick % 100);
    walker->mood = level;
}

ZOO_GAME("plain_char", brood);
