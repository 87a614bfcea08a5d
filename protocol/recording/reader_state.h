// What the files of the reader share.
#ifndef LS_RECORDING_READER_STATE_H
#define LS_RECORDING_READER_STATE_H

#include "recording/input_codec.h"
#include "recording/record.h"

// The reader's position, and what the records before it imply.
typedef struct ls_recording_place {
    uint64_t offset; // Of the next record.
    uint64_t tick, hash;
    bool started, step_pending, paused;
    bool sought;        // The next record must be the mark of `keyframe`.
    bool keyframe_open; // `keyframe` awaits chunks.
    ls_keyframe keyframe;
    uint32_t resumes;
    uint64_t resumed_by;
} ls_recording_place;

struct ls_recording_reader {
    ls_record_window window;
    ls_recording_header header;
    ls_schema *schema;
    char room[LS_MAX_RECORDED_ROOM_BYTES + 1];
    ls_buffer header_bytes; // The notes and settings point into it.
    ls_buffer data;
    uint64_t first_offset;
    ls_input_codec codec;
    ls_inputs *inputs;
    ls_recording_place place;
};

// Adds the offset and the last good tick to an error's cause. Always false.
bool ls_recording_damaged(const ls_recording_reader *reader, uint64_t offset, ls_error *error);

// Fills all of a summary from an end record.
bool ls_recording_read_index(const ls_record *record, ls_recording_summary *summary,
                             ls_error *error);
// Reads the end record from the end of the file. False, with the summary empty, if there is no
// valid one.
bool ls_recording_find_index(ls_recording_reader *reader, ls_recording_summary *summary);

// Finds the next chunk of the keyframe of `tick` from `offset` on. A record that ends or abandons
// the keyframe first is LS_RECORD_BAD.
ls_record_status ls_recording_next_chunk(ls_recording_reader *reader, uint64_t offset,
                                         uint64_t tick, ls_record *chunk, ls_error *error);

#endif
