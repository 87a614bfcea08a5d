// Reads a recording as a stream of events, in memory that does not grow with its length.
// The bytes are untrusted. An error gives the offset and the last good tick.
#ifndef LS_RECORDING_READER_H
#define LS_RECORDING_READER_H

#include "recording/accounts.h"
#include "recording/format.h"
#include <lockstep/inputs.h>

typedef struct ls_recording_source {
    uint64_t size;
    const uint8_t *bytes; // All of it, or NULL to call `read`.
    void *self;
    bool (*read)(void *self, uint64_t offset, uint8_t *to, size_t size, ls_error *error);
} ls_recording_source;

static inline ls_recording_source ls_recording_source_of(ls_bytes bytes) {
    return (ls_recording_source){.size = bytes.size, .bytes = bytes.data};
}

typedef struct ls_recording_reader ls_recording_reader;

// Reads the header. The source is copied.
ls_recording_reader *ls_recording_open(const ls_recording_source *source, ls_error *error);
void ls_recording_close(ls_recording_reader *reader);
// `settings` is NULL only if the game has none, and `room` is never NULL.
const ls_recording_header *ls_recording_header_of(const ls_recording_reader *reader);

typedef enum ls_recording_event_kind {
    LS_RECORDED_MARK,     // A keyframe was captured at `tick`. The first event, and after each gap.
    LS_RECORDED_INPUTS,   // Those of `tick`. Its hash follows, unless the step never finished.
    LS_RECORDED_HASH,     // `tick` is whole.
    LS_RECORDED_KEYFRAME, // The last marked keyframe is now whole.
    LS_RECORDED_END,      // The match ended here.
    LS_RECORDED_CUT       // The file stops here, as after a crash. Both of these repeat.
} ls_recording_event_kind;

typedef struct ls_recording_event {
    ls_recording_event_kind kind;
    uint64_t tick, hash;     // For the end or a cut, those of the last whole tick.
    uint64_t offset;         // Where its record starts.
    const ls_inputs *inputs; // In the header's schema. Valid until the next inputs are read.
    ls_keyframe keyframe;    // For a mark or a keyframe.
    uint64_t match_ticks;    // For the end.
} ls_recording_event;

bool ls_recording_next(ls_recording_reader *reader, ls_recording_event *event, ls_error *error);

// The next event will be this keyframe's mark. NULL goes back to the first event.
void ls_recording_seek(ls_recording_reader *reader, const ls_keyframe *keyframe);

// Replaces `snapshot` with that of a keyframe that is whole, as one after a gap always is.
// The place of reading does not move.
bool ls_recording_load(ls_recording_reader *reader, const ls_keyframe *keyframe,
                       ls_buffer *snapshot, ls_error *error);

// Whether it was closed with its match. This reads only the index.
bool ls_recording_has_index(ls_recording_reader *reader);

// Reads every record, or with `trust_index` only the index if there is one, and then goes back to
// the first event. Free the summary even after a failure: it tells what came before the damage.
bool ls_recording_survey(ls_recording_reader *reader, bool trust_index,
                         ls_recording_summary *summary, ls_error *error);

// Adds the accounts as they stand at the end of a recording that has been surveyed. Free them even
// after a failure. The place of reading does not move.
bool ls_recording_read_accounts(ls_recording_reader *reader, const ls_recording_summary *summary,
                                ls_accounts *accounts, ls_error *error);

#endif
