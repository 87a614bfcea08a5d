// Small integer helpers, and little-endian loads and stores at any alignment.
#ifndef LS_BASE_NUMBERS_H
#define LS_BASE_NUMBERS_H

#include <lockstep/common.h>
#include <string.h>

#define LS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

static inline uint32_t ls_min_u32(uint32_t a, uint32_t b) { return a < b ? a : b; }
static inline uint32_t ls_max_u32(uint32_t a, uint32_t b) { return a > b ? a : b; }
static inline uint64_t ls_min_u64(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t ls_max_u64(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline size_t ls_min_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t ls_max_size(size_t a, size_t b) { return a > b ? a : b; }

static inline uint32_t ls_divide_up(uint32_t count, uint32_t each) {
    return count / each + (count % each != 0);
}

// `alignment` is a power of two.
static inline size_t ls_align_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t ls_zigzag(int64_t value) {
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t ls_unzigzag(uint64_t bits) { return (int64_t)((bits >> 1) ^ -(bits & 1)); }

// `size` is 1 to 8 bytes.
static inline uint64_t ls_load_le(const void *from, size_t size) {
    uint64_t value = 0;
    memcpy(&value, from, size);
    return LS_LITTLE_ENDIAN ? value : __builtin_bswap64(value);
}

static inline void ls_store_le(void *to, uint64_t value, size_t size) {
    value = LS_LITTLE_ENDIAN ? value : __builtin_bswap64(value);
    memcpy(to, &value, size);
}

#endif
