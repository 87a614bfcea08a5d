// The crowd's tick with no engine: its own index, AVX2 intrinsics where the CPU
// has them, a row sort every 16 ticks, and an XXH3 of all 48 bytes of each unit.
#ifndef LS_BENCH_TWIN_H
#define LS_BENCH_TWIN_H

#include "games/crowd/crowd.h"

typedef struct twin twin;

twin *twin_create(Crowd crowd);
void twin_destroy(twin *self);
// On 1 or 2 threads.
void twin_run(twin *self, uint32_t ticks, uint32_t threads);
uint64_t twin_checksum(const twin *self);

#endif
