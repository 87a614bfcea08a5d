// Roots and quotients through the floating-point unit, which vectorises them where the integer
// unit cannot. Each is exact in any IEEE 754 rounding mode and on x87. Games use fixed.h.
#ifndef LOCKSTEP_DETAIL_EXACT_H
#define LOCKSTEP_DETAIL_EXACT_H

#include <lockstep/common.h>
#include <string.h>

// For whole numbers whose quotient fits. With a dividend below 2^52, a quotient that is not whole
// lies farther from a whole number than rounding can move it.
LS_INLINE int32_t ls_exact_quotient(double dividend, double divisor) {
#if defined(__FAST_MATH__) || defined(__RECIPROCAL_MATH__)
    return (int32_t)((int64_t)dividend / (int64_t)divisor);
#else
    return (int32_t)(dividend / divisor);
#endif
}

LS_INLINE double ls_double_of_bits(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// The square root rounded down, or one more.
LS_INLINE uint64_t ls_root_estimate(uint64_t number) {
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || !defined(__x86_64__)
    return (uint64_t)(LS_PP_SQRT((double)number) + 0.5);
#else
    // Before AVX-512, vectors cannot convert 64-bit integers, so each half goes through the
    // fraction bits of a power of two, and the root comes back the same way, in quarters.
    const uint64_t two_84 = UINT64_C(0x4530000000000000), two_52 = UINT64_C(0x4330000000000000);
    const uint64_t two_50 = UINT64_C(0x4310000000000000);
    double high = ls_double_of_bits(two_84 | number >> 32) - ls_double_of_bits(two_84);
    double low = ls_double_of_bits(two_52 | (uint32_t)number) - ls_double_of_bits(two_52);
    double biased = LS_PP_SQRT(high + low) + ls_double_of_bits(two_50);
    uint64_t bits;
    memcpy(&bits, &biased, sizeof bits);
    return (bits - two_50 + 2) >> 2;
#endif
}

#endif
