// One value of a data type while a file is being read into it, and the reader of each format.
// No `error` in this folder's private functions may be NULL.
#ifndef LS_DATA_FILE_DRAFT_H
#define LS_DATA_FILE_DRAFT_H

#include "schema/json.h"
#include "schema/values.h"

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

typedef struct ls_draft {
    const ls_layout *layout;
    uint8_t *fields;                // Packed.
    ls_buffer items[LS_MAX_FIELDS]; // Of each span, by its place among the fields.
    size_t size;                    // Of this value and those before it.
} ls_draft;

// Starts from the type's defaults, to follow the values in `earlier`.
ls_draft ls_draft_begin(const ls_layout *layout, const ls_buffer *earlier);
// Adds an item with its defaults, valid until the next. NULL past LS_MAX_DATA_BYTES.
uint8_t *ls_draft_append(ls_draft *draft, const ls_member *span, ls_error *error);
// Appends the value's bytes, and frees the draft.
void ls_draft_finish(ls_draft *draft, ls_buffer *out);

// The type's only span, or NULL.
const ls_member *ls_only_span(const ls_layout *layout);

// Whether a person means the same by both: letter case, spaces, `_`, `-` and `.` do not count.
bool ls_same_name(const char *a, const char *b);
// Whether one looks like a slip in typing the other, or like it with a unit: "Speed (m/s)".
bool ls_is_misspelling(const char *typed, const char *name);
// The enum's own spelling of a name, or else the name itself.
const char *ls_enum_spelling(const ls_member *member, const char *name);

bool ls_read_json_data(ls_draft *draft, const json_t *root, ls_error *error);
bool ls_read_csv_data(ls_draft *draft, ls_bytes text, ls_error *error);
bool ls_is_tiled_map(const json_t *root);
bool ls_read_tiled_data(ls_draft *draft, const json_t *map, ls_error *error);

#endif
