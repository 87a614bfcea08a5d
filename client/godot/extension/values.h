// A game's C structs as Godot's values, and back. A struct is a Dictionary, or a Vector2 if it is a
// vec2. Fixed point is a float, and an entity or an enum is an int. An array, a list or a span is
// an Array, or a PackedByteArray if it holds u8s.
#ifndef LS_GODOT_VALUES_H
#define LS_GODOT_VALUES_H

#include "variant.h"
#include <lockstep/types.h>

// The whole of a type, as if it were a field at offset 0.
ls_field field_for(const ls_type *type);
// NULL unless `field` is one struct that has this member.
const ls_field *member_of(const ls_field *field, const char *name, size_t length);
// An enum's names with spaces between them, or "".
const char *names_of(const ls_field *field);
// One of any kind but fixed point, a float or a struct.
int64_t load_whole(ls_kind kind, const void *at);
bool is_whole(ls_kind kind);

// In both, `holder` is the struct that has the field.
variant read_field(const ls_field *field, const void *holder);
// A Dictionary changes only the members that it names. An enum may be given by name, and a float is
// rounded for an integer. `path` names the field in a message.
bool write_field(const ls_field *field, void *holder, const variant *value, const char *path,
                 ls_error *error);

#endif
