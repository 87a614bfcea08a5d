// A frame as portable bytes or as JSON, and back. None of it needs game code.
//
// The bytes, with integers little-endian and values packed:
//   head        "LSSN", u8 format, u8 flags (1 checksum, 2 best-effort, 4 ended), u16 simulation
//               version, u64 fingerprint, tick and seed, u32 counts of seats, slots, free slots and
//               tables
//   data        u64 hash of the match's data, only if the game has data types
//   seats       each: u64 last order, u32 occupancy, u8 occupied, u8 team, 32 bytes of name;
//               then each one's held input
//   singletons  by type id, the settings too; an optional one starts with a u8, 0 if it is absent
//   allocator   a u32 generation for each slot, then the u32 free slots
//   tables      each: u32 rows, u16 component count, their u16 ids, the u64 entities, and for each
//               component its columns and any enabled words
//   pending     the records of pending.h, then their u64 size, so that they shift nothing else
//   checksum    if flagged, the XXH3-64 of all before it
#ifndef LS_SNAPSHOT_SNAPSHOT_H
#define LS_SNAPSHOT_SNAPSHOT_H

#include "base/arena.h"
#include "schema/frame.h"
#include <jansson.h>
#include <lockstep/executor.h>

// What JSON, or a compressed state in a trace, may expand to.
#define LS_MAX_EXPANDED_SNAPSHOT_BYTES (1u << 30)

// Appends the frame. Columns that need no packing are copied as they lie, so a native frame's must
// be tidy, with one NaN, as those of ls_world_frame are. The executor, which may be NULL, copies
// a large frame's columns.
void ls_snapshot_write_on(const ls_executor *executor, const ls_frame *frame, bool with_checksum,
                          ls_buffer *out);

static inline void ls_snapshot_write(const ls_frame *frame, bool with_checksum, ls_buffer *out) {
    ls_snapshot_write_on(NULL, frame, with_checksum, out);
}

// Checks untrusted bytes in full: every value is canonical, tables are in order, and each slot is
// either free or has one row. The frame points into `bytes` and `arena`.
bool ls_snapshot_read(const ls_schema *schema, ls_bytes bytes, ls_arena *arena, ls_frame *frame,
                      ls_error *error);

// Checks only that each part lies within the bytes, so the frame is fit to be compared and printed,
// and never to be restored.
bool ls_snapshot_parse(const ls_schema *schema, ls_bytes bytes, ls_arena *arena, ls_frame *frame,
                       ls_error *error);

// Appends one line of JSON with no newline: "tick", "hash", "entities", and the rest of the state.
// `sink`, unless NULL, lets a large world stream.
bool ls_snapshot_write_json(const ls_frame *frame, uint64_t hash, ls_buffer *out,
                            ls_text_sink *sink, void *sink_data);

// Appends the binary snapshot of that JSON. People may edit it: its "hash" is not compared, what is
// left out takes its default, and the slot of a deleted entity becomes free.
bool ls_snapshot_from_json(const ls_schema *schema, const char *text, size_t size, ls_buffer *out,
                           ls_error *error);
bool ls_snapshot_from_parsed_json(const ls_schema *schema, const json_t *root, ls_buffer *out,
                                  ls_error *error);

#endif
