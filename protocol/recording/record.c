#include "recording/record.h"

#include "base/hash.h"
#include <lockstep/random.h>

enum {
    HEAD_BYTES = 4,
    LONG_HEAD_BYTES = 12,
    LONG_SIZE = 0xfff, // In a head, says that the real size follows.
    WINDOW_BYTES = 128 << 10,
    SHORTEST_ZERO_TAIL = 4
};

// A bijection, so damage to either a word or its check always shows. Zeros do not pass.
static uint32_t check_of(uint32_t word) { return word * 0x9e3779b1u + 0x5bd1e995u; }

// The offset is mixed in so that a record which was moved, repeated or dropped shows as damage.
static uint32_t checksum_of(const uint8_t *bytes, size_t size, uint64_t offset) {
    return (uint32_t)ls_mix64(ls_hash(bytes, size) ^ offset);
}

uint64_t ls_record_write(ls_buffer *out, uint64_t offset, ls_record_kind kind, ls_bytes payload) {
    LS_ASSERT(payload.size <= LS_MAX_RECORD_BYTES);
    size_t start = out->size;
    uint32_t size = (uint32_t)payload.size;
    uint32_t word = ls_min_u32(size, LONG_SIZE) << 4 | (uint32_t)kind;
    ls_write_u16(out, (uint16_t)word);
    ls_write_u16(out, (uint16_t)check_of(word));
    if (size >= LONG_SIZE) {
        ls_write_u32(out, size);
        ls_write_u32(out, check_of(size));
    }
    ls_write_bytes(out, payload.data, size);
    ls_write_u32(out, checksum_of(out->data + start, out->size - start, offset));
    return offset + (out->size - start);
}

const uint8_t *ls_record_window_at(ls_record_window *window, uint64_t offset, size_t size,
                                   ls_error *error) {
    const ls_recording_source *source = &window->source;
    LS_ASSERT(offset <= source->size && size <= source->size - offset);
    if (source->bytes)
        return source->bytes + offset;
    if (offset < window->offset || offset + size > window->offset + window->bytes.size) {
        size_t wanted = (size_t)ls_min_u64(ls_max_size(size, WINDOW_BYTES), source->size - offset);
        window->offset = offset;
        window->bytes.size = 0;
        uint8_t *to = ls_buffer_extend(&window->bytes, wanted);
        if (!source->read(source->self, offset, to, wanted, error)) {
            window->bytes.size = 0;
            return NULL;
        }
    }
    return window->bytes.data + (offset - window->offset);
}

// After a power cut, some file systems show what was not yet synced as zeros. So a check that
// fails is a cut if the file is zeros from `last_byte` of that check to its end.
static ls_record_status refuse(ls_record_window *window, uint64_t last_byte, const char *cause,
                               ls_error *error) {
    uint64_t end = window->source.size;
    bool zeros = true;
    for (uint64_t at = ls_min_u64(last_byte, end - SHORTEST_ZERO_TAIL); zeros && at < end; at++) {
        const uint8_t *byte = ls_record_window_at(window, at, 1, error);
        if (!byte)
            return LS_RECORD_BAD;
        zeros = *byte == 0;
    }
    if (zeros)
        return LS_RECORD_CUT;
    ls_error_set(error, LS_ERROR_INVALID, "%s", cause);
    return LS_RECORD_BAD;
}

// Reads a word of `half` bytes and the check after it.
static ls_record_status read_checked(ls_record_window *window, uint64_t offset, size_t half,
                                     uint32_t *word, ls_error *error) {
    if (offset > window->source.size || window->source.size - offset < 2 * half)
        return LS_RECORD_CUT;
    const uint8_t *bytes = ls_record_window_at(window, offset, 2 * half, error);
    if (!bytes)
        return LS_RECORD_BAD;
    *word = (uint32_t)ls_load_le(bytes, half);
    uint32_t check = half == 2 ? (uint16_t)check_of(*word) : check_of(*word);
    if (check != ls_load_le(bytes + half, half))
        return refuse(window, offset + 2 * half - 1, "a record's length fails its check", error);
    return LS_RECORD_WHOLE;
}

ls_record_status ls_record_read(ls_record_window *window, uint64_t offset, ls_record *record,
                                ls_error *error) {
    uint32_t word = 0;
    ls_record_status status = read_checked(window, offset, 2, &word, error);
    uint32_t size = word >> 4;
    size_t head_size = HEAD_BYTES;
    if (status == LS_RECORD_WHOLE && size == LONG_SIZE) {
        status = read_checked(window, offset + HEAD_BYTES, 4, &size, error);
        head_size = LONG_HEAD_BYTES;
    }
    if (status != LS_RECORD_WHOLE)
        return status;
    if (size > LS_MAX_RECORD_BYTES) {
        ls_error_set(error, LS_ERROR_INVALID, "a record is over %d bytes", LS_MAX_RECORD_BYTES);
        return LS_RECORD_BAD;
    }
    size_t covered = head_size + size;
    uint64_t end = offset + covered + LS_RECORD_CHECKSUM_BYTES;
    if (end > window->source.size)
        return LS_RECORD_CUT;
    const uint8_t *bytes = ls_record_window_at(window, offset, (size_t)(end - offset), error);
    if (!bytes)
        return LS_RECORD_BAD;
    if (checksum_of(bytes, covered, offset) !=
        ls_load_le(bytes + covered, LS_RECORD_CHECKSUM_BYTES))
        return refuse(window, end - 1, "a record fails its checksum", error);
    *record = (ls_record){(ls_record_kind)(word & 0xf), offset, end, {bytes + head_size, size}};
    return LS_RECORD_WHOLE;
}
