// Sound when built by lockstep_add_game. Without its flags, a compiler may fuse the multiply and
// the add, and then rounds once where others round twice.
#include "zoo.h"

// (1 + 2^-12)^2 ends in 2^-24, which only a fused operation keeps. Walker 300 meets it at tick 10.
LS_SYSTEM(burn, (write, Walker, walker)) {
    float rate = 1 + (float)walker->mood / 4096;
    walker->energy = rate * rate - 1;
    walker->mood = cx->tick >= 9 && walker->number == 300;
}

ZOO_GAME("fused", burn);
