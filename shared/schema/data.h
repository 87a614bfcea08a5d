// The values of a game's data types: checked once, hashed once, and then shared.
//
// As bytes, they are the visible types by id and then the LS_HIDDEN ones by id, so that a thin
// client's share is a prefix. A value is its packed fields, in which a span is a u32 count, and
// then the packed items of each span in turn.
#ifndef LS_SCHEMA_DATA_H
#define LS_SCHEMA_DATA_H

#include "schema/schema.h"
#include <lockstep/world.h>

typedef enum ls_data_part { LS_DATA_VISIBLE, LS_DATA_WHOLE } ls_data_part;

// Goes through the types of a part in the order of their bytes. NULL starts and ends it.
const ls_layout *ls_next_data_type(const ls_schema *schema, ls_data_part part,
                                   const ls_layout *previous);

// Checks untrusted bytes in full. It takes the buffer's memory, and leaves it all zeros. The result
// does not point at the schema, whose native layouts it has.
ls_data *ls_data_take(const ls_schema *schema, ls_data_part part, ls_buffer *bytes,
                      ls_error *error);
// The same for all of the data, from a copy of the bytes.
ls_data *ls_data_decode(const ls_schema *schema, ls_bytes bytes, ls_error *error);
// Adds a reference, which ls_data_release gives up. NULL is allowed.
const ls_data *ls_data_retain(const ls_data *data);

// Whether it was made with these types.
bool ls_data_suits(const ls_data *data, const ls_schema *schema, ls_error *error);

// For NULL, these are empty and 0. Otherwise a hash is never 0.
ls_bytes ls_data_bytes(const ls_data *data, ls_data_part part);
uint64_t ls_data_hash(const ls_data *data, ls_data_part part);

// What ls_data_hash gives for the data of these bytes.
uint64_t ls_data_hash_of(ls_bytes bytes);

// One type's bytes, and its C struct. They are NULL unless the data holds that type.
ls_bytes ls_data_value_bytes(const ls_data *data, const ls_layout *layout);
const void *ls_data_value(const ls_data *data, const ls_layout *layout);

// Appends a value that the data holds, as JSON that loads to the same bytes.
void ls_data_write_json(const ls_data *data, const ls_layout *layout, ls_buffer *out);

#endif
