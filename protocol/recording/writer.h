// Turns a match into a recording's bytes. Each function appends whole records to `out`, and they
// must reach the file in the order that they were made, since a checksum covers its record's place.
#ifndef LS_RECORDING_WRITER_H
#define LS_RECORDING_WRITER_H

#include "recording/format.h"
#include "recording/sink.h"

typedef struct ls_recording_writer ls_recording_writer;

// The schema must outlive the writer.
ls_recording_writer *ls_recording_writer_create(const ls_schema *schema);
void ls_recording_writer_destroy(ls_recording_writer *writer);

// What has been written so far.
const ls_recording_summary *ls_recording_written(const ls_recording_writer *writer);

// A file starts with one of these two.
void ls_recording_write_header(ls_recording_writer *writer, const ls_recording_header *header,
                               ls_buffer *out);
// Goes on from an unfinished recording that has been cut to `summary->size`. It notes the
// summary's `resumed_by`, which the caller sets.
void ls_recording_write_resume(ls_recording_writer *writer, const ls_recording_summary *summary,
                               ls_buffer *out);

void ls_recording_write_inputs(ls_recording_writer *writer, const ls_inputs *inputs,
                               ls_buffer *out);
void ls_recording_write_hash(ls_recording_writer *writer, uint64_t hash, ls_buffer *out);

// Between ticks.
void ls_recording_write_pause(ls_recording_writer *writer, bool paused, ls_buffer *out);

void ls_recording_write_account(ls_recording_writer *writer, const ls_account_entry *entry,
                                ls_buffer *out);

// Says that ticks were lost. A mark must follow.
void ls_recording_write_gap(ls_recording_writer *writer, ls_buffer *out);
// Announces a keyframe of the tick just reached, and abandons any that is not yet whole.
void ls_recording_write_mark(ls_recording_writer *writer, uint64_t tick, uint64_t hash,
                             size_t snapshot_size, ls_buffer *out);
// A piece of the marked keyframe, from an ls_keyframe_packer. Ticks may come between pieces.
void ls_recording_write_chunk(ls_recording_writer *writer, ls_bytes chunk, bool last,
                              ls_buffer *out);

// The index. `result` is JSON text, or NULL.
void ls_recording_write_end(ls_recording_writer *writer, uint64_t match_ticks, const char *result,
                            ls_buffer *out);

// Forgets all that was written since `ls_recording_written` gave `earlier`, after a failed write.
// Only a gap or the end may follow.
void ls_recording_writer_rewind(ls_recording_writer *writer, const ls_recording_summary *earlier);

// ---- Compressing a keyframe a piece at a time. It needs no writer, so any thread may do it.

typedef struct ls_keyframe_packer ls_keyframe_packer;

ls_keyframe_packer *ls_keyframe_packer_create(void);
void ls_keyframe_packer_destroy(ls_keyframe_packer *packer);
// The snapshot must last until its last chunk is taken.
void ls_keyframe_packer_begin(ls_keyframe_packer *packer, ls_bytes snapshot);
// At most 64 KiB, valid until the next call.
ls_bytes ls_keyframe_packer_next(ls_keyframe_packer *packer, bool *last);
// How many of the snapshot's bytes it has taken in.
size_t ls_keyframe_packer_progress(const ls_keyframe_packer *packer);

// ---- A whole recording in memory, for simulations and local play.

typedef struct ls_memory_recording ls_memory_recording;

// 0 `keyframe_ticks` means the default.
ls_memory_recording *ls_memory_recording_create(const ls_recording_header *header,
                                                uint32_t keyframe_ticks);
void ls_memory_recording_destroy(ls_memory_recording *recording);
const ls_recording_sink *ls_memory_recording_sink(ls_memory_recording *recording);
void ls_memory_recording_end(ls_memory_recording *recording, const char *result);
// Those that have not been taken. Valid until more is recorded.
ls_bytes ls_memory_recording_bytes(const ls_memory_recording *recording);
// Appends them to `out`, and forgets them.
void ls_memory_recording_take(ls_memory_recording *recording, ls_buffer *out);

#endif
