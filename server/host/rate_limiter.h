// A rate limit: a bucket that holds one second's allowance. Start from all zeros, which is full.
#ifndef LS_HOST_RATE_LIMITER_H
#define LS_HOST_RATE_LIMITER_H

#include "base/numbers.h"
#include "os/clock.h"

typedef struct ls_rate_limiter {
    uint64_t full_at_ns;
} ls_rate_limiter;

// False, and nothing is taken, if the amount is more than the bucket holds now.
static inline bool ls_rate_limiter_take(ls_rate_limiter *limiter, uint32_t amount,
                                        uint32_t per_second, uint64_t now_ns) {
    uint64_t full_at_ns =
        ls_max_u64(limiter->full_at_ns, now_ns) + amount * LS_NS_PER_S / per_second;
    if (full_at_ns > now_ns + LS_NS_PER_S)
        return false;
    limiter->full_at_ns = full_at_ns;
    return true;
}

#endif
