// The state hash. It is a tree of three levels, so that a live world can update it cheaply
// (sim/incremental_hash.c). Every level is XXH3-64 over canonical bytes.
//
// A block hash covers 1,024 rows of one column, 1,024 generations or free slots, or 16 KiB of a
// singleton. A digest covers the block hashes of one table (by block, then column: ids, fields,
// enabled bits), of one of those two arrays, or of one singleton. The root covers the counts and
// the digests.
#ifndef LS_SNAPSHOT_FRAME_HASH_H
#define LS_SNAPSHOT_FRAME_HASH_H

#include "schema/frame.h"
#include <lockstep/executor.h>

// The hash that a world in this state has, from either form of frame and with no game code.
// The executor, which may be NULL, hashes the blocks of large tables.
uint64_t ls_frame_hash_on(const ls_executor *executor, const ls_frame *frame);

static inline uint64_t ls_frame_hash(const ls_frame *frame) {
    return ls_frame_hash_on(NULL, frame);
}

// ---- The steps of that hash, which the incremental hash of a live world shares.

// `words` are u32s or u64s, at most a block of them.
uint64_t ls_hash_words(const void *words, size_t size, uint32_t count, bool packed);
// `scratch` is needed only for a native column that needs packing.
uint64_t ls_hash_values(const ls_column *field, const void *values, uint32_t rows, bool packed,
                        ls_buffer *scratch);
// `block_hashes` must hold one hash for each of the singleton's blocks.
uint64_t ls_hash_singleton(const ls_layout *layout, const void *value, bool packed,
                           uint64_t *block_hashes, ls_buffer *scratch);
uint64_t ls_hash_seats(const ls_frame *frame, ls_buffer *scratch);

// `digests` holds, little-endian, those of the seats, the generations, the free slots, each
// singleton that exists and each table. The rest is appended to it.
uint64_t ls_hash_root(const ls_frame *frame, ls_buffer *digests);

#endif
