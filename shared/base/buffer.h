// Writing to an ls_buffer. Integers are little-endian; varints are unsigned LEB128.
#ifndef LS_BASE_BUFFER_H
#define LS_BASE_BUFFER_H

#include "base/error.h"
#include "base/numbers.h"

// Bytes that someone else owns.
typedef struct ls_bytes {
    const uint8_t *data;
    size_t size;
} ls_bytes;

static inline ls_bytes ls_buffer_bytes(const ls_buffer *buffer) {
    return (ls_bytes){buffer->data, buffer->size};
}

// Reserves capacity for `extra` more bytes.
void ls_buffer_reserve(ls_buffer *buffer, size_t extra);

// Appends `size` unset bytes and returns them. The pointer lasts until the next append.
static inline uint8_t *ls_buffer_extend(ls_buffer *buffer, size_t size) {
    if (LS_UNLIKELY(!buffer->data || size > buffer->capacity - buffer->size))
        ls_buffer_reserve(buffer, size);
    uint8_t *added = buffer->data + buffer->size;
    buffer->size += size;
    return added;
}

static inline void ls_write_bytes(ls_buffer *buffer, const void *bytes, size_t size) {
    if (size)
        memcpy(ls_buffer_extend(buffer, size), bytes, size);
}

static inline void ls_write_u8(ls_buffer *buffer, uint8_t value) {
    *ls_buffer_extend(buffer, 1) = value;
}

static inline void ls_write_u16(ls_buffer *buffer, uint16_t value) {
    ls_store_le(ls_buffer_extend(buffer, 2), value, 2);
}

static inline void ls_write_u32(ls_buffer *buffer, uint32_t value) {
    ls_store_le(ls_buffer_extend(buffer, 4), value, 4);
}

static inline void ls_write_u64(ls_buffer *buffer, uint64_t value) {
    ls_store_le(ls_buffer_extend(buffer, 8), value, 8);
}

void ls_write_varint(ls_buffer *buffer, uint64_t value);
// A varint length, then the bytes.
void ls_write_blob(ls_buffer *buffer, const void *bytes, size_t size);

// These keep a zero after the text, which `size` does not count.
void ls_write_text(ls_buffer *buffer, const char *text);
LS_PRINTF(2, 3) void ls_write_format(ls_buffer *buffer, const char *format, ...);

static inline void ls_buffer_swap(ls_buffer *a, ls_buffer *b) {
    ls_buffer held = *a;
    *a = *b;
    *b = held;
}

#endif
