#include "os/file.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/os_error.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_CHUNK_BYTES 65536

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
    free(file->path);
    free(file);
    errno = code;
}

static ls_file *abandon(ls_file *file, const char *action, ls_error *error) {
    ls_report_os_error(error, file->path, action);
    ls_file_close(file);
    return NULL;
}

static ls_file *open_file(const char *path, int how, uint32_t flags, ls_error *error) {
    int fd = open(path, how | O_CLOEXEC, flags & LS_CREATE_PRIVATE ? 0600 : 0666);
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

static mode_t mode_of(const ls_file *file) {
    struct stat status;
    return fstat(file->fd, &status) == 0 ? status.st_mode : 0;
}

static ls_file *open_locked(const char *path, int how, uint32_t flags, ls_error *error) {
    ls_file *file = open_file(path, how | O_RDWR | O_APPEND, flags, error);
    if (!file || !S_ISREG(mode_of(file)))
        return file;
    // A file system without locks is still good for writing.
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return abandon(file, "lock", error);
    return file;
}

ls_file *ls_file_open(const char *path, ls_error *error) {
    // Without O_NONBLOCK, opening a pipe that has no writer would hang.
    ls_file *file = open_file(path, O_RDONLY | O_NONBLOCK, 0, error);
    if (!file || !S_ISDIR(mode_of(file)))
        return file;
    errno = EISDIR;
    return abandon(file, "read", error);
}

ls_file *ls_file_create(const char *path, uint32_t flags, ls_error *error) {
    bool force = flags & LS_CREATE_FORCE;
    ls_file *file = open_locked(path, O_CREAT | (force ? 0 : O_EXCL), flags, error);
    if (!file || !force || !S_ISREG(mode_of(file)))
        return file;
    // Emptied only now that the lock shows that nobody is writing it.
    if (ftruncate(file->fd, 0) != 0 || (flags & LS_CREATE_PRIVATE && fchmod(file->fd, 0600) != 0))
        return abandon(file, "overwrite", error);
    return file;
}

ls_file *ls_file_reopen(const char *path, ls_error *error) {
    return open_locked(path, 0, 0, error);
}

const char *ls_file_path(const ls_file *file) { return file->path; }

bool ls_file_size(ls_file *file, uint64_t *size, ls_error *error) {
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return LS_OS_FAIL(error, file->path, "find the size");
    *size = (uint64_t)status.st_size;
    return true;
}

bool ls_file_read_at(ls_file *file, uint64_t offset, void *bytes, size_t size, size_t *got,
                     ls_error *error) {
    *got = 0;
    while (*got < size) {
        ssize_t count =
            pread(file->fd, (uint8_t *)bytes + *got, size - *got, (off_t)(offset + *got));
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
        ssize_t count = write(file->fd, (const uint8_t *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return LS_OS_FAIL(error, file->path, "write");
    }
    return true;
}

bool ls_file_truncate(ls_file *file, uint64_t size, ls_error *error) {
    return ftruncate(file->fd, (off_t)size) == 0 || LS_OS_FAIL(error, file->path, "shorten");
}

// As far as it can be done: not every folder can be opened, nor every file system sync one.
static void sync_name(const char *path) {
    char *parent = ls_path_parent(path);
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(parent);
    if (fd >= 0) {
        (void)fsync(fd);
        (void)close(fd);
    }
}

// EINVAL is a pipe or a device, which has nothing to sync.
static bool sync_content(ls_file *file, ls_error *error) {
    return fsync(file->fd) == 0 || errno == EINVAL ||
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

static bool publish(const char *draft, const char *path, bool force) {
    if (force)
        return rename(draft, path) == 0;
    // Neither way to refuse an existing name is on every file system.
    return link(draft, path) == 0 ||
           (errno != EEXIST && renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0);
}

// A rename would replace the device, pipe or symbolic link itself, such as /dev/stdout.
static bool is_special(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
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
    ls_write_format(&name, "%s/.lockstep-%d-%" PRIu64, parent, (int)gettid(), ls_now_ns());
    const char *draft = (const char *)name.data;
    bool done =
        write_draft(draft, path, (ls_bytes){bytes, size}, flags, error) &&
        (publish(draft, path, flags & LS_CREATE_FORCE) || LS_OS_FAIL(error, path, "create"));
    int code = errno;
    (void)unlink(draft);
    if (done)
        sync_name(path);
    free(parent);
    ls_buffer_free(&name);
    errno = code;
    return done;
}
