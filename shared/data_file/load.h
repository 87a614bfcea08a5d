// Loads a game's data from the contents of files. docs/data.md describes the formats.
#ifndef LS_DATA_FILE_LOAD_H
#define LS_DATA_FILE_LOAD_H

#include "schema/data.h"
#include <jansson.h>

// ls_data_load, for a caller that has the game's schema. With a base, `game` may be NULL.
ls_data *ls_data_from_files(const ls_game *game, const ls_schema *schema, const ls_data_file *files,
                            uint32_t file_count, const ls_data *base, ls_error *error);

// Changes `base` by an object that has, under each type's name, a file's text or its JSON.
ls_data *ls_data_from_json(const ls_schema *schema, json_t *contents, const ls_data *base,
                           ls_error *error);

// The data type of that name, in any letter case. The error lists the game's.
const ls_layout *ls_find_data_type(const ls_schema *schema, const char *name, ls_error *error);

#endif
