#include "schema/data.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/reader.h"
#include "schema/json.h"
#include "schema/values.h"
#include <stdatomic.h>

typedef struct data_value {
    ls_bytes bytes;
    uint8_t *native;
} data_value;

struct ls_data {
    atomic_uint references;
    uint64_t fingerprint;
    ls_buffer bytes;
    size_t sizes[2]; // By ls_data_part.
    uint64_t hashes[2];
    data_value *values; // By type id.
    void **blocks;      // Native values and items.
    uint32_t block_count, block_capacity;
    uint64_t block_bytes;
};

const ls_layout *ls_next_data_type(const ls_schema *schema, ls_data_part part,
                                   const ls_layout *previous) {
    uint32_t id = previous ? previous->id + 1u : 0;
    for (bool hidden = previous && previous->flags & LS_HIDDEN;; hidden = true, id = 0) {
        for (; id < schema->type_count; id++)
            if (schema->types[id].role == LS_ROLE_DATA &&
                ((schema->types[id].flags & LS_HIDDEN) != 0) == hidden)
                return &schema->types[id];
        if (hidden || part == LS_DATA_VISIBLE)
            return NULL;
    }
}

// A span's items, as an array that the functions for other values understand.
static ls_member items_of(const ls_member *span, const uint8_t *fields) {
    ls_member items = *span;
    items.shape = LS_SHAPE_ARRAY;
    items.capacity = (uint32_t)ls_load_le(fields + span->offset, 4);
    return items;
}

static void *take_block(ls_data *data, uint64_t size, ls_error *error) {
    data->block_bytes += size;
    void *block = data->block_bytes <= LS_MAX_SCHEMA_VALUE_BYTES
                      ? ls_try_allocate(1, ls_max_size((size_t)size, 1))
                      : NULL;
    if (!block) {
        ls_error_set(error, LS_ERROR_LIMIT, "its C structs pass %d MiB, or the free memory",
                     LS_MAX_SCHEMA_VALUE_BYTES >> 20);
        return NULL;
    }
    LS_RESERVE(data->blocks, data->block_capacity, data->block_count + 1);
    return data->blocks[data->block_count++] = block;
}

// Items that are their own C form, as a layer of tiles is, are used where they lie.
static const void *native_items(ls_data *data, const ls_member *items, const uint8_t *packed,
                                ls_error *error) {
    uint32_t size = items->element_size, alignment = size & -size;
    bool is_plain = items->nested ? !(items->nested->content & LS_NEEDS_PACKING)
                                  : LS_LITTLE_ENDIAN || size == 1;
    if (is_plain && (uintptr_t)packed % ls_min_u32(alignment, 8) == 0)
        return packed;
    void *native = take_block(data, (uint64_t)items->capacity * items->native_element_size, error);
    if (native)
        ls_column_unpack(&(ls_column){.member = items}, packed, native, 1);
    return native;
}

static bool cut_short(ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "its bytes are cut short");
}

static bool check_member(const ls_member *member, const uint8_t *packed, ls_error *error) {
    return ls_column_check(&(ls_column){.path = member->name, .member = member}, packed, 1,
                           LS_CHECK_RANGES, error);
}

static bool read_span(ls_data *data, const ls_member *span, const uint8_t *fields,
                      ls_reader *reader, uint8_t *native, ls_error *error) {
    ls_member items = items_of(span, fields);
    const uint8_t *packed = ls_read_bytes(reader, (uint64_t)items.capacity * items.element_size);
    if (!packed)
        return cut_short(error);
    const void *pointer =
        check_member(&items, packed, error) ? native_items(data, &items, packed, error) : NULL;
    memcpy(native, &items.capacity, sizeof items.capacity);
    memcpy(native + span->native_items_offset, (const void *)&pointer, sizeof pointer);
    return pointer != NULL;
}

static bool read_value(ls_data *data, const ls_layout *layout, ls_reader *reader, ls_error *error) {
    size_t start = reader->offset;
    const uint8_t *fields = ls_read_bytes(reader, layout->size);
    if (!fields)
        return cut_short(error);
    uint8_t *native = take_block(data, layout->native_size, error);
    if (!native)
        return false;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        uint8_t *to = native + member->native_offset;
        if (member->shape == LS_SHAPE_SPAN ? !read_span(data, member, fields, reader, to, error)
                                           : !check_member(member, fields + member->offset, error))
            return false;
        if (member->shape != LS_SHAPE_SPAN)
            ls_column_unpack(&(ls_column){.member = member}, fields + member->offset, to, 1);
    }
    data->values[layout->id] = (data_value){{fields, reader->offset - start}, native};
    return true;
}

uint64_t ls_data_hash_of(ls_bytes bytes) { return ls_max_u64(ls_hash(bytes.data, bytes.size), 1); }

static bool read_values(ls_data *data, const ls_schema *schema, ls_data_part part,
                        ls_error *error) {
    ls_reader reader = ls_reader_of(data->bytes.data, data->bytes.size);
    if (reader.size > LS_MAX_DATA_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "the data has %zu bytes, and the limit is %d MiB",
                       reader.size, LS_MAX_DATA_BYTES >> 20);
    size_t visible = 0;
    for (const ls_layout *type = NULL; (type = ls_next_data_type(schema, part, type));) {
        if (!read_value(data, type, &reader, error))
            return LS_FAIL_WITHIN(error, "the data `%s`", type->name);
        if (!(type->flags & LS_HIDDEN))
            visible = reader.offset;
    }
    data->sizes[LS_DATA_VISIBLE] = visible;
    data->sizes[LS_DATA_WHOLE] = reader.size;
    data->hashes[LS_DATA_WHOLE] = ls_data_hash_of((ls_bytes){reader.data, reader.size});
    data->hashes[LS_DATA_VISIBLE] = visible == reader.size
                                        ? data->hashes[LS_DATA_WHOLE]
                                        : ls_data_hash_of((ls_bytes){reader.data, visible});
    return ls_reader_finished(&reader) ||
           LS_FAIL(error, LS_ERROR_INVALID, "the data has bytes after its last value");
}

ls_data *ls_data_take(const ls_schema *schema, ls_data_part part, ls_buffer *bytes,
                      ls_error *error) {
    ls_data *data = LS_NEW(ls_data);
    atomic_init(&data->references, 1);
    data->fingerprint = schema->fingerprint;
    data->values = ls_allocate(schema->type_count, sizeof *data->values);
    ls_buffer_swap(&data->bytes, bytes);
    if (read_values(data, schema, part, error))
        return data;
    ls_data_release(data);
    return NULL;
}

ls_data *ls_data_decode(const ls_schema *schema, ls_bytes bytes, ls_error *error) {
    ls_buffer copy = {0};
    ls_write_bytes(&copy, bytes.data, bytes.size);
    return ls_data_take(schema, LS_DATA_WHOLE, &copy, error);
}

const ls_data *ls_data_retain(const ls_data *data) {
    if (data)
        atomic_fetch_add(&((ls_data *)data)->references, 1);
    return data;
}

void ls_data_release(const ls_data *shared) {
    ls_data *data = (ls_data *)shared;
    if (!data || atomic_fetch_sub(&data->references, 1) > 1)
        return;
    for (uint32_t i = 0; i < data->block_count; i++)
        ls_free(data->blocks[i]);
    ls_free((void *)data->blocks);
    ls_free(data->values);
    ls_buffer_free(&data->bytes);
    ls_free(data);
}

bool ls_data_suits(const ls_data *data, const ls_schema *schema, ls_error *error) {
    return data->fingerprint == schema->fingerprint ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "the data was loaded for other types than those of `%s`", schema->game);
}

ls_bytes ls_data_bytes(const ls_data *data, ls_data_part part) {
    return data ? (ls_bytes){data->bytes.data, data->sizes[part]} : (ls_bytes){0};
}

uint64_t ls_data_hash(const ls_data *data, ls_data_part part) {
    return data ? data->hashes[part] : 0;
}

ls_bytes ls_data_value_bytes(const ls_data *data, const ls_layout *layout) {
    return data ? data->values[layout->id].bytes : (ls_bytes){0};
}

const void *ls_data_value(const ls_data *data, const ls_layout *layout) {
    return data ? data->values[layout->id].native : NULL;
}

void ls_data_write_json(const ls_data *data, const ls_layout *layout, ls_buffer *out) {
    const uint8_t *fields = data->values[layout->id].bytes.data, *next = fields + layout->size;
    ls_write_u8(out, '{');
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        ls_write_format(out, "%s\"%s\":", i ? "," : "", member->name);
        if (member->shape == LS_SHAPE_SPAN) {
            ls_member items = items_of(member, fields);
            ls_json_write_member(out, &items, next);
            next += (size_t)items.capacity * items.element_size;
        } else {
            ls_json_write_member(out, member, fields + member->offset);
        }
    }
    ls_write_text(out, "}");
}
