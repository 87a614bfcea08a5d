// The results folder: one small JSON file for each match that has ended. Any thread or process may
// make these calls, and several servers may share a folder.
#ifndef LS_RECORDER_RESULT_FILE_H
#define LS_RECORDER_RESULT_FILE_H

#include "os/file.h"
#include "os/folder.h"

// A result that the webhook has yet to deliver has this suffix, and any other has ".json".
#define LS_UNSENT_RESULT_SUFFIX ".unsent"

// What a result is filed and delivered under: the match's id, with "-failed" added if the room
// failed. A failed match may be resumed, and then has a second result.
typedef struct ls_result_id {
    char text[48];
} ls_result_id;

// Check a text from another process with this before it becomes a result's id, and so a file's
// name.
bool ls_is_match_id(const char *text);
ls_result_id ls_result_id_of(const char *match, bool failed);

// Atomic and durable. It makes the folder if need be.
bool ls_result_file_write(const char *folder, ls_result_id id, bool unsent, ls_bytes json,
                          ls_error *error);
// Appends the match's result, or failing that the one of its failure. False if there is neither.
bool ls_result_file_read(const char *folder, const char *match, ls_buffer *json);
bool ls_result_file_mark_sent(const char *folder, ls_result_id id, ls_error *error);
// Appends the paths of either the unsent results or the others, oldest first.
bool ls_result_files_list(const char *folder, bool unsent, ls_paths *paths, ls_error *error);
// Reads a file that was listed as unsent.
bool ls_result_file_load(const char *path, ls_result_id *id, ls_buffer *json, ls_error *error);

#endif
