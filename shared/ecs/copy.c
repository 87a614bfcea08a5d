#include "ecs/copy.h"

#include "base/cpu.h"
#include "base/numbers.h"

#define FOR_EACH_OF_SIZE(size, count, to, from)                                                    \
    switch (size) {                                                                                \
        SIZE_CASE(case 1, 1, count, to, from)                                                      \
        SIZE_CASE(case 2, 2, count, to, from)                                                      \
        SIZE_CASE(case 4, 4, count, to, from)                                                      \
        SIZE_CASE(case 8, 8, count, to, from)                                                      \
        SIZE_CASE(case 64, 64, count, to, from)                                                    \
        SIZE_CASE(default, size, count, to, from)                                                  \
    }
#define SIZE_CASE(label, known, count, to, from)                                                   \
    label:                                                                                         \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < (count); i++) {                                 \
        const size_t each = known;                                                                 \
        memcpy(to, from, each);                                                                    \
    }                                                                                              \
    break;

void ls_copy_gathered(void *to, const void *from, size_t size, const uint32_t *rows,
                      uint32_t count) {
    uint8_t *restrict out = to;
    const uint8_t *restrict in = from;
    FOR_EACH_OF_SIZE(size, count, out + i * each, in + rows[i] * each)
}

void ls_copy_within(void *column, size_t size, const uint32_t *to, const uint32_t *from,
                    uint32_t count) {
    uint8_t *values = column;
    FOR_EACH_OF_SIZE(size, count, values + to[i] * each, values + from[i] * each)
}

enum { PREFETCHED_COPY_BYTES = 32768 };

// For copies larger than the nearest caches, prefetching both source and destination is a quarter
// faster than memcpy. Returns how many bytes it copied, which is all but the last few cache lines.
LS_INLINE size_t copy_lines_inline(uint8_t *restrict out, const uint8_t *restrict in,
                                   size_t bytes) {
    enum { LINE = 64, AHEAD = 1024 };
    typedef uint8_t half_line __attribute__((vector_size(LINE / 2), aligned(1), may_alias));
    size_t done = 0;
    for (; done + AHEAD < bytes; done += LINE) {
        __builtin_prefetch(out + done + AHEAD, 1);
        __builtin_prefetch(in + done + AHEAD);
        ((half_line *)(out + done))[0] = ((const half_line *)(in + done))[0];
        ((half_line *)(out + done))[1] = ((const half_line *)(in + done))[1];
    }
    return done;
}

static LS_AVX2_DISPATCH(size_t, copy_lines, (uint8_t * out, const uint8_t *in, size_t bytes),
                        (out, in, bytes));

void ls_copy_strided(void *to, const void *from, size_t size, size_t stride, uint32_t count) {
    uint8_t *restrict out = to;
    const uint8_t *restrict in = from;
    if (stride == size) {
        size_t bytes = size * count,
               done = bytes < PREFETCHED_COPY_BYTES ? 0 : copy_lines(out, in, bytes);
        memcpy(out + done, in + done, bytes - done);
    } else if (stride) {
        FOR_EACH_OF_SIZE(size, count, out + i * each, in + i * stride)
    } else {
        FOR_EACH_OF_SIZE(size, count, out + i * each, in)
    }
}

void ls_put_bits(uint64_t *words, uint32_t first, uint32_t count, bool value) {
    while (count) {
        uint32_t shift = first % 64, taken = ls_min_u32(count, 64 - shift);
        uint64_t bits = UINT64_MAX >> (64 - taken) << shift;
        words[first / 64] = value ? words[first / 64] | bits : words[first / 64] & ~bits;
        first += taken;
        count -= taken;
    }
}
