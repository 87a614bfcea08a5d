// How far compressed state may inflate. zstd alone allows 32,768 to 1, so a few kilobytes could ask
// for gigabytes. Writers pad the rare state that packs better than this, such as an empty map.
#ifndef LS_RECORDING_INFLATION_H
#define LS_RECORDING_INFLATION_H

#include "base/numbers.h"

enum { LS_FREE_INFLATION_BYTES = 16 << 20, LS_MAX_INFLATION = 256, LS_MIN_PADDING_BYTES = 8 };

// The fewest compressed bytes that may stand for `size`.
static inline uint64_t ls_least_packed_size(uint64_t size) {
    return size > LS_FREE_INFLATION_BYTES ? (size - LS_FREE_INFLATION_BYTES) / LS_MAX_INFLATION : 0;
}

// Fills `size` bytes, at least LS_MIN_PADDING_BYTES, with a frame that zstd skips.
static inline void ls_fill_padding(uint8_t *to, size_t size) {
    memset(to, 0, size);
    ls_store_le(to, 0x184d2a50, 4);
    ls_store_le(to + 4, size - LS_MIN_PADDING_BYTES, 4);
}

#endif
