#include "base/memory.h"
#include "recording/inflation.h"
#include "recording/record.h"
#include "recording/writer.h"
#include <zstd.h>

// Higher levels gain a few percent on columns, and take several times as long.
enum { LEVEL = 1 };

struct ls_keyframe_packer {
    ZSTD_CCtx *context;
    ZSTD_inBuffer snapshot;
    bool frame_ended;
    size_t owed; // Bytes still needed to reach the least size that inflation.h allows.
    uint8_t chunk[LS_KEYFRAME_CHUNK_BYTES];
};

ls_keyframe_packer *ls_keyframe_packer_create(void) {
    ls_keyframe_packer *packer = LS_NEW(ls_keyframe_packer);
    packer->context = ZSTD_createCCtx();
    LS_ASSERT(packer->context);
    ZSTD_CCtx_setParameter(packer->context, ZSTD_c_compressionLevel, LEVEL);
    return packer;
}

void ls_keyframe_packer_destroy(ls_keyframe_packer *packer) {
    if (packer)
        ZSTD_freeCCtx(packer->context);
    ls_free(packer);
}

void ls_keyframe_packer_begin(ls_keyframe_packer *packer, ls_bytes snapshot) {
    ZSTD_CCtx_reset(packer->context, ZSTD_reset_session_only);
    packer->snapshot = (ZSTD_inBuffer){snapshot.data, snapshot.size, 0};
    packer->frame_ended = false;
    packer->owed = (size_t)ls_least_packed_size(snapshot.size);
}

ls_bytes ls_keyframe_packer_next(ls_keyframe_packer *packer, bool *last) {
    ZSTD_outBuffer chunk = {packer->chunk, sizeof packer->chunk, 0};
    if (packer->frame_ended) {
        chunk.pos = ls_min_size(ls_max_size(packer->owed, LS_MIN_PADDING_BYTES), chunk.size);
        ls_fill_padding(packer->chunk, chunk.pos);
    } else {
        size_t left = ZSTD_compressStream2(packer->context, &chunk, &packer->snapshot, ZSTD_e_end);
        LS_ASSERT(!ZSTD_isError(left));
        packer->frame_ended = left == 0;
    }
    packer->owed -= ls_min_size(packer->owed, chunk.pos);
    *last = packer->frame_ended && !packer->owed;
    return (ls_bytes){packer->chunk, chunk.pos};
}

size_t ls_keyframe_packer_progress(const ls_keyframe_packer *packer) {
    return packer->snapshot.pos;
}
