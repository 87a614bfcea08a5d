// A recording on disk, open for reading.
#ifndef LS_REPLAY_RECORDING_FILE_H
#define LS_REPLAY_RECORDING_FILE_H

#include "os/file.h"
#include "recording/reader.h"

typedef struct ls_recording_file {
    ls_file *file;
    uint64_t size; // When it was opened. What a running match adds later is not seen.
    ls_recording_reader *reader;
    const ls_recording_header *header;
} ls_recording_file;

// Whether its name ends in LS_RECORDING_SUFFIX.
bool ls_is_recording_path(const char *path);
// The last tick that stepping from `tick` reaches, since no inputs lead across a gap.
uint64_t ls_last_playable_tick(const ls_recording_summary *summary, uint64_t tick);

// The error names the file. Those of the reader do not.
ls_recording_file *ls_recording_file_open(const char *path, ls_error *error);
// For another reader of the same bytes, which must be closed before the file.
ls_recording_source ls_recording_file_source(const ls_recording_file *file);
void ls_recording_file_close(ls_recording_file *file);

#endif
