// The kit's 64-bit vectors. Nothing here is for games to use.
//
// A length is in steps of 1/65536, and a difference of two positions needs 33 bits. A direction has
// 30 fraction bits, so that its error stays within a few steps across the whole plane, and its
// product with such a difference still fits.
#ifndef LOCKSTEP_DETAIL_KIT_WIDE_H
#define LOCKSTEP_DETAIL_KIT_WIDE_H

#include <lockstep/fixed.h>

// For a function that is too large to be inlined at every call.
#define LS_KIT static inline LS_UNUSED
#define LS_PP_UNIT (INT64_C(1) << 30)

typedef struct ls_pp_wide {
    int64_t x, y;
} ls_pp_wide;

typedef struct ls_pp_bounds {
    ls_pp_wide low, high;
} ls_pp_bounds;

LS_INLINE int64_t ls_pp_min(int64_t a, int64_t b) { return a < b ? a : b; }
LS_INLINE int64_t ls_pp_max(int64_t a, int64_t b) { return a > b ? a : b; }
LS_INLINE int64_t ls_pp_abs(int64_t a) { return a < 0 ? -a : a; }
LS_INLINE int32_t ls_pp_sign(int64_t a) { return (a > 0) - (a < 0); }

LS_INLINE int64_t ls_pp_clamp(int64_t value, int64_t least, int64_t most) {
    return ls_pp_min(ls_pp_max(value, least), most);
}

LS_INLINE int32_t ls_pp_saturate(int64_t value) {
    return (int32_t)ls_pp_clamp(value, INT32_MIN, INT32_MAX);
}

LS_INLINE int64_t ls_pp_floor_divide(int64_t dividend, int64_t positive) {
    return dividend / positive - (dividend % positive < 0);
}

// Drops 30 fraction bits. Halves round away from zero, so that mirror images stay mirror images.
LS_INLINE int64_t ls_pp_round(int64_t value) {
    return (value + LS_PP_UNIT / 2 - (value < 0)) >> 30;
}

LS_INLINE ls_pp_wide ls_pp_wide_of(int64_t x, int64_t y) {
    ls_pp_wide vector = {x, y};
    return vector;
}

LS_INLINE ls_pp_wide ls_pp_widen(ls_vec2 vector) { return ls_pp_wide_of(vector.x, vector.y); }

LS_INLINE ls_vec2 ls_pp_narrow(ls_pp_wide vector) {
    return ls_vec2_of(ls_pp_saturate(vector.x), ls_pp_saturate(vector.y));
}

LS_INLINE ls_pp_wide ls_pp_add(ls_pp_wide a, ls_pp_wide b) {
    return ls_pp_wide_of(a.x + b.x, a.y + b.y);
}

LS_INLINE ls_pp_wide ls_pp_sub(ls_pp_wide a, ls_pp_wide b) {
    return ls_pp_wide_of(a.x - b.x, a.y - b.y);
}

LS_INLINE ls_pp_wide ls_pp_between(ls_vec2 from, ls_vec2 to) {
    return ls_pp_sub(ls_pp_widen(to), ls_pp_widen(from));
}

LS_INLINE ls_vec2 ls_pp_moved_by(ls_vec2 at, ls_pp_wide offset) {
    return ls_pp_narrow(ls_pp_add(ls_pp_widen(at), offset));
}

LS_INLINE int64_t ls_pp_dot(ls_pp_wide a, ls_pp_wide b) { return a.x * b.x + a.y * b.y; }
LS_INLINE int64_t ls_pp_cross(ls_pp_wide a, ls_pp_wide b) { return a.x * b.y - a.y * b.x; }

// How far a vector goes along a direction.
LS_INLINE int64_t ls_pp_along(ls_pp_wide direction, ls_pp_wide vector) {
    return ls_pp_round(ls_pp_dot(direction, vector));
}

LS_INLINE ls_pp_wide ls_pp_times(ls_pp_wide direction, int64_t length) {
    return ls_pp_wide_of(ls_pp_round(direction.x * length), ls_pp_round(direction.y * length));
}

LS_INLINE ls_vec2 ls_pp_normal_of(ls_pp_wide direction) {
    return ls_pp_narrow(ls_pp_times(direction, LS_FIXED_ONE));
}

// Exact on the axes. Zero gives +x.
LS_KIT ls_pp_wide ls_pp_direction(ls_pp_wide vector) {
    if (!vector.y)
        return ls_pp_wide_of(vector.x < 0 ? -LS_PP_UNIT : LS_PP_UNIT, 0);
    if (!vector.x)
        return ls_pp_wide_of(0, vector.y < 0 ? -LS_PP_UNIT : LS_PP_UNIT);
    // The larger coordinate is brought to 31 bits, so that rounding the length costs nothing.
    int64_t bits = ls_pp_abs(vector.x) | ls_pp_abs(vector.y), factor = 1;
    for (; bits >> 31; bits >>= 1)
        vector = ls_pp_wide_of(vector.x / 2, vector.y / 2);
    for (int shift = 16; shift; shift >>= 1)
        if (!(bits >> (31 - shift)))
            bits <<= shift, factor <<= shift;
    vector = ls_pp_wide_of(vector.x * factor, vector.y * factor);
    int64_t length = ls_isqrt64((uint64_t)ls_pp_dot(vector, vector));
    return ls_pp_wide_of(vector.x * LS_PP_UNIT / length, vector.y * LS_PP_UNIT / length);
}

// The bounds of everything that `bounds` covers on its way along `motion`.
LS_INLINE ls_pp_bounds ls_pp_swept(ls_pp_bounds bounds, ls_pp_wide motion) {
    bounds.low.x += ls_pp_min(motion.x, 0), bounds.high.x += ls_pp_max(motion.x, 0);
    bounds.low.y += ls_pp_min(motion.y, 0), bounds.high.y += ls_pp_max(motion.y, 0);
    return bounds;
}

// Bounds that only touch do not meet.
LS_INLINE bool ls_pp_bounds_meet(ls_pp_bounds a, ls_pp_bounds b) {
    return a.low.x < b.high.x && b.low.x < a.high.x && a.low.y < b.high.y && b.low.y < a.high.y;
}

#endif
