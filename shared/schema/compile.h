// The steps from descriptors to a schema, shared by creating one and decoding one.
#ifndef LS_SCHEMA_COMPILE_H
#define LS_SCHEMA_COMPILE_H

#include "schema/schema.h"

enum { LS_MAX_ENUM_NAMES = 256, LS_MAX_ENUM_TEXT_BYTES = 256 * (LS_MAX_NAME_BYTES + 1) };

#define MISTAKE(error, ...) LS_FAIL(error, LS_ERROR_GAME, __VA_ARGS__)

// Zeroed memory that lasts as long as the schema.
__attribute__((returns_nonnull)) void *ls_schema_take(ls_schema *schema, size_t count, size_t size);
// The same for a size that a file may have claimed. NULL if there is not that much.
void *ls_schema_try_take(ls_schema *schema, size_t size);
char *ls_schema_keep_text(ls_schema *schema, const void *text, size_t size);

// Checks the game and fills an empty schema from it. After a failure, only destroy the schema.
bool ls_schema_fill(ls_schema *schema, const ls_game *game, ls_error *error);

// `what` is "type", "field" and so on.
bool ls_check_name(const char *what, const char *name, ls_error *error);
// All that can be told without the layouts of its nested types.
bool ls_check_type(const ls_type *type, ls_error *error);
// Whether two descriptors have the same fields at the same offsets. `known` has been checked.
bool ls_same_type(const ls_type *known, const ls_type *other);

// Fills a layout whose name, type and id are set, and whose nested types are compiled.
// `*budget` is what remains of LS_MAX_SCHEMA_VALUE_BYTES.
bool ls_compile_layout(ls_schema *schema, ls_layout *layout, uint64_t *budget, ls_error *error);
// Reads a field's options into a member whose kind, shape and nested layout are set.
bool ls_resolve_options(ls_schema *schema, ls_member *member, const ls_option *options,
                        ls_error *error);

#endif
