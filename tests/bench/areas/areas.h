// What the two parts of the interest area benchmark share.
#ifndef LS_BENCH_AREAS_H
#define LS_BENCH_AREAS_H

enum { WATCHERS = 32, AREA_SIDE = 70, SMALL_UNITS = 100000, LARGE_UNITS = 1000000 };

// Times the search and the coding alone, for both sizes of world.
void measure_in_process(void);

#endif
