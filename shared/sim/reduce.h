// Reductions. Each batch fills a partial result of its own, and these are merged in batch order, so
// the total does not depend on the threads.
#ifndef LS_SIM_REDUCE_H
#define LS_SIM_REDUCE_H

#include "sim/schedule.h"

// Checks the term, and works out the value that each partial result starts from.
bool ls_reduce_init(ls_extra *reduction, ls_error *error);

static inline size_t ls_reduce_stride(const ls_extra *reduction) {
    return ls_align_up(reduction->layout->native_size, 64);
}

// Replaces `total` with the first `count` partial results, merged.
void ls_reduce_partials(const ls_extra *reduction, uint32_t count, void *total);

#endif
