// The order in which recordings and results expire.
#ifndef LS_RECORDER_DATED_FILE_H
#define LS_RECORDER_DATED_FILE_H

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

typedef struct ls_dated_file {
    const char *path;
    uint64_t bytes, written_unix_s;
} ls_dated_file;

static inline ls_dated_file ls_dated_file_of(const char *path, const struct stat *status) {
    return (ls_dated_file){path, (uint64_t)status->st_size,
                           status->st_mtime > 0 ? (uint64_t)status->st_mtime : 0};
}

// For qsort.
static inline int ls_oldest_first(const void *left, const void *right) {
    const ls_dated_file *a = left, *b = right;
    if (a->written_unix_s != b->written_unix_s)
        return a->written_unix_s < b->written_unix_s ? -1 : 1;
    return strcmp(a->path, b->path);
}

#endif
