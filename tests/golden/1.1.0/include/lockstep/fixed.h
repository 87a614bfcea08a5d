// Q16.16 arithmetic that gives the same bits on every machine. Every function is defined for every
// argument, and has no branch that would stop a loop from vectorising.
//
// An error is in steps of 1/65536 from the true value. A division by zero gives zero.
// Angles are in turns: 0 is along +x, LS_FIXED(0.25) along +y, and whole turns drop out.
#ifndef LOCKSTEP_FIXED_H
#define LOCKSTEP_FIXED_H

#include <lockstep/detail/exact.h>

#define LS_FIXED_ONE 65536
#define LS_FIXED_MIN INT32_MIN // -32768
#define LS_FIXED_MAX INT32_MAX // One step below 32768.
// For constants: rounds a number to the nearest fixed-point value.
#define LS_FIXED(number) ((ls_fixed)((number)*65536.0 + ((number) < 0 ? -0.5 : 0.5)))
#define LS_DEGREES(degrees) LS_FIXED((degrees) / 360.0)

// ---- Integers. The first four serve fixed-point values too.

LS_INLINE int32_t ls_min32(int32_t a, int32_t b) { return a < b ? a : b; }
LS_INLINE int32_t ls_max32(int32_t a, int32_t b) { return a > b ? a : b; }

LS_INLINE int32_t ls_clamp32(int32_t value, int32_t least, int32_t most) {
    return ls_min32(ls_max32(value, least), most);
}

// The absolute value, which always fits unsigned.
LS_INLINE uint32_t ls_magnitude32(int32_t value) {
    return value < 0 ? 0U - (uint32_t)value : (uint32_t)value;
}

// C's `/`, in a form that vectorises. INT32_MIN / -1 saturates.
LS_INLINE int32_t ls_divide32(int32_t dividend, int32_t divisor) {
    int32_t safe = (dividend + ((dividend == INT32_MIN) & (divisor == -1))) & -(divisor != 0);
    return ls_exact_quotient(safe, divisor | (divisor == 0));
}

// The square root, rounded down.
LS_INLINE uint32_t ls_isqrt32(uint32_t number) {
    // Halved, since vectors convert only signed integers. The estimate is the root or one more.
    float odd = (float)(int32_t)(number >> 1) * 2.0F + 1.0F;
    uint32_t root = (uint32_t)ls_min32((int32_t)(LS_PP_SQRTF(odd) + 0.5F), UINT16_MAX);
    return root - (root * root > number);
}

LS_INLINE uint32_t ls_isqrt64(uint64_t number) {
    uint64_t estimate = ls_root_estimate(number);
    uint32_t root = (uint32_t)(estimate - (estimate >> 32));
    return root - ((uint64_t)root * root > number);
}

// ---- Scalars. Plain `+` and `-` are right too, where they cannot overflow.

// Wraps.
LS_INLINE ls_fixed ls_fixed_from_int(int32_t whole) { return (ls_fixed)((uint32_t)whole << 16); }
LS_INLINE int32_t ls_fixed_floor(ls_fixed value) { return value >> 16; }
// Halves round up.
LS_INLINE int32_t ls_fixed_round(ls_fixed value) { return ((value >> 15) + 1) >> 1; }
// Exact. For display.
LS_INLINE double ls_fixed_to_double(ls_fixed value) { return value / 65536.0; }

// Both wrap.
LS_INLINE ls_fixed ls_fixed_add(ls_fixed a, ls_fixed b) {
    return (ls_fixed)((uint32_t)a + (uint32_t)b);
}

LS_INLINE ls_fixed ls_fixed_sub(ls_fixed a, ls_fixed b) {
    return (ls_fixed)((uint32_t)a - (uint32_t)b);
}

// Rounds down, and wraps.
LS_INLINE ls_fixed ls_fixed_mul(ls_fixed a, ls_fixed b) {
    return (ls_fixed)(uint32_t)((uint64_t)((int64_t)a * b) >> 16);
}

// Rounds toward zero, and saturates.
LS_INLINE ls_fixed ls_fixed_div(ls_fixed dividend, ls_fixed divisor) {
    int32_t fits = -((ls_magnitude32(dividend) >> 15) < ls_magnitude32(divisor));
    ls_fixed quotient = ls_exact_quotient((dividend & fits) * 65536.0, divisor | (divisor == 0));
    ls_fixed limit = LS_FIXED_MAX ^ ((dividend ^ divisor) >> 31);
    return quotient | (limit & ~fits & -(divisor != 0));
}

// Rounds down. A negative value gives zero.
LS_INLINE ls_fixed ls_fixed_sqrt(ls_fixed value) {
    return (ls_fixed)ls_isqrt64((uint64_t)(uint32_t)ls_max32(value, 0) << 16);
}

// Exactly `from` at 0 and `to` at 1. Rounds down, and wraps only for an amount outside those.
LS_INLINE ls_fixed ls_fixed_lerp(ls_fixed from, ls_fixed to, ls_fixed amount) {
    uint64_t change = (uint64_t)((int64_t)to * amount - (int64_t)from * amount);
    return (ls_fixed)((uint32_t)from + (uint32_t)(change >> 16));
}

// ---- Angles.

LS_INLINE uint32_t ls_mul_q30(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 30); }

// The error is below 0.51, and none at multiples of a quarter turn.
LS_INLINE ls_fixed ls_sin(ls_fixed turns) {
    int32_t within_half = turns & 0x7fff;
    uint32_t x = (uint32_t)ls_min32(within_half, 0x8000 - within_half) << 16;
    // Taylor's series for sin(x * pi / 2), with 30 fraction bits.
    uint32_t squared = ls_mul_q30(x, x);
    uint32_t sum = 172272 - ls_mul_q30(squared, 3864);
    sum = 5026995 - ls_mul_q30(squared, sum);
    sum = 85569306 - ls_mul_q30(squared, sum);
    sum = 693598668 - ls_mul_q30(squared, sum);
    sum = 1686629713 - ls_mul_q30(squared, sum);
    ls_fixed size = (ls_fixed)((ls_mul_q30(x, sum) + 0x2000) >> 14);
    return turns & 0x8000 ? -size : size;
}

LS_INLINE ls_fixed ls_cos(ls_fixed turns) { return ls_sin(ls_fixed_add(turns, LS_FIXED_ONE / 4)); }

// From -0.5 to 0.5 turns, and 0 for the origin. The error is below 0.54, and none on the axes and
// the diagonals.
LS_INLINE ls_fixed ls_atan2(ls_fixed y, ls_fixed x) {
    uint32_t across = ls_magnitude32(x), along = ls_magnitude32(y);
    uint32_t small = across < along ? across : along, large = across < along ? along : across;
    // Negated, a magnitude of 2^31 fits the signed conversion that vectors have.
    uint32_t ratio = (uint32_t)ls_exact_quotient((int32_t)(0U - small) * 1048576.0,
                                                 (int32_t)(0U - (large | (large == 0))))
                     << 10;
    // A least-squares fit of atan(ratio) / (2 * pi) from 0 to 1, with 30 fraction bits.
    uint32_t squared = ls_mul_q30(ratio, ratio);
    uint32_t sum = 8877895 - ls_mul_q30(squared, 1959407);
    sum = 19777157 - ls_mul_q30(squared, sum);
    sum = 33022234 - ls_mul_q30(squared, sum);
    sum = 56833038 - ls_mul_q30(squared, sum);
    sum = 170886960 - ls_mul_q30(squared, sum);
    ls_fixed turns = (ls_fixed)((ls_mul_q30(ratio, sum) + 0x2000) >> 14);
    turns = along > across ? LS_FIXED_ONE / 4 - turns : turns;
    turns = x < 0 ? LS_FIXED_ONE / 2 - turns : turns;
    return y < 0 ? -turns : turns;
}

// ---- Vectors. The first four round and wrap as their scalar forms do.

LS_INLINE ls_vec2 ls_vec2_of(ls_fixed x, ls_fixed y) {
    ls_vec2 vector = {x, y};
    return vector;
}

LS_INLINE ls_vec2 ls_vec2_add(ls_vec2 a, ls_vec2 b) {
    return ls_vec2_of(ls_fixed_add(a.x, b.x), ls_fixed_add(a.y, b.y));
}

LS_INLINE ls_vec2 ls_vec2_sub(ls_vec2 a, ls_vec2 b) {
    return ls_vec2_of(ls_fixed_sub(a.x, b.x), ls_fixed_sub(a.y, b.y));
}

LS_INLINE ls_vec2 ls_vec2_scale(ls_vec2 vector, ls_fixed factor) {
    return ls_vec2_of(ls_fixed_mul(vector.x, factor), ls_fixed_mul(vector.y, factor));
}

LS_INLINE ls_vec2 ls_vec2_lerp(ls_vec2 from, ls_vec2 to, ls_fixed amount) {
    return ls_vec2_of(ls_fixed_lerp(from.x, to.x, amount), ls_fixed_lerp(from.y, to.y, amount));
}

// Products are exact and have 32 fraction bits, since Q16.16 overflows at a length of 181.
// Compare them with this.
LS_INLINE uint64_t ls_fixed_squared(ls_fixed value) { return (uint64_t)((int64_t)value * value); }

// Wraps only where all four coordinates are LS_FIXED_MIN.
LS_INLINE int64_t ls_vec2_dot(ls_vec2 a, ls_vec2 b) {
    return (int64_t)((uint64_t)((int64_t)a.x * b.x) + (uint64_t)((int64_t)a.y * b.y));
}

// Positive where `b` is less than half a turn after `a`.
LS_INLINE int64_t ls_vec2_cross(ls_vec2 a, ls_vec2 b) {
    return (int64_t)a.x * b.y - (int64_t)a.y * b.x;
}

LS_INLINE uint64_t ls_vec2_length_squared(ls_vec2 vector) {
    return ls_fixed_squared(vector.x) + ls_fixed_squared(vector.y);
}

// Saturates at a distance of 65536.
LS_INLINE uint64_t ls_vec2_distance_squared(ls_vec2 a, ls_vec2 b) {
    uint64_t dx = (uint32_t)ls_max32(a.x, b.x) - (uint32_t)ls_min32(a.x, b.x);
    uint64_t dy = (uint32_t)ls_max32(a.y, b.y) - (uint32_t)ls_min32(a.y, b.y);
    uint64_t sum = dx * dx + dy * dy;
    return sum < dx * dx ? UINT64_MAX : sum;
}

// The length that has this square. Rounds down, and saturates.
LS_INLINE ls_fixed ls_fixed_root(uint64_t squared) {
    uint32_t root = ls_isqrt64(squared);
    return (ls_fixed)(root < INT32_MAX ? root : INT32_MAX);
}

LS_INLINE ls_fixed ls_vec2_length(ls_vec2 vector) {
    return ls_fixed_root(ls_vec2_length_squared(vector));
}

LS_INLINE ls_fixed ls_vec2_distance(ls_vec2 a, ls_vec2 b) {
    return ls_fixed_root(ls_vec2_distance_squared(a, b));
}

// A length of one, or zero for zero. The error of each coordinate is below 1.2.
LS_INLINE ls_vec2 ls_vec2_normalise(ls_vec2 vector) {
    // A short vector is first made long, or rounding its length would turn it.
    uint32_t bits = ls_magnitude32(vector.x) | ls_magnitude32(vector.y);
    int32_t factor = bits >> 20 ? 1 : 1 << 10;
    factor = bits >> 10 ? factor : 1 << 20;
    ls_vec2 scaled = ls_vec2_of(vector.x * factor, vector.y * factor);
    int32_t half_length = (int32_t)(ls_isqrt64(ls_vec2_length_squared(scaled)) >> 1) | (bits == 0);
    return ls_vec2_of(ls_exact_quotient(scaled.x * 32768.0, half_length),
                      ls_exact_quotient(scaled.y * 32768.0, half_length));
}

LS_INLINE ls_vec2 ls_vec2_from_angle(ls_fixed turns) {
    return ls_vec2_of(ls_cos(turns), ls_sin(turns));
}

LS_INLINE ls_fixed ls_vec2_angle(ls_vec2 vector) { return ls_atan2(vector.y, vector.x); }

// The error of each coordinate is below 2, plus 0.51 for each unit of |x| + |y|. Wraps.
LS_INLINE ls_vec2 ls_vec2_rotate(ls_vec2 vector, ls_fixed turns) {
    ls_vec2 axis = ls_vec2_from_angle(turns);
    return ls_vec2_add(ls_vec2_scale(axis, vector.x),
                       ls_vec2_scale(ls_vec2_of(-axis.y, axis.x), vector.y));
}

#endif
