// Files. Every error names the path and the cause. An OS error is LS_ERROR_SYSTEM, and
// leaves its reason in errno.
#ifndef LS_OS_FILE_H
#define LS_OS_FILE_H

#include "base/buffer.h"
#include <stdio.h>

// ---- Whole files.

// Appends the content to `out`, followed by a zero that `size` does not count. Pipes work too.
// More than `most_bytes` is LS_ERROR_LIMIT. A failure leaves the size of `out` as it was.
bool ls_read_file(const char *path, size_t most_bytes, ls_buffer *out, ls_error *error);

typedef enum ls_create_flag {
    LS_CREATE_FORCE = 1,  // Replace a file that exists. Otherwise that fails with EEXIST.
    LS_CREATE_PRIVATE = 2 // Only the owner may read it.
} ls_create_flag;

// Atomic and durable: the path never shows part of the bytes. `flags` are from ls_create_flag.
bool ls_write_file(const char *path, const void *bytes, size_t size, uint32_t flags,
                   ls_error *error);

// For reading through stdio. NULL leaves the reason in errno.
FILE *ls_open_stream(const char *path);

// ---- Open files. One thread may sync a file while another appends to it.

typedef struct ls_file ls_file;

// For reading.
ls_file *ls_file_open(const char *path, ls_error *error);
// The next two are for reading and appending, and hold an exclusive lock until the file is closed
// or its process dies. A file that another writer holds is left alone, with EWOULDBLOCK.
ls_file *ls_file_create(const char *path, uint32_t flags, ls_error *error);
ls_file *ls_file_reopen(const char *path, ls_error *error); // The file must exist.
// Does not sync. NULL is allowed.
void ls_file_close(ls_file *file);

const char *ls_file_path(const ls_file *file);
bool ls_file_size(ls_file *file, uint64_t *size, ls_error *error);
// `*got` is less than `size` only at the end of the file.
bool ls_file_read_at(ls_file *file, uint64_t offset, void *bytes, size_t size, size_t *got,
                     ls_error *error);
// Unbuffered, so the bytes outlive `kill -9`. A failure may have written some of them.
bool ls_file_append(ls_file *file, const void *bytes, size_t size, ls_error *error);
bool ls_file_truncate(ls_file *file, uint64_t size, ls_error *error);
// Waits until the content is on the disk, and with it the name of a new file.
bool ls_file_sync(ls_file *file, ls_error *error);

#endif
