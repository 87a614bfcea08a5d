// A frame as portable bytes or as JSON, and back. None of it needs game code.
#ifndef LS_SIM_SNAPSHOT_H
#define LS_SIM_SNAPSHOT_H

#include "base/arena.h"
#include "schema/frame.h"

// Appends the frame. Columns that need no packing are copied as they lie, so a native frame's must
// be tidy, with one NaN, as those of ls_world_frame are.
void ls_snapshot_write(const ls_frame *frame, bool with_checksum, ls_buffer *out);

// Checks untrusted bytes in full: every value is canonical, tables are in order, and each slot is
// either free or has one row. The frame points into `bytes` and `arena`.
bool ls_snapshot_read(const ls_schema *schema, ls_bytes bytes, ls_arena *arena, ls_frame *frame,
                      ls_error *error);

// Takes the text written so far, and may empty the buffer. False stops the writer.
typedef bool ls_text_sink(void *data, ls_buffer *text);

// Appends one line of JSON with no newline: "tick", "hash", "entities", and the rest of the state.
// `sink`, unless NULL, is called about every 64 KiB, so that a large world streams.
bool ls_snapshot_write_json(const ls_frame *frame, uint64_t hash, ls_buffer *out,
                            ls_text_sink *sink, void *sink_data);

// Appends the binary snapshot of that JSON. Its "hash" is not compared, so people may edit it.
bool ls_snapshot_from_json(const ls_schema *schema, const char *text, size_t size, ls_buffer *out,
                           ls_error *error);

#endif
