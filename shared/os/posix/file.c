#include "base/memory.h"
#include "os/native.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// ---- Files.

int ls_native_open(const char *path, int how, bool is_private) {
    return open(path, how | O_CLOEXEC, is_private ? 0600 : 0666);
}

// Without O_NONBLOCK, opening a pipe that has no writer would hang.
int ls_native_open_without_waiting(const char *path) {
    return ls_native_open(path, O_RDONLY | O_NONBLOCK, false);
}

bool ls_native_lock(int fd) { return flock(fd, LOCK_EX | LOCK_NB) == 0; }

int64_t ls_native_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    return pread(fd, bytes, size, (off_t)offset);
}

bool ls_native_truncate(int fd, uint64_t size) { return ftruncate(fd, (off_t)size) == 0; }

bool ls_native_make_private(int fd) { return fchmod(fd, 0600) == 0; }

bool ls_native_sync(int fd) {
#ifdef F_FULLFSYNC // On macOS, fsync leaves the bytes in the drive's cache.
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(fd) == 0;
}

void ls_native_sync_folder(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        (void)fsync(fd);
        (void)close(fd);
    }
}

static bool rename_to_new_name(const char *from, const char *to) {
#ifdef __APPLE__
    return renamex_np(from, to, RENAME_EXCL) == 0;
#else
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
#endif
}

bool ls_native_publish(const char *draft, const char *path, bool force) {
    if (force)
        return rename(draft, path) == 0;
    // Neither way to refuse an existing name is on every file system.
    return link(draft, path) == 0 || (errno != EEXIST && rename_to_new_name(draft, path));
}

bool ls_remove_file(const char *path) { return unlink(path) == 0; }

// ---- Paths and folders.

static ls_file_status status_of(const struct stat *status) {
    mode_t mode = status->st_mode;
    ls_path_kind kind = S_ISREG(mode)    ? LS_PATH_FILE
                        : S_ISDIR(mode)  ? LS_PATH_FOLDER
                        : S_ISLNK(mode)  ? LS_PATH_LINK
                        : S_ISFIFO(mode) ? LS_PATH_PIPE
                                         : LS_PATH_DEVICE;
    return (ls_file_status){kind, (uint64_t)status->st_size, (uint64_t)status->st_dev,
                            status->st_ino};
}

ls_file_status ls_status_of_path(const char *path, bool follow_links) {
    struct stat status;
    int failed = follow_links ? stat(path, &status) : lstat(path, &status);
    return failed ? (ls_file_status){LS_PATH_ABSENT, 0, 0, 0} : status_of(&status);
}

ls_file_status ls_status_of_descriptor(int fd) {
    struct stat status;
    return fstat(fd, &status) ? (ls_file_status){LS_PATH_ABSENT, 0, 0, 0} : status_of(&status);
}

char *ls_path_resolve(const char *path) {
    char whole[PATH_MAX];
    return realpath(path, whole) ? ls_copy_text(whole) : NULL;
}

bool ls_may_write_in(const char *folder) { return access(folder, W_OK | X_OK) == 0; }

size_t ls_native_root_size(const char *path) { return *path == '/'; }

bool ls_native_make_folder(const char *path) { return mkdir(path, 0777) == 0; }

bool ls_native_list_names(const char *folder, void (*take)(void *self, const char *name),
                          void *self) {
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        take(self, entry->d_name);
    int code = errno;
    (void)closedir(listing);
    errno = code;
    return !code;
}
