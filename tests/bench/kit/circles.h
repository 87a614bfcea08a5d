// 10,000 circles of diameter 1 that push one another in a walled square, and cover 73% of it.
#ifndef LS_BENCH_KIT_CIRCLES_H
#define LS_BENCH_KIT_CIRCLES_H

#include <lockstep/world.h>

enum { CIRCLES = 10000, CIRCLES_SIDE = 104 };

ls_world *circles_world(const ls_executor *executor, uint32_t fixed_steps);
// Of the pairs that overlap, in diameters.
void circles_overlap(ls_world *world, double *mean, double *deepest);

#endif
