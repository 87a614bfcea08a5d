// Comparing and damaging runs of bytes.
#ifndef LS_TESTS_BYTES_H
#define LS_TESTS_BYTES_H

#include "base/buffer.h"
#include "support/test.h"

// A string literal without its final zero. It may hold other zeros.
#define BYTES(text) ((ls_bytes){(const uint8_t *)(text), sizeof(text) - 1})

#define assert_same_bytes(got, wanted)                                                             \
    do {                                                                                           \
        const ls_bytes got_bytes = (got), wanted_bytes = (wanted);                                 \
        assert_int_equal(got_bytes.size, wanted_bytes.size);                                       \
        assert_memory_equal(got_bytes.data, wanted_bytes.data, got_bytes.size);                    \
    } while (0)

#define assert_same_buffers(got, wanted)                                                           \
    assert_same_bytes(ls_buffer_bytes(got), ls_buffer_bytes(wanted))

static inline void flip_bit(uint8_t *bytes, uint64_t bit) {
    bytes[bit / 8] ^= (uint8_t)(1u << bit % 8);
}

#endif
