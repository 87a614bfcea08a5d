#include "replay/recording_file.h"

#include "base/memory.h"
#include "os/folder.h"

bool ls_is_recording_path(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && !strcmp(suffix, LS_RECORDING_SUFFIX);
}

uint64_t ls_last_playable_tick(const ls_recording_summary *summary, uint64_t tick) {
    for (uint32_t i = 0; i < summary->keyframe_count; i++)
        if (summary->keyframes[i].after_gap && summary->keyframes[i].tick > tick)
            return summary->keyframes[i].gap_begins;
    return summary->tick;
}

static bool read_part(void *self, uint64_t offset, uint8_t *to, size_t size, ls_error *error) {
    size_t got = 0;
    return ls_file_read_at(self, offset, to, size, &got, error) &&
           (got == size || LS_FAIL(error, LS_ERROR_SYSTEM, "it shrank while it was being read"));
}

ls_recording_source ls_recording_file_source(const ls_recording_file *file) {
    return (ls_recording_source){.size = file->size, .self = file->file, .read = read_part};
}

static bool open_reader(ls_recording_file *file, const char *path, ls_error *error) {
    file->file = ls_file_open(path, error);
    if (!file->file || !ls_file_size(file->file, &file->size, error))
        return false;
    if (ls_status_of_path(path, true).kind == LS_PATH_PIPE)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s: a recording cannot be read from a pipe; save it to a file", path);
    ls_recording_source source = ls_recording_file_source(file);
    file->reader = ls_recording_open(&source, error);
    return file->reader || LS_FAIL_WITHIN(error, "%s", path);
}

ls_recording_file *ls_recording_file_open(const char *path, ls_error *error) {
    ls_recording_file *file = LS_NEW(ls_recording_file);
    if (!open_reader(file, path, error)) {
        ls_recording_file_close(file);
        return NULL;
    }
    file->header = ls_recording_header_of(file->reader);
    return file;
}

void ls_recording_file_close(ls_recording_file *file) {
    if (!file)
        return;
    ls_recording_close(file->reader);
    ls_file_close(file->file);
    ls_free(file);
}
