// Packed values as JSON, by field name. Fixed point is the shortest decimal that reads back
// exactly. 64-bit integers, entities and non-finite floats are strings. An entity is
// "<index>v<generation>", a provisional one "new<ordinal>", and no entity is null. An enum is its
// value's name.
#ifndef LS_SCHEMA_JSON_H
#define LS_SCHEMA_JSON_H

#include "base/reader.h"
#include "schema/input_list.h"
#include <jansson.h>

static inline const char *ls_json_bool(bool value) { return value ? "true" : "false"; }

// Writers append compact text, and keep a zero after it as ls_write_text does.
// Control characters are escaped, and malformed UTF-8 becomes U+FFFD.
void ls_json_write_string(ls_buffer *out, const char *text);
// A comma, the key, and the text, or null where that is empty.
void ls_json_write_text_key(ls_buffer *out, const char *key, const char *text);
void ls_json_write_entity(ls_buffer *out, ls_entity entity);
// JSON that Jansson has parsed. NULL appends nothing.
void ls_json_write_parsed(ls_buffer *out, const json_t *json);
// A scalar, never in quotes, for messages.
void ls_json_write_plain(ls_buffer *out, ls_kind kind, int64_t value);
// One scalar of the member: an enum's name where the value has one.
void ls_json_write_scalar_of(ls_buffer *out, const ls_member *member, int64_t value);
// `packed` points at the member's own bytes.
void ls_json_write_member(ls_buffer *out, const ls_member *member, const uint8_t *packed);
void ls_json_write_value(ls_buffer *out, const ls_layout *layout, const uint8_t *packed);

// Overwrites the fields that the object names, and leaves the others. `5.0` reads as 5, and a
// 64-bit integer may be a number or a string. An unknown name is refused, with the nearest one.
// `checks` are those of ls_value_check. On failure `packed` may be partly written.
bool ls_json_read_value(const ls_layout *layout, const json_t *object, unsigned checks,
                        uint8_t *packed, ls_error *error);
// Gives a join the game's join value, with defaults for the fields that the object does not name.
// `packed` must hold LS_MAX_JOIN_BYTES, and last as long as the join.
bool ls_json_read_join_value(const ls_schema *schema, const json_t *object, uint8_t *packed,
                             ls_join *join, ls_error *error);
// The same for one member, whose own bytes `packed` points at. For these two, `error` may not be
// NULL, and its message starts with the rest of the path to the fault: "[2].x: expected...".
bool ls_json_read_member(const ls_member *member, const json_t *json, unsigned checks,
                         uint8_t *packed, ls_error *error);
const ls_member *ls_json_find_member(const ls_layout *layout, const char *name, ls_error *error);
// Parses a document that a person saved, which may start with a byte-order mark.
json_t *ls_json_parse(const void *text, size_t size, ls_error *error);
bool ls_json_read_entity(const json_t *json, ls_entity *entity, ls_error *error);
// A whole number from 0 to `most`, as a number or a decimal string.
bool ls_json_read_unsigned(const json_t *json, uint64_t most, uint64_t *value, ls_error *error);
// The same from a key of an object, and 0 where the key is missing.
bool ls_json_read_count(const json_t *object, const char *key, uint64_t most, uint64_t *value,
                        ls_error *error);

typedef struct ls_json_key {
    const char *name;
    json_type type; // JSON_TRUE stands for a bool, and JSON_NULL for anything.
} ls_json_key;

// Whether this is an object that has only these keys, each with a value of its type.
bool ls_json_check_keys(const json_t *object, const ls_json_key *keys, size_t count,
                        ls_error *error);

// One record of pending.h: {"kind", "point" or "job", "type", "entity" or "start_tick", "copies",
// "values": [{"<Type>": {fields}}]}, without what it does not use. Writing takes any bytes.
void ls_json_write_pending(ls_buffer *out, const ls_schema *schema, ls_reader *pending);
// Appends the record, unless `out` would pass `most_bytes`. ls_pending_check must follow.
bool ls_json_read_pending(const ls_schema *schema, const json_t *object, size_t most_bytes,
                          ls_buffer *out, ls_error *error);

// Sets one field from what a person typed, as in `--set units=500`, with ranges checked. The key
// may be a path, such as `units[0].damage`, in which the index just past a list's end adds an item.
// The text is JSON, or bare for a text or an enum. A refusal changes nothing.
bool ls_value_assign(const ls_layout *layout, const char *key, const char *text, uint8_t *packed,
                     ls_error *error);

#endif
