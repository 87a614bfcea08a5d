// Copies of many values of one size, with a loop of its own for each common size.
#ifndef LS_ECS_COPY_H
#define LS_ECS_COPY_H

#include <lockstep/common.h>
#include <string.h>

// to[i] = from[rows[i]]
void ls_copy_gathered(void *to, const void *from, size_t size, const uint32_t *rows,
                      uint32_t count);
// column[to[i]] = column[from[i]]
void ls_copy_within(void *column, size_t size, const uint32_t *to, const uint32_t *from,
                    uint32_t count);
// to[i] = the value at `from + i * stride`. A stride of 0 repeats one value.
void ls_copy_strided(void *to, const void *from, size_t size, size_t stride, uint32_t count);

// Spares the call to memcpy for the sizes that most fields and components have.
static inline void ls_copy_value(void *to, const void *from, size_t size) {
    uint8_t *out = to;
    const uint8_t *in = from;
    if (size >= 4 && size <= 8) {
        memcpy(out, in, 4);
        memcpy(out + size - 4, in + size - 4, 4);
    } else if (size > 8 && size <= 16) {
        memcpy(out, in, 8);
        memcpy(out + size - 8, in + size - 8, 8);
    } else if (size == 1) {
        *out = *in;
    } else if (size) {
        memcpy(out, in, size);
    }
}

static inline bool ls_bit(const uint64_t *words, uint32_t at) {
    return words[at / 64] >> (at % 64) & 1;
}

static inline void ls_put_bit(uint64_t *words, uint32_t at, bool value) {
    words[at / 64] = (words[at / 64] & ~(UINT64_C(1) << at % 64)) | (uint64_t)value << at % 64;
}

void ls_put_bits(uint64_t *words, uint32_t first, uint32_t count, bool value);

#endif
