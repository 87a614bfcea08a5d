// Reads the index of a recording's keyframes, and finds and decompresses a keyframe's chunks.
#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"
#include "recording/inflation.h"
#include "recording/reader_state.h"
#include <inttypes.h>
#include <zstd.h>

enum { MARK_BYTES = 24, TICK_BYTES = 8, UNPACK_STEP_BYTES = 1 << 20, MAX_WINDOW_LOG = 23 };

ls_record_status ls_recording_next_chunk(ls_recording_reader *reader, uint64_t offset,
                                         uint64_t tick, ls_record *chunk, ls_error *error) {
    for (;; offset = chunk->end) {
        ls_record_status status = ls_record_read(&reader->window, offset, chunk, error);
        if (status == LS_RECORD_BAD)
            ls_error_prefix(error, "further on, at offset %" PRIu64, offset);
        if (status != LS_RECORD_WHOLE)
            return status;
        if (chunk->kind == LS_RECORD_INPUTS || chunk->kind == LS_RECORD_HASH ||
            chunk->kind == LS_RECORD_PAUSE || chunk->kind >= LS_RECORD_FIRST_EXTENSION)
            continue;
        bool is_chunk = chunk->kind == LS_RECORD_CHUNK || chunk->kind == LS_RECORD_LAST_CHUNK;
        if (is_chunk && chunk->payload.size >= TICK_BYTES &&
            ls_load_le(chunk->payload.data, TICK_BYTES) == tick)
            return LS_RECORD_WHOLE;
        ls_error_set(error, LS_ERROR_INVALID, "a keyframe stops before its last chunk");
        return LS_RECORD_BAD;
    }
}

// Memory grows with what the chunks really hold, whatever size the mark claims.
static bool unpack_chunk(ZSTD_DCtx *context, ls_bytes payload, size_t size, ls_buffer *snapshot,
                         size_t *awaited, ls_error *error) {
    ZSTD_inBuffer in = {payload.data, payload.size, TICK_BYTES};
    for (bool full = false; in.pos < in.size || (full && *awaited);) {
        size_t step = ls_min_size(size - snapshot->size + 1, UNPACK_STEP_BYTES);
        ls_buffer_reserve(snapshot, step);
        ZSTD_outBuffer out = {snapshot->data + snapshot->size, step, 0};
        *awaited = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(*awaited))
            return LS_FAIL(error, LS_ERROR_INVALID, "zstd says \"%s\"",
                           ZSTD_getErrorName(*awaited));
        snapshot->size += out.pos;
        if (snapshot->size > size)
            return LS_FAIL(error, LS_ERROR_INVALID, "it is larger than its mark says");
        full = out.pos == step;
    }
    return true;
}

static bool next_own_chunk(ls_recording_reader *reader, uint64_t tick, ls_record *record,
                           ls_error *error) {
    ls_record_status status = ls_recording_next_chunk(reader, record->end, tick, record, error);
    if (status == LS_RECORD_CUT)
        return LS_FAIL(error, LS_ERROR_INVALID, "the file stops inside it");
    return status == LS_RECORD_WHOLE;
}

// Reads ahead from the mark, until the chunks are large enough for the size that it claims.
static bool check_claim(ls_recording_reader *reader, uint64_t tick, ls_record record, uint64_t size,
                        ls_error *error) {
    if (size > LS_MAX_KEYFRAME_BYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "it claims %" PRIu64 " bytes", size);
    for (uint64_t packed = 0; packed < ls_least_packed_size(size);) {
        if (record.kind == LS_RECORD_LAST_CHUNK)
            return LS_FAIL(error, LS_ERROR_INVALID,
                           "it claims %" PRIu64 " bytes, which is too many for the %" PRIu64
                           " that it holds",
                           size, packed);
        if (!next_own_chunk(reader, tick, &record, error))
            return false;
        packed += record.payload.size - TICK_BYTES;
    }
    return true;
}

static bool unpack(ls_recording_reader *reader, const ls_keyframe *keyframe, ZSTD_DCtx *context,
                   ls_buffer *snapshot, ls_error *error) {
    ls_record record;
    ls_record_status status = ls_record_read(&reader->window, keyframe->offset, &record, error);
    if (status == LS_RECORD_BAD)
        return false;
    if (status == LS_RECORD_CUT || record.kind != LS_RECORD_MARK ||
        record.payload.size != MARK_BYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "its mark is missing");
    uint64_t size = ls_load_le(record.payload.data + MARK_BYTES - 8, 8);
    if (!check_claim(reader, keyframe->tick, record, size, error))
        return false;

    size_t awaited = 1;
    while (record.kind != LS_RECORD_LAST_CHUNK) {
        if (!next_own_chunk(reader, keyframe->tick, &record, error) ||
            !unpack_chunk(context, record.payload, (size_t)size, snapshot, &awaited, error))
            return false;
    }
    return (!awaited && snapshot->size == size) ||
           LS_FAIL(error, LS_ERROR_INVALID, "it is smaller than its mark says");
}

bool ls_recording_load(ls_recording_reader *reader, const ls_keyframe *keyframe,
                       ls_buffer *snapshot, ls_error *error) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    LS_ASSERT(context);
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    snapshot->size = 0;
    bool loaded = unpack(reader, keyframe, context, snapshot, error);
    ZSTD_freeDCtx(context);
    return loaded ||
           LS_FAIL_WITHIN(error,
                          "the keyframe of tick %" PRIu64 ", at offset %" PRIu64 ", is damaged",
                          keyframe->tick, keyframe->offset);
}

bool ls_recording_read_index(const ls_record *record, ls_recording_summary *summary,
                             ls_error *error) {
    ls_reader bytes = ls_reader_of(record->payload.data, record->payload.size);
    *summary = (ls_recording_summary){.complete = true, .size = record->end};
    summary->tick = ls_read_u64(&bytes);
    summary->hash = ls_read_u64(&bytes);
    summary->match_ticks = ls_read_u64(&bytes);
    summary->resumes = ls_read_u32(&bytes);
    summary->started = ls_read_u8(&bytes) != 0;
    summary->step_pending = ls_read_u8(&bytes) != 0;
    ls_bytes result = ls_read_blob(&bytes, LS_MAX_RESULT_BYTES);
    if (result.size)
        summary->result = memcpy(ls_allocate(result.size + 1, 1), result.data, result.size);
    bool sound = summary->match_ticks >= summary->tick &&
                 ls_utf8_prefix(result.data, result.size) == result.size;

    uint64_t count = ls_read_varint(&bytes, LS_MAX_INDEXED_KEYFRAMES), earliest = 0;
    for (; count && sound && !bytes.failed; count--) {
        ls_keyframe keyframe = {.tick = ls_read_varint(&bytes, summary->tick)};
        keyframe.offset = ls_read_varint(&bytes, record->offset);
        uint64_t gap = ls_read_varint(&bytes, keyframe.tick);
        keyframe.after_gap = gap != 0;
        keyframe.gap_begins = gap ? gap - 1 : 0;
        keyframe.hash = ls_read_u64(&bytes);
        sound = keyframe.tick >= earliest;
        earliest = keyframe.tick;
        ls_recording_summary_add(summary, &keyframe);
    }
    if (sound && ls_read_u64(&bytes) == record->offset && ls_reader_finished(&bytes))
        return true;
    return LS_FAIL(error, LS_ERROR_INVALID, "the index is malformed");
}

bool ls_recording_find_index(ls_recording_reader *reader, ls_recording_summary *summary) {
    const size_t tail = sizeof(uint64_t) + LS_RECORD_CHECKSUM_BYTES;
    uint64_t size = reader->window.source.size;
    const uint8_t *bytes = ls_record_window_at(&reader->window, size - tail, tail, NULL);
    ls_record record;
    if (bytes &&
        ls_record_read(&reader->window, ls_load_le(bytes, 8), &record, NULL) == LS_RECORD_WHOLE &&
        record.kind == LS_RECORD_END && record.end == size &&
        ls_recording_read_index(&record, summary, NULL))
        return true;
    ls_recording_summary_free(summary);
    return false;
}

bool ls_recording_has_index(ls_recording_reader *reader) {
    ls_recording_summary summary = {0};
    bool found = ls_recording_find_index(reader, &summary);
    ls_recording_summary_free(&summary);
    return found;
}
