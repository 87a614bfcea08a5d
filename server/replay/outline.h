// What a viewer's timeline shows of a recording without simulating it.
#ifndef LS_REPLAY_OUTLINE_H
#define LS_REPLAY_OUTLINE_H

#include "recording/reader.h"

// Of joins and leaves, and again of gaps and damage. The rest are only counted.
#define LS_MAX_MARKS 1024

// Reads the whole recording, and appends the keys "marks" and "omitted" of the `outline` message.
// `damage` is what cut the summary short, or LS_OK. The reader is left at its first event.
void ls_outline_write_marks(ls_recording_reader *reader, const ls_recording_summary *summary,
                            const ls_error *damage, ls_buffer *out);

#endif
