#include "os/folder.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "os/os_error.h"
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

bool ls_path_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

bool ls_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *ls_path_join(const char *folder, const char *name) {
    ls_buffer path = {0};
    ls_write_format(&path, "%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/", name);
    return (char *)path.data;
}

char *ls_path_parent(const char *path) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    while (end > 0 && path[end - 1] != '/')
        end--;
    while (end > 1 && path[end - 1] == '/')
        end--;
    return end ? memcpy(ls_allocate(end + 1, 1), path, end) : ls_copy_text(".");
}

static bool make_one_folder(const char *path) {
    if (mkdir(path, 0777) == 0)
        return true;
    int code = errno == EEXIST ? ENOTDIR : errno;
    if (ls_is_folder(path))
        return true;
    errno = code;
    return false;
}

bool ls_make_folder(const char *path, ls_error *error) {
    char *prefix = ls_copy_text(path);
    bool made = true;
    for (size_t at = 1; made && *path && path[at]; at++) {
        if (path[at] != '/')
            continue;
        prefix[at] = 0;
        made = make_one_folder(prefix);
        prefix[at] = '/';
    }
    made = (made && make_one_folder(path)) || LS_OS_FAIL(error, path, "make the folder");
    free(prefix);
    return made;
}

void ls_paths_add(ls_paths *paths, const char *path) {
    LS_RESERVE(paths->items, paths->capacity, paths->count + 1);
    paths->items[paths->count++] = ls_copy_text(path);
}

static void keep_first(ls_paths *paths, uint32_t count) {
    while (paths->count > count)
        free(paths->items[--paths->count]);
}

void ls_paths_free(ls_paths *paths) {
    keep_first(paths, 0);
    free(paths->items);
    *paths = (ls_paths){0};
}

typedef struct folder_walk {
    const char *suffix;
    bool recursive;
    ls_paths *found;
    ls_error *error;
} folder_walk;

static bool visit_folder(const folder_walk *walk, const char *folder, uint32_t depth);

static bool visit_entry(const folder_walk *walk, const char *path, uint32_t depth) {
    struct stat status;
    if (lstat(path, &status) != 0) // It may have gone since it was listed.
        return errno == ENOENT || LS_OS_FAIL(walk->error, path, "read");
    if (S_ISDIR(status.st_mode))
        return !walk->recursive || visit_folder(walk, path, depth + 1);
    bool is_file = S_ISREG(status.st_mode) || (S_ISLNK(status.st_mode) && !ls_is_folder(path));
    if (!is_file || !ends_with(path, walk->suffix))
        return true;
    if (walk->found->count >= LS_MAX_LISTED_PATHS)
        return LS_FAIL(walk->error, LS_ERROR_LIMIT, "%s: more than %u files; name fewer folders",
                       path, LS_MAX_LISTED_PATHS);
    ls_paths_add(walk->found, path);
    return true;
}

static bool visit_folder(const folder_walk *walk, const char *folder, uint32_t depth) {
    if (depth > LS_MAX_FOLDER_DEPTH)
        return LS_FAIL(walk->error, LS_ERROR_LIMIT, "folders nest more than %d deep at %s",
                       LS_MAX_FOLDER_DEPTH, folder);
    DIR *listing = opendir(folder);
    if (!listing)
        return LS_OS_FAIL(walk->error, folder, "list the folder");
    bool fine = true;
    while (fine) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            fine = errno == 0 || LS_OS_FAIL(walk->error, folder, "list the folder");
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = ls_path_join(folder, entry->d_name);
        fine = visit_entry(walk, path, depth);
        free(path);
    }
    (void)closedir(listing);
    return fine;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool ls_list_files(const char *folder, const char *suffix, bool recursive, ls_paths *paths,
                   ls_error *error) {
    uint32_t first = paths->count;
    if (!visit_folder(&(folder_walk){suffix, recursive, paths, error}, folder, 0)) {
        keep_first(paths, first);
        return false;
    }
    if (paths->count > first)
        qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
    return true;
}
