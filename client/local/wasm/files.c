// WebAssembly has no files, so its recordings stay in memory.
#include "local/internal.h"

const ls_recording_sink *ls_local_file_create(ls_local_recording *recording LS_UNUSED,
                                              const char *path LS_UNUSED,
                                              const ls_recording_header *header LS_UNUSED,
                                              bool live LS_UNUSED, ls_error *error) {
    ls_error_set(error, LS_ERROR_INVALID, "WebAssembly has no files; use `record_in_memory`");
    return NULL;
}

void ls_local_file_finish(ls_local_recording *recording LS_UNUSED, const char *result LS_UNUSED) {}

bool ls_local_file_open(ls_local_replay *replay LS_UNUSED, const char *path LS_UNUSED,
                        ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "WebAssembly has no files; use `replay_bytes`");
}

void ls_local_file_close(ls_local_replay *replay LS_UNUSED) {}
