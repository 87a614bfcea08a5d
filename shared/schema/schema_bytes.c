// A schema as portable bytes. Decoding rebuilds descriptors, which then pass the usual checks.
#include "base/memory.h"
#include "base/reader.h"
#include "base/versions.h"
#include "schema/compile.h"

enum { FORMAT = 1 };

static void write_text(ls_buffer *out, const char *text) { ls_write_blob(out, text, strlen(text)); }

static void write_field(ls_buffer *out, const ls_field *field, const ls_member *member) {
    write_text(out, field->name);
    ls_write_varint(out, field->kind);
    ls_write_varint(out, field->shape);
    ls_write_varint(out, field->capacity);
    if (member->nested)
        ls_write_varint(out, member->nested->id);
    size_t count_at = out->size;
    ls_write_u8(out, 0);
    for (const ls_option *option = field->options; option->key != LS_OPTION_NONE; option++) {
        if (option->key == LS_OPTION_METHODS || option->key == LS_OPTION_KEY ||
            option->key == LS_OPTION_DECAY)
            continue;
        out->data[count_at]++;
        ls_write_varint(out, option->key);
        if (option->key == LS_OPTION_HINT || option->key == LS_OPTION_NAMES) {
            write_text(out, option->pointer);
        } else {
            ls_write_varint(out, ls_zigzag(option->first));
            ls_write_varint(out, ls_zigzag(option->second));
        }
    }
}

void ls_schema_encode(const ls_schema *schema, ls_buffer *out) {
    ls_write_varint(out, FORMAT);
    write_text(out, schema->game);
    write_text(out, schema->hints);
    ls_write_varint(out, schema->rules_version);
    ls_write_varint(out, schema->tick_rate_hz);
    ls_write_varint(out, schema->max_players);
    ls_write_varint(out, schema->job_count);
    for (uint32_t i = 0; i < schema->job_count; i++)
        write_text(out, schema->jobs[i]);
    ls_write_varint(out, schema->type_count);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ls_layout *layout = &schema->types[i];
        write_text(out, layout->name);
        ls_write_varint(out, layout->role);
        ls_write_varint(out, layout->flags & ~LS_PREDICTION_FLAGS);
        ls_write_varint(out, layout->member_count);
        for (uint32_t j = 0; j < layout->member_count; j++)
            write_field(out, &layout->type->fields[j], &layout->members[j]);
    }
}

typedef struct decoder {
    ls_reader reader;
    ls_schema *schema;
    ls_type *types;
    uint32_t type_count;
    ls_field *fields[LS_MAX_TYPES];
    uint8_t alignments[LS_MAX_TYPES]; // 0 until that type is laid out.
    const char *unknown; // What stopped the reader, if it was a number that a later build may know.
    uint32_t unknown_number;
} decoder;

static uint32_t read_number(decoder *from, uint32_t most) {
    return (uint32_t)ls_read_varint(&from->reader, most);
}

// One of a list that may grow, and that ends with `last` in this build.
static uint32_t read_choice(decoder *from, const char *what, uint32_t last) {
    uint32_t number = read_number(from, UINT32_MAX);
    if (number <= last)
        return number;
    from->unknown = what;
    from->unknown_number = number;
    from->reader.failed = true;
    return 0;
}

static const char *read_text(decoder *from, size_t most) {
    ls_bytes text = ls_read_blob(&from->reader, most);
    if (memchr(text.data, 0, text.size))
        from->reader.failed = true;
    return ls_schema_keep_text(from->schema, text.data, text.size);
}

static void read_field(decoder *from, ls_field *field) {
    field->name = read_text(from, LS_MAX_NAME_BYTES);
    field->kind = read_choice(from, "field kind", LS_KIND_STRUCT);
    field->shape = read_choice(from, "field shape", LS_SHAPE_SPAN);
    field->capacity = read_number(from, LS_MAX_VALUE_BYTES);
    if (field->kind == LS_KIND_STRUCT)
        field->nested = &from->types[read_number(from, from->type_count - 1)];
    uint32_t count = read_number(from, LS_MAX_FIELD_OPTIONS);
    for (ls_option *option = field->options; option < field->options + count; option++) {
        option->key = read_choice(from, "field option", LS_OPTION_REWIND);
        if (option->key == LS_OPTION_HINT) {
            option->pointer = read_text(from, LS_MAX_HINT_BYTES);
        } else if (option->key == LS_OPTION_NAMES) {
            option->pointer = read_text(from, LS_MAX_ENUM_TEXT_BYTES);
        } else {
            option->first = ls_unzigzag(ls_read_varint(&from->reader, UINT64_MAX));
            option->second = ls_unzigzag(ls_read_varint(&from->reader, UINT64_MAX));
        }
        from->reader.failed |= option->key == LS_OPTION_NONE || option->key == LS_OPTION_METHODS;
    }
    from->reader.failed |= !field->kind;
}

static void read_type(decoder *from, uint32_t id) {
    ls_type *type = &from->types[id];
    type->name = read_text(from, LS_MAX_NAME_BYTES);
    type->role = read_choice(from, "role", LS_ROLE_DATA);
    type->flags = read_number(from, UINT32_MAX);
    type->field_count = read_number(from, LS_MAX_FIELDS);
    type->fields = from->fields[id] =
        ls_schema_take(from->schema, type->field_count, sizeof(ls_field));
    for (uint32_t i = 0; i < type->field_count; i++)
        read_field(from, &from->fields[id][i]);
    if (id && strcmp(type[-1].name, type->name) >= 0)
        from->reader.failed = true;
}

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) & ~(uint64_t)(alignment - 1);
}

// Gives the type and its fields their native offsets and sizes.
static bool lay_out(decoder *from, uint32_t id, uint32_t depth) {
    if (from->alignments[id])
        return true;
    if (depth > LS_MAX_NESTING)
        return false;
    uint64_t end = 0;
    uint32_t widest = 1;
    for (uint32_t i = 0; i < from->types[id].field_count; i++) {
        ls_field *field = &from->fields[id][i];
        uint32_t element = ls_kind_size((ls_kind)field->kind), alignment = element;
        if (field->nested) {
            uint32_t nested = (uint32_t)(field->nested - from->types);
            if (!lay_out(from, nested, depth + 1))
                return false;
            element = field->nested->size;
            alignment = from->alignments[nested];
        }
        if (field->shape == LS_SHAPE_LIST)
            field->items_offset = alignment = ls_max_u32(alignment, 4);
        uint64_t elements = (uint64_t)field->capacity + (field->shape == LS_SHAPE_TEXT);
        uint64_t size = round_up(field->items_offset + elements * element, alignment);
        if (field->shape == LS_SHAPE_SPAN) {
            field->items_offset = alignment = sizeof(void *);
            size = 2 * sizeof(void *);
        }
        field->offset = (uint32_t)round_up(end, alignment);
        field->size = (uint32_t)size;
        end = field->offset + size;
        if (end > LS_MAX_SCHEMA_VALUE_BYTES)
            return false;
        widest = ls_max_u32(widest, alignment);
    }
    from->types[id].size = (uint32_t)round_up(end, widest);
    from->alignments[id] = (uint8_t)widest;
    return true;
}

static const ls_system *const *read_jobs(decoder *from) {
    uint32_t count = read_number(from, LS_MAX_SYSTEMS);
    ls_system *jobs = ls_schema_take(from->schema, count, sizeof *jobs);
    const ls_system **list =
        (const ls_system **)ls_schema_take(from->schema, count + 1, sizeof(void *));
    for (uint32_t i = 0; i < count; i++) {
        jobs[i] = (ls_system){.name = read_text(from, LS_MAX_NAME_BYTES), .form = LS_FORM_JOB};
        list[i] = &jobs[i];
    }
    return list;
}

static bool decode(decoder *from, ls_error *error) {
    uint32_t format = read_number(from, UINT32_MAX);
    if (!ls_version_is_known(format, LS_SCHEMA_FORMAT) && !from->reader.failed)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the schema has format %u, and this build reads up to %d", format,
                       LS_SCHEMA_FORMAT);
    ls_game game = {LS_GAME_HEADER, .name = read_text(from, LS_MAX_NAME_BYTES)};
    game.hints = read_text(from, LS_MAX_GAME_HINT_BYTES);
    game.rules_version = read_number(from, UINT32_MAX);
    game.tick_rate_hz = read_number(from, UINT32_MAX);
    game.max_players = read_number(from, UINT32_MAX);
    game.systems = read_jobs(from);
    from->type_count = read_number(from, LS_MAX_TYPES);
    from->types = ls_schema_take(from->schema, from->type_count, sizeof(ls_type));
    const ls_type **list =
        (const ls_type **)ls_schema_take(from->schema, from->type_count + 1, sizeof(void *));
    game.types = list;
    for (uint32_t id = 0; id < from->type_count && !from->reader.failed; id++) {
        read_type(from, id);
        list[id] = &from->types[id];
    }
    if (from->unknown)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the schema has the %s %u, which this build does not know", from->unknown,
                       from->unknown_number);
    if (!ls_reader_finished(&from->reader))
        return LS_FAIL(error, LS_ERROR_INVALID, "the schema is damaged near its byte %zu",
                       from->reader.offset);
    for (uint32_t id = 0; id < from->type_count; id++)
        if (!lay_out(from, id, 0))
            return LS_FAIL(error, LS_ERROR_INVALID,
                           "the schema's type `%s` is too large or nested too deeply",
                           from->types[id].name);
    ls_error cause;
    return ls_schema_fill(from->schema, &game, &cause) ||
           LS_FAIL(error, LS_ERROR_INVALID, "the schema is not valid: %s", cause.message);
}

ls_schema *ls_schema_decode(ls_bytes bytes, ls_error *error) {
    decoder from = {.reader = ls_reader_of(bytes.data, bytes.size), .schema = LS_NEW(ls_schema)};
    if (decode(&from, error))
        return from.schema;
    ls_schema_destroy(from.schema);
    return NULL;
}
