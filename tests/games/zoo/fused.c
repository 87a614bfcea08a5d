// Sound when built by lockstep_add_game. Without its flags, a compiler may fuse the multiply and
// the add, and then rounds once where others round twice.
#include "zoo.h"

// (1 + 2^-12)^2 ends in 2^-24, which only a fused operation keeps. Walker 300 meets it at tick 10.
LS_SYSTEM(burn, (write, Walker, walker)) {
    float rate = 1 + (float)(cx->tick >= 10 && walker->number == 300) / 4096;
    float loss = -(float)(cx->tick != 0);
    walker->energy = rate * rate + loss;
}

ZOO_GAME("fused", burn);
