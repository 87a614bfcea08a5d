// A cursor over untrusted bytes. A read past the end gives zeros and sets `failed` for good, so a
// parser may check once after a group of reads.
#ifndef LS_BASE_READER_H
#define LS_BASE_READER_H

#include "base/buffer.h"

typedef struct ls_reader {
    const uint8_t *data;
    size_t size, offset;
    bool failed;
} ls_reader;

static inline ls_reader ls_reader_of(const void *bytes, size_t size) {
    return (ls_reader){.data = bytes ? bytes : (const void *)"", .size = size};
}

static inline size_t ls_reader_left(const ls_reader *reader) {
    return reader->failed ? 0 : reader->size - reader->offset;
}

// True when every byte was read and no read failed.
static inline bool ls_reader_finished(const ls_reader *reader) {
    return !reader->failed && reader->offset == reader->size;
}

// NULL if fewer are left.
static inline const uint8_t *ls_read_bytes(ls_reader *reader, uint64_t size) {
    if (reader->failed || size > reader->size - reader->offset) {
        reader->failed = true;
        return NULL;
    }
    reader->offset += (size_t)size;
    return reader->data + reader->offset - size;
}

static inline uint64_t ls_read_le(ls_reader *reader, size_t size) {
    const uint8_t *bytes = ls_read_bytes(reader, size);
    return bytes ? ls_load_le(bytes, size) : 0;
}

static inline uint8_t ls_read_u8(ls_reader *reader) { return (uint8_t)ls_read_le(reader, 1); }
static inline uint16_t ls_read_u16(ls_reader *reader) { return (uint16_t)ls_read_le(reader, 2); }
static inline uint32_t ls_read_u32(ls_reader *reader) { return (uint32_t)ls_read_le(reader, 4); }
static inline uint64_t ls_read_u64(ls_reader *reader) { return ls_read_le(reader, 8); }

// Fails on a value over `most`, and on any form but the shortest.
uint64_t ls_read_varint(ls_reader *reader, uint64_t most);
// Empty on failure.
ls_bytes ls_read_blob(ls_reader *reader, size_t most);

#endif
