#include "recorder/retention.h"

#include "base/memory.h"
#include "os/folder.h"
#include "os/os_error.h"
#include "recorder/dated_file.h"
#include "replay/recording_file.h"
#include <errno.h>
#include <unistd.h>

static bool may_remove(const char *path, bool expired) {
    ls_recording_file *file = ls_recording_file_open(path, NULL);
    bool removable = file && (expired || ls_recording_has_index(file->reader));
    ls_recording_file_close(file);
    return removable;
}

// Holds the file's lock meanwhile, so that nobody is writing it or starts to.
static bool remove_idle(const char *path, bool *removed, ls_error *error) {
    ls_error os_error;
    ls_file *lock = ls_file_reopen(path, &os_error);
    if (!lock)
        return errno == EWOULDBLOCK || errno == ENOENT ||
               LS_FAIL(error, os_error.status, "%s", os_error.message);
    *removed = unlink(path) == 0;
    ls_file_close(lock);
    return *removed || LS_OS_FAIL(error, path, "remove");
}

bool ls_retention_apply(const ls_retention *retention, const char *folder, uint64_t now_unix_s,
                        ls_error *error) {
    if (!retention->max_age_s && !retention->max_bytes)
        return true;
    ls_paths paths = {0};
    bool done = ls_list_files(folder, LS_RECORDING_SUFFIX, false, &paths, error);
    ls_dated_file *files = ls_allocate(paths.count, sizeof *files);
    uint32_t count = 0;
    uint64_t total = 0;
    for (uint32_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (lstat(paths.items[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        files[count++] = ls_dated_file_of(paths.items[i], &status);
        total += (uint64_t)status.st_size;
    }
    qsort(files, count, sizeof *files, ls_oldest_first);

    for (const ls_dated_file *file = files; file < files + count; file++) {
        uint64_t age_s = now_unix_s - ls_min_u64(file->written_unix_s, now_unix_s);
        bool expired = retention->max_age_s && age_s > retention->max_age_s, removed = false;
        if (!expired && (!retention->max_bytes || total <= retention->max_bytes))
            break;
        // To lock a file that is to stay could keep a room from resuming with it.
        if (may_remove(file->path, expired))
            done = remove_idle(file->path, &removed, error) && done;
        total -= removed ? file->bytes : 0;
        if (removed && retention->removed)
            retention->removed(retention->self, file->path, file->bytes);
    }
    free(files);
    ls_paths_free(&paths);
    return done;
}
