#include "os/folder.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "os/native.h"
#include "os/os_error.h"
#include <errno.h>

bool ls_path_exists(const char *path) {
    return ls_status_of_path(path, true).kind != LS_PATH_ABSENT;
}

bool ls_is_folder(const char *path) { return ls_status_of_path(path, true).kind == LS_PATH_FOLDER; }

static bool is_separator(char letter) { return letter && strchr(LS_PATH_SEPARATORS, letter); }

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *ls_path_name(const char *path) {
    size_t root = ls_native_root_size(path), start = strlen(path);
    while (start > root && !is_separator(path[start - 1]))
        start--;
    return path + start;
}

char *ls_path_join(const char *folder, const char *name) {
    ls_buffer path = {0};
    bool ended = !*folder || is_separator(folder[strlen(folder) - 1]);
    ls_write_format(&path, "%s%s%s", folder, ended ? "" : "/", name);
    return (char *)path.data;
}

char *ls_path_parent(const char *path) {
    size_t root = ls_native_root_size(path), end = strlen(path);
    while (end > root && is_separator(path[end - 1]))
        end--;
    while (end > root && !is_separator(path[end - 1]))
        end--;
    while (end > root && is_separator(path[end - 1]))
        end--;
    return end ? memcpy(ls_allocate(end + 1, 1), path, end) : ls_copy_text(".");
}

static bool make_one_folder(const char *path) {
    if (ls_native_make_folder(path))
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
    for (size_t at = ls_native_root_size(path); made && path[at]; at++) {
        if (!is_separator(path[at]))
            continue;
        prefix[at] = 0;
        made = make_one_folder(prefix);
        prefix[at] = path[at];
    }
    made = (made && make_one_folder(path)) || LS_OS_FAIL(error, path, "make the folder");
    ls_free(prefix);
    return made;
}

void ls_paths_add(ls_paths *paths, const char *path) {
    LS_RESERVE(paths->items, paths->capacity, paths->count + 1);
    paths->items[paths->count++] = ls_copy_text(path);
}

static void keep_first(ls_paths *paths, uint32_t count) {
    while (paths->count > count)
        ls_free(paths->items[--paths->count]);
}

void ls_paths_free(ls_paths *paths) {
    keep_first(paths, 0);
    ls_free(paths->items);
    *paths = (ls_paths){0};
}

typedef struct folder_walk {
    const char *suffix;
    bool recursive, lists_unreadable;
    ls_paths *found;
    ls_error *error;
} folder_walk;

static bool visit_folder(const folder_walk *walk, const char *folder, uint32_t depth);

static bool add_found(const folder_walk *walk, const char *path) {
    if (walk->found->count >= LS_MAX_LISTED_PATHS)
        return LS_FAIL(walk->error, LS_ERROR_LIMIT, "%s: more than %u files; name fewer folders",
                       path, LS_MAX_LISTED_PATHS);
    ls_paths_add(walk->found, path);
    return true;
}

static bool take_unreadable(const folder_walk *walk, const char *path, const char *action) {
    return walk->lists_unreadable ? add_found(walk, path) : LS_OS_FAIL(walk->error, path, action);
}

static bool visit_entry(const folder_walk *walk, const char *path, uint32_t depth) {
    ls_path_kind kind = ls_status_of_path(path, false).kind;
    if (kind == LS_PATH_ABSENT) // It may have gone since it was listed.
        return errno == ENOENT || take_unreadable(walk, path, "read");
    if (kind == LS_PATH_FOLDER)
        return !walk->recursive || visit_folder(walk, path, depth + 1);
    bool is_file = kind == LS_PATH_FILE || (kind == LS_PATH_LINK && !ls_is_folder(path));
    return !is_file || !ends_with(path, walk->suffix) || add_found(walk, path);
}

static void add_name(void *names, const char *name) { ls_paths_add(names, name); }

static bool visit_folder(const folder_walk *walk, const char *folder, uint32_t depth) {
    if (depth > LS_MAX_FOLDER_DEPTH)
        return LS_FAIL(walk->error, LS_ERROR_LIMIT, "folders nest more than %d deep at %s",
                       LS_MAX_FOLDER_DEPTH, folder);
    ls_paths names = {0};
    bool fine = ls_native_list_names(folder, add_name, &names) ||
                take_unreadable(walk, folder, "list the folder");
    for (uint32_t i = 0; fine && i < names.count; i++) {
        if (strcmp(names.items[i], ".") == 0 || strcmp(names.items[i], "..") == 0)
            continue;
        char *path = ls_path_join(folder, names.items[i]);
        fine = visit_entry(walk, path, depth);
        ls_free(path);
    }
    int code = errno;
    ls_paths_free(&names);
    errno = code;
    return fine;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool list(const folder_walk *walk, const char *folder) {
    ls_paths *paths = walk->found;
    uint32_t first = paths->count;
    if (!visit_folder(walk, folder, 0)) {
        keep_first(paths, first);
        return false;
    }
    if (paths->count > first)
        qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
    return true;
}

bool ls_list_files(const char *folder, const char *suffix, bool recursive, ls_paths *paths,
                   ls_error *error) {
    return list(&(folder_walk){suffix, recursive, false, paths, error}, folder);
}

bool ls_list_tree(const char *folder, const char *suffix, ls_paths *paths, ls_error *error) {
    return list(&(folder_walk){suffix, true, true, paths, error}, folder);
}
