// Paths and folders. A path is UTF-8 on every system. Errors are as in file.h.
#ifndef LS_OS_FOLDER_H
#define LS_OS_FOLDER_H

#include <lockstep/common.h>

#define LS_MAX_FOLDER_DEPTH 64
#define LS_MAX_LISTED_PATHS (1u << 22)

#ifdef _WIN32
#define LS_PATH_SEPARATORS "/\\"
#define LS_MODULE_SUFFIX ".dll"
#else
#define LS_PATH_SEPARATORS "/"
#define LS_MODULE_SUFFIX ".so"
#endif
#define LS_MAX_PATH_BYTES 4096

typedef enum ls_path_kind {
    LS_PATH_ABSENT, // Or out of reach. errno says which.
    LS_PATH_FILE,
    LS_PATH_FOLDER,
    LS_PATH_LINK,
    LS_PATH_PIPE,
    LS_PATH_DEVICE
} ls_path_kind;

typedef struct ls_file_status {
    ls_path_kind kind;
    uint64_t size;
    uint64_t volume, number; // Together they tell one file from another.
} ls_file_status;

ls_file_status ls_status_of_path(const char *path, bool follow_links);
ls_file_status ls_status_of_descriptor(int fd);
// Both follow links.
bool ls_path_exists(const char *path);
bool ls_is_folder(const char *path);
// "<folder>/<name>", for free().
char *ls_path_join(const char *folder, const char *name);
// The folder that holds `path`, "." if it names none, for free().
char *ls_path_parent(const char *path);
// What follows the last separator.
const char *ls_path_name(const char *path);
// The absolute path of something that exists, for free(). Otherwise NULL.
char *ls_path_resolve(const char *path);

// For both, false leaves the reason in errno.
bool ls_may_write_in(const char *folder);
bool ls_remove_file(const char *path); // It may be open.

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
// The same through all subfolders. What cannot be read is listed too, for the caller to report.
bool ls_list_tree(const char *folder, const char *suffix, ls_paths *paths, ls_error *error);

#endif
