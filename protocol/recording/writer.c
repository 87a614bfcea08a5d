#include "recording/writer.h"

#include "base/memory.h"
#include "recording/input_codec.h"
#include "recording/record.h"
#include <zstd.h>

struct ls_recording_writer {
    ls_recording_summary written;
    ls_input_codec codec;
    ls_buffer payload;
    ls_keyframe marked;
    bool gap_open; // The next mark follows a gap.
};

ls_recording_writer *ls_recording_writer_create(const ls_schema *schema) {
    ls_recording_writer *writer = LS_NEW(ls_recording_writer);
    writer->codec = ls_input_codec_create(schema);
    return writer;
}

void ls_recording_writer_destroy(ls_recording_writer *writer) {
    if (!writer)
        return;
    ls_recording_summary_free(&writer->written);
    ls_input_codec_free(&writer->codec);
    ls_buffer_free(&writer->payload);
    ls_free(writer);
}

const ls_recording_summary *ls_recording_written(const ls_recording_writer *writer) {
    return &writer->written;
}

// Appends the gathered payload to `out` as one record, and empties it.
static void emit(ls_recording_writer *writer, ls_record_kind kind, ls_buffer *out) {
    writer->written.size =
        ls_record_write(out, writer->written.size, kind, ls_buffer_bytes(&writer->payload));
    writer->payload.size = 0;
}

static uint32_t version_for(const ls_schema *schema) {
    return schema->join || schema->teams || schema->tracks_links || schema->has_data ||
                   schema->has_enums || schema->has_rewinds
               ? 2
               : 1;
}

// The data follows the header in further records of its kind, each a compressed piece.
static void write_data(ls_recording_writer *writer, ls_bytes data, ls_buffer *out) {
    ls_buffer *payload = &writer->payload;
    for (size_t at = 0; at < data.size; at += LS_DATA_PIECE_BYTES) {
        size_t size = ls_min_size(data.size - at, LS_DATA_PIECE_BYTES);
        ls_buffer_reserve(payload, ZSTD_compressBound(size));
        payload->size = ZSTD_compress(payload->data, payload->capacity, data.data + at, size, 1);
        LS_ASSERT(!ZSTD_isError(payload->size));
        emit(writer, LS_RECORD_HEADER, out);
    }
    ls_buffer_free(payload);
}

void ls_recording_write_header(ls_recording_writer *writer, const ls_recording_header *header,
                               ls_buffer *out) {
    const ls_layout *settings = header->schema->settings;
    const char *room = header->room ? header->room : "";
    LS_ASSERT(strlen(room) <= LS_MAX_RECORDED_ROOM_BYTES &&
              header->notes.size <= LS_MAX_NOTES_BYTES);
    ls_buffer *payload = &writer->payload, schema = {0};
    ls_write_u32(payload, version_for(header->schema));
    ls_write_u32(payload, header->schema->simulation_version);
    ls_write_u64(payload, header->seed);
    ls_write_u64(payload, header->started_unix_s);
    ls_write_u32(payload,
                 header->tick_rate_hz ? header->tick_rate_hz : header->schema->tick_rate_hz);
    ls_write_u8(payload, (uint8_t)header->policy);
    ls_write_blob(payload, room, strlen(room));
    ls_write_blob(payload, header->notes.data, header->notes.size);
    ls_schema_encode(header->schema, &schema);
    ls_write_blob(payload, schema.data, schema.size);
    ls_buffer_free(&schema);
    if (settings)
        ls_write_bytes(payload, header->settings ? header->settings : settings->defaults,
                       settings->size);
    if (header->schema->has_data)
        ls_write_varint(payload, header->data.size);

    ls_write_bytes(out, LS_RECORDING_MAGIC, LS_RECORDING_MAGIC_BYTES);
    writer->written.size = LS_RECORDING_MAGIC_BYTES;
    emit(writer, LS_RECORD_HEADER, out);
    write_data(writer, header->data, out);
}

void ls_recording_writer_rewind(ls_recording_writer *writer, const ls_recording_summary *earlier) {
    ls_recording_summary now = writer->written;
    writer->written = *earlier;
    writer->written.keyframes = now.keyframes;
    writer->written.keyframe_capacity = now.keyframe_capacity;
    writer->written.keyframe_count = ls_min_u32(earlier->keyframe_count, now.keyframe_count);
    writer->written.result = NULL;
    writer->gap_open = false;
}

void ls_recording_write_resume(ls_recording_writer *writer, const ls_recording_summary *summary,
                               ls_buffer *out) {
    ls_recording_writer_rewind(writer, summary);
    for (uint32_t i = 0; i < summary->keyframe_count; i++)
        ls_recording_summary_add(&writer->written, &summary->keyframes[i]);
    writer->written.resumes++;
    ls_input_codec_reset(&writer->codec);
    if (summary->resumed_by)
        ls_write_u64(&writer->payload, summary->resumed_by);
    emit(writer, LS_RECORD_RESUME, out);
}

void ls_recording_write_inputs(ls_recording_writer *writer, const ls_inputs *inputs,
                               ls_buffer *out) {
    LS_ASSERT(writer->written.started && !writer->written.step_pending);
    LS_ASSERT(!writer->gap_open && !writer->written.complete);
    writer->written.step_pending = true;
    ls_input_codec_write(&writer->codec, inputs, &writer->payload);
    emit(writer, LS_RECORD_INPUTS, out);
}

void ls_recording_write_hash(ls_recording_writer *writer, uint64_t hash, ls_buffer *out) {
    LS_ASSERT(writer->written.step_pending);
    writer->written.step_pending = false;
    writer->written.tick++;
    writer->written.hash = hash;
    ls_write_u64(&writer->payload, hash);
    emit(writer, LS_RECORD_HASH, out);
}

void ls_recording_write_pause(ls_recording_writer *writer, bool paused, ls_buffer *out) {
    LS_ASSERT(!writer->written.step_pending);
    LS_ASSERT(!writer->gap_open); // Nothing may lie between a gap and its mark.
    ls_write_u8(&writer->payload, paused);
    emit(writer, LS_RECORD_PAUSE, out);
}

void ls_recording_write_account(ls_recording_writer *writer, const ls_account_entry *entry,
                                ls_buffer *out) {
    LS_ASSERT(!writer->gap_open);
    ls_account_entry_write(entry, &writer->payload);
    emit(writer, LS_RECORD_ACCOUNT, out);
}

void ls_recording_write_gap(ls_recording_writer *writer, ls_buffer *out) {
    LS_ASSERT(!writer->written.complete);
    writer->gap_open = true;
    emit(writer, LS_RECORD_GAP, out);
}

void ls_recording_write_mark(ls_recording_writer *writer, uint64_t tick, uint64_t hash,
                             size_t snapshot_size, ls_buffer *out) {
    ls_recording_summary *written = &writer->written;
    LS_ASSERT(writer->gap_open || (tick == written->tick && !written->step_pending));
    writer->marked = (ls_keyframe){tick, hash, written->size, writer->gap_open,
                                   writer->gap_open ? written->tick : 0};
    writer->gap_open = false;
    written->started = true;
    written->step_pending = false;
    written->tick = tick;
    written->hash = hash;
    ls_input_codec_reset(&writer->codec);
    ls_write_u64(&writer->payload, tick);
    ls_write_u64(&writer->payload, hash);
    ls_write_u64(&writer->payload, snapshot_size);
    emit(writer, LS_RECORD_MARK, out);
}

void ls_recording_write_chunk(ls_recording_writer *writer, ls_bytes chunk, bool last,
                              ls_buffer *out) {
    LS_ASSERT(!writer->gap_open); // A gap abandons the marked keyframe.
    ls_write_u64(&writer->payload, writer->marked.tick);
    ls_write_bytes(&writer->payload, chunk.data, chunk.size);
    emit(writer, last ? LS_RECORD_LAST_CHUNK : LS_RECORD_CHUNK, out);
    if (last)
        ls_recording_summary_add(&writer->written, &writer->marked);
}

void ls_recording_write_end(ls_recording_writer *writer, uint64_t match_ticks, const char *result,
                            ls_buffer *out) {
    ls_recording_summary *written = &writer->written;
    ls_buffer *payload = &writer->payload;
    written->complete = true;
    written->match_ticks = ls_max_u64(match_ticks, written->tick);
    ls_write_u64(payload, written->tick);
    ls_write_u64(payload, written->hash);
    ls_write_u64(payload, written->match_ticks);
    ls_write_u32(payload, written->resumes);
    ls_write_u8(payload, written->started);
    ls_write_u8(payload, written->step_pending);
    size_t result_size = result ? strlen(result) : 0;
    ls_write_blob(payload, result, result_size <= LS_MAX_RESULT_BYTES ? result_size : 0);
    ls_write_varint(payload, written->keyframe_count);
    for (uint32_t i = 0; i < written->keyframe_count; i++) {
        const ls_keyframe *keyframe = &written->keyframes[i];
        ls_write_varint(payload, keyframe->tick);
        ls_write_varint(payload, keyframe->offset);
        ls_write_varint(payload, keyframe->after_gap ? keyframe->gap_begins + 1 : 0);
        ls_write_u64(payload, keyframe->hash);
    }
    ls_write_u64(payload, written->size); // Lets a reader find this record from the file's end.
    emit(writer, LS_RECORD_END, out);
}
