#include "base/nans.h"

#include "base/cpu.h"
#include <string.h>

// With no early exit it vectorises, and one unordered comparison tests a value of each half.
#define SCAN(type, mask_type)                                                                      \
    mask_type found = 0;                                                                           \
    const uint8_t *second = bytes + count / 2 * sizeof(type);                                      \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count - count / 2; i++) {                       \
        type a, b;                                                                                 \
        memcpy(&a, bytes + i * sizeof a, sizeof a);                                                \
        memcpy(&b, second + i * sizeof b, sizeof b);                                               \
        found |= -(mask_type)__builtin_isunordered(a, b);                                          \
    }                                                                                              \
    return found != 0

LS_INLINE bool scan_inline(const uint8_t *bytes, size_t size, size_t count) {
    if (size == sizeof(float)) {
        SCAN(float, int32_t);
    }
    SCAN(double, int64_t);
}

static LS_AVX2_DISPATCH(bool, scan, (const uint8_t *bytes, size_t size, size_t count),
                        (bytes, size, count));

bool ls_holds_nan(const void *floats, size_t size, size_t count) {
    return scan(floats, size, count);
}
