// Bit strings, from the low bit of each byte, and the Exp-Golomb codes written in them.
#ifndef LS_STATE_CODEC_BITS_H
#define LS_STATE_CODEC_BITS_H

#include "base/buffer.h"

#define LS_BIT_WRITER_SLACK_BYTES 8 // A writer stores whole words, so it touches this much more.

// The caller provides enough bytes. Start from {.next = data, .start = data}.
typedef struct ls_bit_writer {
    uint8_t *start, *next;
    uint64_t pending; // The bits of `*next`.
    uint32_t pending_count;
} ls_bit_writer;

// A read past the end gives zeros, and ls_bits_failed tells.
typedef struct ls_bit_reader {
    const uint8_t *data;
    size_t size, position;
    bool failed;
} ls_bit_reader;

// The number of bits up to the highest set one, or 0 for 0.
static inline uint32_t ls_bit_length(uint32_t value) {
    return 63 - (uint32_t)__builtin_clzll((uint64_t)value << 1 | 1);
}

static inline size_t ls_bits_written(const ls_bit_writer *writer) {
    return (size_t)(writer->next - writer->start) * 8 + writer->pending_count;
}

// `count` is at most 56, and `value` has no higher bit.
static inline void ls_put_bits(ls_bit_writer *writer, uint64_t value, uint32_t count) {
    uint64_t pending = writer->pending | value << writer->pending_count;
    uint32_t total = writer->pending_count + count;
    uint8_t *next = writer->next;
    ls_store_le(next, pending, 8);
    writer->next = next + total / 8;
    writer->pending = pending >> (total & 56);
    writer->pending_count = total % 8;
}

// `from` has the slack of a writer after it.
static inline void ls_put_bit_string(ls_bit_writer *writer, const uint8_t *from, size_t count) {
    for (; count; from += 7) {
        uint32_t taken = (uint32_t)ls_min_size(count, 56);
        ls_put_bits(writer, ls_load_le(from, 8) & ((UINT64_C(1) << taken) - 1), taken);
        count -= taken;
    }
}

static inline uint32_t ls_code_length(uint32_t value, uint32_t order) {
    return 127 - order - 2 * (uint32_t)__builtin_clzll(value + (UINT64_C(1) << order));
}

// `order` is at most 31.
static inline void ls_put_code(ls_bit_writer *writer, uint32_t value, uint32_t order) {
    uint64_t shifted = value + (UINT64_C(1) << order);
    uint32_t width = 63 - (uint32_t)__builtin_clzll(shifted), zeros = width - order;
    if (LS_UNLIKELY(width > 27)) {
        ls_put_bits(writer, 0, zeros);
        zeros = 0;
    }
    ls_put_bits(writer, ((shifted ^ UINT64_C(1) << width) << 1 | 1) << zeros, zeros + width + 1);
}

static inline bool ls_bits_failed(const ls_bit_reader *reader) {
    return reader->failed || reader->position > reader->size * 8;
}

// Returns at least the next 57 bits.
static inline uint64_t ls_peek_bits(const ls_bit_reader *reader) {
    size_t at = reader->position / 8;
    if (LS_LIKELY(at + 8 <= reader->size))
        return ls_load_le(reader->data + at, 8) >> reader->position % 8;
    if (at >= reader->size)
        return 0;
    return ls_load_le(reader->data + at, reader->size - at) >> reader->position % 8;
}

// `count` is at most 32.
static inline uint32_t ls_get_bits(ls_bit_reader *reader, uint32_t count) {
    uint64_t value = ls_peek_bits(reader) & ((UINT64_C(1) << count) - 1);
    reader->position += count;
    return (uint32_t)value;
}

static inline uint32_t ls_get_code(ls_bit_reader *reader, uint32_t order) {
    uint64_t word = ls_peek_bits(reader);
    uint32_t zeros = (uint32_t)__builtin_ctzll(word | UINT64_C(1) << 33), width = zeros + order;
    reader->position += zeros + 1;
    word >>= zeros + 1;
    if (LS_UNLIKELY(width > 27)) {
        word = ls_peek_bits(reader);
        reader->failed |= width > 32;
        width = ls_min_u32(width, 32);
    }
    reader->position += width;
    uint64_t top = UINT64_C(1) << width;
    return (uint32_t)(top - (UINT64_C(1) << order) + (word & (top - 1)));
}

// Maps a difference modulo 2^32 to a number that is small if the difference is near zero.
static inline uint32_t ls_zigzag32(uint32_t value) { return value << 1 ^ -(value >> 31); }
static inline uint32_t ls_unzigzag32(uint32_t bits) { return bits >> 1 ^ -(bits & 1); }

#endif
