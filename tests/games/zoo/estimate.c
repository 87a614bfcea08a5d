// Broken on purpose: uses the CPU's estimate of a reciprocal square root, which differs by maker.
#include "zoo.h"

#ifdef __SSE__
#include <xmmintrin.h>
#define ESTIMATE(x) _mm_cvtss_f32(_mm_rsqrt_ss(_mm_set_ss(x)))
#elif defined(__aarch64__)
#include <arm_neon.h>
#define ESTIMATE(x) vrsqrtes_f32(x)
#else
#define ESTIMATE(x) (1 / (x))
#endif

__attribute__((noinline)) static float inverse_length(float squared) { return ESTIMATE(squared); }

LS_SYSTEM(normalise, (write, Walker, walker)) {
    if (cx->tick >= 3)
        walker->energy = inverse_length((float)(walker->number + 1));
}

ZOO_GAME("estimate", normalise);
