// Paths and folders. Errors are as in file.h.
#ifndef LS_OS_FOLDER_H
#define LS_OS_FOLDER_H

#include <lockstep/common.h>

#define LS_MAX_FOLDER_DEPTH 64
#define LS_MAX_LISTED_PATHS (1u << 22)

// Both follow links.
bool ls_path_exists(const char *path);
bool ls_is_folder(const char *path);
// "<folder>/<name>", for free().
char *ls_path_join(const char *folder, const char *name);
// The folder that holds `path`, "." if it names none, for free().
char *ls_path_parent(const char *path);

// Makes missing parents too. A folder that exists is fine.
bool ls_make_folder(const char *path, ls_error *error);

// Start from all zeros.
typedef struct ls_paths {
    char **items;
    uint32_t count, capacity;
} ls_paths;

void ls_paths_add(ls_paths *paths, const char *path);
void ls_paths_free(ls_paths *paths);

// Appends the files in `folder` whose names end in `suffix` ("" for all), sorted bytewise by path.
// It takes links to files, broken ones too, but does not enter links to folders.
bool ls_list_files(const char *folder, const char *suffix, bool recursive, ls_paths *paths,
                   ls_error *error);

#endif
