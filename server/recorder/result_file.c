#include "recorder/result_file.h"

#include "base/memory.h"
#include "os/os_error.h"
#include "recorder/dated_file.h"
#include <errno.h>
#include <stdio.h>

#define MAX_RESULT_FILE_BYTES (16 << 20)
#define MATCH_ID_DIGITS 32

ls_result_id ls_result_id_of(const char *match, bool failed) {
    ls_result_id id;
    snprintf(id.text, sizeof id.text, "%.*s%s", MATCH_ID_DIGITS, match, failed ? "-failed" : "");
    return id;
}

static const char *suffix_of(bool unsent) { return unsent ? LS_UNSENT_RESULT_SUFFIX : ".json"; }

static char *path_of(const char *folder, ls_result_id id, bool unsent) {
    char name[sizeof id.text + sizeof LS_UNSENT_RESULT_SUFFIX];
    snprintf(name, sizeof name, "%s%s", id.text, suffix_of(unsent));
    return ls_path_join(folder, name);
}

static bool starts_with_match_id(const char *text) {
    return strspn(text, "0123456789abcdef") == MATCH_ID_DIGITS;
}

bool ls_is_match_id(const char *text) {
    return starts_with_match_id(text) && !text[MATCH_ID_DIGITS];
}

bool ls_result_file_write(const char *folder, ls_result_id id, bool unsent, ls_bytes json,
                          ls_error *error) {
    char *path = path_of(folder, id, unsent);
    bool written = ls_make_folder(folder, error) &&
                   ls_write_file(path, json.data, json.size, LS_CREATE_FORCE, error);
    free(path);
    return written;
}

static bool read_result(const char *folder, ls_result_id id, bool unsent, ls_buffer *json) {
    char *path = path_of(folder, id, unsent);
    bool read = ls_read_file(path, MAX_RESULT_FILE_BYTES, json, NULL);
    free(path);
    return read;
}

bool ls_result_file_read(const char *folder, const char *match, ls_buffer *json) {
    if (!ls_is_match_id(match))
        return false;
    // The unsent name comes first, so that a file which is renamed meanwhile is not missed.
    for (int failed = 0; failed < 2; failed++) {
        ls_result_id id = ls_result_id_of(match, failed);
        if (read_result(folder, id, true, json) || read_result(folder, id, false, json))
            return true;
    }
    return false;
}

bool ls_result_file_mark_sent(const char *folder, ls_result_id id, ls_error *error) {
    char *unsent = path_of(folder, id, true), *sent = path_of(folder, id, false);
    // Another server that shares the folder may have delivered it too.
    bool marked =
        rename(unsent, sent) == 0 || errno == ENOENT || LS_OS_FAIL(error, unsent, "rename");
    free(unsent);
    free(sent);
    return marked;
}

bool ls_result_files_list(const char *folder, bool unsent, ls_paths *paths, ls_error *error) {
    ls_paths found = {0};
    bool listed =
        !ls_path_exists(folder) || ls_list_files(folder, suffix_of(unsent), false, &found, error);
    ls_dated_file *files = ls_allocate(found.count, sizeof *files);
    uint32_t count = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        struct stat status;
        // The caller may remove these, and the folder may hold other people's JSON.
        if (starts_with_match_id(ls_path_name(found.items[i])) &&
            stat(found.items[i], &status) == 0)
            files[count++] = ls_dated_file_of(found.items[i], &status);
    }
    qsort(files, count, sizeof *files, ls_oldest_first);
    for (uint32_t i = 0; i < count; i++)
        ls_paths_add(paths, files[i].path);
    free(files);
    ls_paths_free(&found);
    return listed;
}

bool ls_result_file_load(const char *path, ls_result_id *id, ls_buffer *json, ls_error *error) {
    const char *name = ls_path_name(path);
    *id = ls_result_id_of(name, name[MATCH_ID_DIGITS] == '-');
    return ls_read_file(path, MAX_RESULT_FILE_BYTES, json, error);
}
