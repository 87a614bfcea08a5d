#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"
#include "base/versions.h"
#include "recording/reader_state.h"
#include "schema/values.h"
#include <zstd.h>

static bool cut_in_header(ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "the recording is cut short inside its header, so it holds no tick");
}

static bool read_magic(ls_record_window *window, ls_error *error) {
    if (!window->source.size)
        return LS_FAIL(error, LS_ERROR_INVALID, "the file is empty, so it is not a recording");
    size_t size = (size_t)ls_min_u64(window->source.size, LS_RECORDING_MAGIC_BYTES);
    const uint8_t *magic = ls_record_window_at(window, 0, size, error);
    if (!magic)
        return false;
    if (memcmp(magic, LS_RECORDING_MAGIC, size) == 0)
        return size == LS_RECORDING_MAGIC_BYTES || cut_in_header(error);
    bool has_letters = false;
    for (size_t at = 0; at + 3 <= size; at++)
        has_letters |= memcmp(magic + at, "LSR", 3) == 0;
    if (has_letters)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "damaged at offset 0: the signature is altered; if the file was copied as "
                       "text, copy it again as binary");
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "not a Lockstep recording: `lockstep run --record` and `lockstep serve` write "
                   "those");
}

static bool parse_header(ls_recording_reader *reader, ls_reader *bytes, ls_error *error) {
    ls_recording_header *header = &reader->header;
    header->simulation_version = ls_read_u32(bytes);
    header->seed = ls_read_u64(bytes);
    header->started_unix_s = ls_read_u64(bytes);
    header->tick_rate_hz = ls_read_u32(bytes);
    uint8_t policy = ls_read_u8(bytes);
    ls_bytes room = ls_read_blob(bytes, LS_MAX_RECORDED_ROOM_BYTES);
    header->notes = ls_read_blob(bytes, LS_MAX_NOTES_BYTES);
    ls_bytes schema = ls_read_blob(bytes, LS_MAX_RECORD_BYTES);
    if (bytes->failed || policy > LS_POLICY_BEST_EFFORT || !header->tick_rate_hz ||
        header->tick_rate_hz > LS_MAX_TICK_RATE_HZ ||
        ls_utf8_prefix(room.data, room.size) != room.size)
        return LS_FAIL(error, LS_ERROR_INVALID, "the header is malformed");
    header->policy = (ls_policy)policy;
    if (room.size)
        memcpy(reader->room, room.data, room.size);
    header->room = reader->room;
    header->schema = reader->schema = ls_schema_decode(schema, error);
    if (!reader->schema)
        return false;

    const ls_layout *settings = reader->schema->settings;
    header->settings = settings ? ls_read_bytes(bytes, settings->size) : NULL;
    if (reader->schema->has_data)
        header->data.size = (size_t)ls_read_varint(bytes, LS_MAX_DATA_BYTES);
    if (!ls_reader_finished(bytes))
        return LS_FAIL(error, LS_ERROR_INVALID, "the header's settings have the wrong size");
    return !settings || ls_value_check(settings, header->settings, LS_CHECK_RANGES, error);
}

static bool read_data(ls_recording_reader *reader, ls_error *error) {
    for (size_t left; (left = reader->header.data.size - reader->data.size);) {
        ls_record record;
        ls_record_status status =
            ls_record_read(&reader->window, reader->first_offset, &record, error);
        if (status != LS_RECORD_WHOLE)
            return status == LS_RECORD_CUT
                       ? cut_in_header(error)
                       : ls_recording_damaged(reader, reader->first_offset, error);
        size_t size = ls_min_size(left, LS_DATA_PIECE_BYTES);
        if (record.kind != LS_RECORD_HEADER ||
            ZSTD_decompress(ls_buffer_extend(&reader->data, size), size, record.payload.data,
                            record.payload.size) != size) {
            ls_error_set(error, LS_ERROR_INVALID, "a piece of the match's data is malformed");
            return ls_recording_damaged(reader, reader->first_offset, error);
        }
        reader->first_offset = record.end;
    }
    reader->header.data = ls_buffer_bytes(&reader->data);
    return true;
}

static bool read_header(ls_recording_reader *reader, ls_error *error) {
    const uint64_t offset = LS_RECORDING_MAGIC_BYTES;
    ls_record record;
    ls_record_status status = ls_record_read(&reader->window, offset, &record, error);
    if (status != LS_RECORD_WHOLE)
        return status == LS_RECORD_CUT ? cut_in_header(error)
                                       : ls_recording_damaged(reader, offset, error);
    ls_write_bytes(&reader->header_bytes, record.payload.data, record.payload.size);
    ls_reader bytes = ls_reader_of(reader->header_bytes.data, reader->header_bytes.size);
    uint32_t version = ls_read_u32(&bytes);
    if (record.kind != LS_RECORD_HEADER || !ls_version_is_known(version, LS_RECORDING_VERSION))
        return LS_FAIL(
            error, LS_ERROR_VERSION,
            "the recording has format version %u, and this build reads up to version %d; use "
            "the release of Lockstep that wrote it",
            version, LS_RECORDING_VERSION);
    reader->header.format_version = version;
    reader->first_offset = record.end;
    return parse_header(reader, &bytes, error) ? read_data(reader, error)
                                               : ls_recording_damaged(reader, offset, error);
}

ls_recording_reader *ls_recording_open(const ls_recording_source *source, ls_error *error) {
    ls_recording_reader *reader = LS_NEW(ls_recording_reader);
    reader->window.source = *source;
    if (!read_magic(&reader->window, error) || !read_header(reader, error)) {
        ls_recording_close(reader);
        return NULL;
    }
    reader->codec = ls_input_codec_create(reader->schema);
    reader->inputs = ls_inputs_create(reader->schema);
    ls_recording_seek(reader, NULL);
    return reader;
}

void ls_recording_close(ls_recording_reader *reader) {
    if (!reader)
        return;
    if (reader->inputs)
        ls_inputs_destroy(reader->inputs);
    if (reader->schema)
        ls_schema_destroy(reader->schema);
    ls_input_codec_free(&reader->codec);
    ls_buffer_free(&reader->header_bytes);
    ls_buffer_free(&reader->data);
    ls_buffer_free(&reader->window.bytes);
    ls_free(reader);
}

const ls_recording_header *ls_recording_header_of(const ls_recording_reader *reader) {
    return &reader->header;
}
