#include "base/reader.h"

uint64_t ls_read_varint(ls_reader *reader, uint64_t most) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = ls_read_u8(reader);
        if (reader->failed || (shift == 63 && byte > 1) || (shift && !byte))
            break;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (value > most)
            break;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

ls_bytes ls_read_blob(ls_reader *reader, size_t most) {
    size_t size = (size_t)ls_read_varint(reader, most);
    const uint8_t *data = ls_read_bytes(reader, size);
    return data ? (ls_bytes){data, size} : (ls_bytes){reader->data, 0};
}
