#include "os/file.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/native.h"
#include "os/os_error.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define READ_CHUNK_BYTES 65536
#define MOST_BYTES_A_CALL (1u << 30) // Windows and macOS count them in an int.

struct ls_file {
    int fd;
    atomic_bool name_unsynced;
    char *path;
};

void ls_file_close(ls_file *file) {
    if (!file)
        return;
    int code = errno;
    (void)close(file->fd);
    ls_free(file->path);
    ls_free(file);
    errno = code;
}

static ls_file *abandon(ls_file *file, const char *action, ls_error *error) {
    ls_report_os_error(error, file->path, action);
    ls_file_close(file);
    return NULL;
}

static ls_file *adopt(int fd, const char *path, int how, ls_error *error) {
    if (fd < 0) {
        ls_report_os_error(error, path, how & O_CREAT ? "create" : "open");
        return NULL;
    }
    ls_file *file = LS_NEW(ls_file);
    file->fd = fd;
    file->path = ls_copy_text(path);
    atomic_init(&file->name_unsynced, (how & O_CREAT) != 0);
    return file;
}

static ls_file *open_file(const char *path, int how, uint32_t flags, ls_error *error) {
    return adopt(ls_native_open(path, how, flags & LS_CREATE_PRIVATE), path, how, error);
}

static ls_path_kind kind_of(const ls_file *file) { return ls_status_of_descriptor(file->fd).kind; }

static ls_file *open_locked(const char *path, int how, uint32_t flags, ls_error *error) {
    ls_file *file = open_file(path, how | O_RDWR | O_APPEND, flags, error);
    if (!file || kind_of(file) != LS_PATH_FILE)
        return file;
    // A file system without locks is still good for writing.
    if (!ls_native_lock(file->fd) && errno == EWOULDBLOCK)
        return abandon(file, "lock", error);
    return file;
}

ls_file *ls_file_open(const char *path, ls_error *error) {
    ls_file *file = adopt(ls_native_open_without_waiting(path), path, O_RDONLY, error);
    if (!file || kind_of(file) != LS_PATH_FOLDER)
        return file;
    errno = EISDIR;
    return abandon(file, "read", error);
}

ls_file *ls_file_create(const char *path, uint32_t flags, ls_error *error) {
    bool force = flags & LS_CREATE_FORCE;
    ls_file *file = open_locked(path, O_CREAT | (force ? 0 : O_EXCL), flags, error);
    if (!file || !force || kind_of(file) != LS_PATH_FILE)
        return file;
    // Emptied only now that the lock shows that nobody is writing it.
    if (!ls_native_truncate(file->fd, 0) ||
        (flags & LS_CREATE_PRIVATE && !ls_native_make_private(file->fd)))
        return abandon(file, "overwrite", error);
    return file;
}

ls_file *ls_file_reopen(const char *path, ls_error *error) {
    return open_locked(path, 0, 0, error);
}

const char *ls_file_path(const ls_file *file) { return file->path; }

bool ls_file_size(ls_file *file, uint64_t *size, ls_error *error) {
    ls_file_status status = ls_status_of_descriptor(file->fd);
    if (status.kind == LS_PATH_ABSENT)
        return LS_OS_FAIL(error, file->path, "find the size");
    *size = status.size;
    return true;
}

bool ls_file_read_at(ls_file *file, uint64_t offset, void *bytes, size_t size, size_t *got,
                     ls_error *error) {
    *got = 0;
    while (*got < size) {
        int64_t count =
            ls_native_read_at(file->fd, (uint8_t *)bytes + *got,
                              ls_min_size(size - *got, MOST_BYTES_A_CALL), offset + *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return LS_OS_FAIL(error, file->path, "read");
    }
    return true;
}

bool ls_file_append(ls_file *file, const void *bytes, size_t size, ls_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file->fd, (const uint8_t *)bytes + done,
                              (unsigned)ls_min_size(size - done, MOST_BYTES_A_CALL));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return LS_OS_FAIL(error, file->path, "write");
    }
    return true;
}

bool ls_file_truncate(ls_file *file, uint64_t size, ls_error *error) {
    return ls_native_truncate(file->fd, size) || LS_OS_FAIL(error, file->path, "shorten");
}

static void sync_name(const char *path) {
    char *parent = ls_path_parent(path);
    ls_native_sync_folder(parent);
    ls_free(parent);
}

// EINVAL is a pipe or a device, which has nothing to sync.
static bool sync_content(ls_file *file, ls_error *error) {
    return ls_native_sync(file->fd) || errno == EINVAL ||
           LS_OS_FAIL(error, file->path, "write to the disk");
}

bool ls_file_sync(ls_file *file, ls_error *error) {
    if (!sync_content(file, error))
        return false;
    if (atomic_exchange(&file->name_unsynced, false))
        sync_name(file->path);
    return true;
}

static bool read_to_end(ls_file *file, size_t most_bytes, ls_buffer *out, ls_error *error) {
    for (size_t start = out->size; out->size - start <= most_bytes;) {
        ls_buffer_reserve(out, READ_CHUNK_BYTES);
        ssize_t count = read(file->fd, out->data + out->size, READ_CHUNK_BYTES);
        if (count == 0) {
            out->data[out->size] = 0;
            return true;
        }
        if (count > 0)
            out->size += (size_t)count;
        else if (errno != EINTR)
            return LS_OS_FAIL(error, file->path, "read");
    }
    return LS_FAIL(error, LS_ERROR_LIMIT, "%s: is larger than the limit of %zu bytes", file->path,
                   most_bytes);
}

bool ls_read_file(const char *path, size_t most_bytes, ls_buffer *out, ls_error *error) {
    size_t start = out->size;
    ls_file *file = open_file(path, O_RDONLY, 0, error);
    bool done = file && read_to_end(file, most_bytes, out, error);
    ls_file_close(file);
    if (!done)
        out->size = start;
    return done;
}

FILE *ls_open_stream(const char *path) {
    int fd = ls_native_open(path, O_RDONLY, false);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "rb");
    if (!stream && fd >= 0)
        (void)close(fd);
    return stream;
}

// Errors name `path`, which is the name that the user knows.
static bool write_draft(const char *draft, const char *path, ls_bytes bytes, uint32_t flags,
                        ls_error *error) {
    ls_file *file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, flags, NULL);
    if (!file)
        return LS_OS_FAIL(error, path, "create");
    bool done = ls_file_append(file, bytes.data, bytes.size, NULL) && sync_content(file, NULL);
    ls_file_close(file);
    return done || LS_OS_FAIL(error, path, "write");
}

// A rename would replace the device, pipe or symbolic link itself, such as /dev/stdout.
static bool is_special(const char *path) {
    ls_path_kind kind = ls_status_of_path(path, false).kind;
    return kind != LS_PATH_ABSENT && kind != LS_PATH_FILE;
}

static bool write_in_place(const char *path, ls_bytes bytes, uint32_t flags, ls_error *error) {
    ls_file *file = ls_file_create(path, flags, error);
    bool done =
        file && ls_file_append(file, bytes.data, bytes.size, error) && ls_file_sync(file, error);
    ls_file_close(file);
    return done;
}

bool ls_write_file(const char *path, const void *bytes, size_t size, uint32_t flags,
                   ls_error *error) {
    if (is_special(path))
        return write_in_place(path, (ls_bytes){bytes, size}, flags, error);
    ls_buffer name = {0};
    char *parent = ls_path_parent(path);
    // A variable's address tells the threads of a process apart.
    ls_write_format(&name, "%s/.lockstep-%d-%x-%" PRIu64, parent, (int)getpid(),
                    (unsigned)(uintptr_t)&name, ls_now_ns());
    const char *draft = (const char *)name.data;
    bool done = write_draft(draft, path, (ls_bytes){bytes, size}, flags, error) &&
                (ls_native_publish(draft, path, flags & LS_CREATE_FORCE) ||
                 LS_OS_FAIL(error, path, "create"));
    int code = errno;
    (void)ls_remove_file(draft);
    if (done)
        sync_name(path);
    ls_free(parent);
    ls_buffer_free(&name);
    errno = code;
    return done;
}
