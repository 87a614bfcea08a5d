// A recording on disk, open for reading. Errors name the file.
#ifndef LS_REPLAY_RECORDING_FILE_H
#define LS_REPLAY_RECORDING_FILE_H

#include "recording/reader.h"

typedef struct ls_recording_file {
    char *path;
    int descriptor;
    uint64_t size; // When it was opened. What a running match adds later is not seen.
    ls_recording_reader *reader;
    const ls_recording_header *header;
} ls_recording_file;

ls_recording_file *ls_recording_file_open(const char *path, ls_error *error);
void ls_recording_file_close(ls_recording_file *file);

#endif
