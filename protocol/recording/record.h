// The framing of a recording's records: a head with its own check, a payload, and a checksum.
#ifndef LS_RECORDING_RECORD_H
#define LS_RECORDING_RECORD_H

#include "recording/reader.h"

// The high bit and the line ending show when a transfer has treated the file as text.
#define LS_RECORDING_MAGIC "\x89LSREC\r\n"

enum {
    LS_RECORDING_MAGIC_BYTES = 8,
    LS_RECORD_CHECKSUM_BYTES = 4,
    LS_MAX_RECORD_BYTES = 32 << 20,
    LS_KEYFRAME_CHUNK_BYTES = 64 << 10,
    LS_DATA_PIECE_BYTES = 1 << 20, // Before compression.
    LS_MAX_INDEXED_KEYFRAMES = 1 << 19
};

typedef enum ls_record_kind {
    LS_RECORD_HEADER = 1,
    LS_RECORD_INPUTS,
    LS_RECORD_HASH,
    LS_RECORD_MARK,
    LS_RECORD_CHUNK,
    LS_RECORD_LAST_CHUNK,
    LS_RECORD_GAP,
    LS_RECORD_RESUME,
    LS_RECORD_END,
    LS_RECORD_PAUSE,
    // This kind and those up to 15 change no tick, so a reader that does not know them skips them.
    LS_RECORD_FIRST_EXTENSION,
    LS_RECORD_ACCOUNT = LS_RECORD_FIRST_EXTENSION
} ls_record_kind;

// Appends a record that will lie at `offset` in its file, and returns the offset after it.
uint64_t ls_record_write(ls_buffer *out, uint64_t offset, ls_record_kind kind, ls_bytes payload);

typedef struct ls_record {
    ls_record_kind kind;
    uint64_t offset, end;
    ls_bytes payload; // Valid until the window is next used.
} ls_record;

// The part of a source that was read last.
typedef struct ls_record_window {
    ls_recording_source source;
    ls_buffer bytes;
    uint64_t offset;
} ls_record_window;

// The bytes must lie within the source. NULL if they could not be read.
const uint8_t *ls_record_window_at(ls_record_window *window, uint64_t offset, size_t size,
                                   ls_error *error);

typedef enum ls_record_status {
    LS_RECORD_WHOLE,
    LS_RECORD_CUT, // The file stops before the record's end.
    LS_RECORD_BAD  // The error says why.
} ls_record_status;

ls_record_status ls_record_read(ls_record_window *window, uint64_t offset, ls_record *record,
                                ls_error *error);

// Appends to the summary's keyframes, unless the index is full.
void ls_recording_summary_add(ls_recording_summary *summary, const ls_keyframe *keyframe);

#endif
