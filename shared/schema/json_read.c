#include "base/memory.h"
#include "base/text.h"
#include "schema/json.h"
#include "schema/values.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

// Reads digits, and moves `*text` past them.
static bool take_digits(const char **text, uint64_t most, uint64_t *value) {
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text != start && *value <= most;
}

static bool read_whole(const json_t *json, bool *negative, uint64_t *magnitude) {
    if (json_is_integer(json)) {
        int64_t value = json_integer_value(json);
        *negative = value < 0;
        *magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
        return true;
    }
    if (json_is_real(json)) {
        double value = json_real_value(json);
        // Past 2^53 the parser has already rounded what was typed.
        if (fabs(value) > 0x1p53 || value != floor(value))
            return false;
        *negative = value < 0;
        *magnitude = (uint64_t)fabs(value);
        return true;
    }
    const char *text = json_string_value(json);
    if (!text)
        return false;
    *negative = *text == '-';
    text += *negative;
    return take_digits(&text, UINT64_MAX, magnitude) && !*text;
}

bool ls_json_read_unsigned(const json_t *json, uint64_t most, uint64_t *value, ls_error *error) {
    bool negative;
    uint64_t magnitude;
    if (!read_whole(json, &negative, &magnitude) || negative || magnitude > most)
        return REFUSE(error, "expected a whole number from 0 to %" PRIu64, most);
    *value = magnitude;
    return true;
}

bool ls_json_read_count(const json_t *object, const char *key, uint64_t most, uint64_t *value,
                        ls_error *error) {
    const json_t *json = json_object_get(object, key);
    *value = 0;
    return !json || ls_json_read_unsigned(json, most, value, error) ||
           LS_FAIL_WITHIN(error, "%s", key);
}

static bool check_key(const char *name, const json_t *value, const ls_json_key *keys, size_t count,
                      ls_error *error) {
    static const char *const expected[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a number",  [JSON_TRUE] = "true or false"};
    ls_suggestion nearest = {.word = name};
    for (const ls_json_key *key = keys; key < keys + count; key++) {
        if (!strcmp(key->name, name))
            return key->type == JSON_NULL ||
                   key->type == (json_is_boolean(value) ? JSON_TRUE : json_typeof(value)) ||
                   REFUSE(error, "`%s` must be %s", name, expected[key->type]);
    }
    for (size_t i = 0; i < count; i++)
        ls_suggest(&nearest, keys[i].name);
    return nearest.best
               ? REFUSE(error, "the key `%.64s` is unknown; did you mean `%s`?", name, nearest.best)
               : REFUSE(error, "the key `%.64s` is unknown", name);
}

bool ls_json_check_keys(const json_t *object, const ls_json_key *keys, size_t count,
                        ls_error *error) {
    if (!json_is_object(object))
        return REFUSE(error, "expected an object");
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        if (!check_key(name, value, keys, count, error))
            return false;
    }
    return true;
}

bool ls_json_read_entity(const json_t *json, ls_entity *entity, ls_error *error) {
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    uint64_t index = 0, generation = 0;
    bool valid = json_is_null(json);
    if (!strncmp(text, "new", 3)) {
        text += 3;
        valid = take_digits(&text, INT64_MAX, &index);
        index |= LS_PROVISIONAL_BIT;
    } else if (take_digits(&text, UINT32_MAX, &index) && *text == 'v') {
        text++;
        valid = take_digits(&text, INT32_MAX, &generation);
    }
    if (!valid || *text)
        return REFUSE(error, "expected an entity, such as \"12v1\", or null");
    *entity = index | generation << 32;
    return true;
}

static bool read_integer(const ls_member *member, const json_t *json, unsigned checks,
                         int64_t *value, ls_error *error) {
    ls_kind kind = member->kind;
    bool is_signed = ls_kind_is_signed(kind), negative;
    uint64_t most = UINT64_MAX >> (64 - 8 * ls_kind_size(kind) + is_signed), magnitude;
    if (read_whole(json, &negative, &magnitude) && magnitude <= (!negative   ? most
                                                                 : is_signed ? most + 1
                                                                             : 0)) {
        *value = (int64_t)(negative ? -magnitude : magnitude);
        return true;
    }
    int64_t least = is_signed ? -(int64_t)most - 1 : 0;
    if ((checks & LS_CHECK_RANGES) && kind != LS_KIND_U64)
        return REFUSE(error, "expected a whole number from %" PRId64 " to %" PRId64, member->least,
                      member->most);
    return REFUSE(error, "expected a whole number from %" PRId64 " to %" PRIu64, least, most);
}

static bool read_fixed(const json_t *json, int64_t *value, ls_error *error) {
    double raw = round(json_number_value(json) * 65536);
    if (!json_is_number(json) || raw < INT32_MIN || raw > INT32_MAX)
        return REFUSE(error, "expected a number from -32768 to 32767.99998");
    *value = (int64_t)raw;
    return true;
}

static bool read_float(ls_kind kind, const json_t *json, int64_t *bits, ls_error *error) {
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    double value = json_number_value(json);
    if (!strcmp(text, "NaN"))
        value = NAN;
    else if (!strcmp(text + (*text == '-'), "Infinity"))
        value = *text == '-' ? -INFINITY : INFINITY;
    else if (!json_is_number(json))
        return REFUSE(error, "expected a number, \"NaN\", \"Infinity\" or \"-Infinity\"");
    else if (kind == LS_KIND_F32 && fabs(value) >= 0x1.ffffffp127) // It would round to infinity.
        return REFUSE(error, "the number is too large for an f32");
    else if (kind == LS_KIND_F32 && fabs(value) > FLT_MAX)
        value = copysign(FLT_MAX, value);
    *bits = ls_float_bits(kind, value);
    return true;
}

// -1 if the member has no such name.
static int64_t value_named(const ls_member *member, const char *name) {
    for (uint32_t i = 0; i < member->name_count; i++)
        if (!strcmp(member->names[i], name))
            return i;
    return -1;
}

static bool read_enum(const ls_member *member, const json_t *json, unsigned checks, int64_t *value,
                      ls_error *error) {
    const char *name = json_is_string(json) ? json_string_value(json) : "";
    *value = value_named(member, name);
    if (*value >= 0 || read_integer(member, json, checks, value, NULL))
        return true;
    ls_buffer all = {0};
    for (uint32_t i = 0; i < member->name_count; i++)
        ls_write_format(&all, "%s`%s`", i ? ", " : "", member->names[i]);
    ls_error_set(error, LS_ERROR_INVALID, "%s%.64s%sexpected one of %s", *name ? "`" : "", name,
                 *name ? "` is unknown; " : "", (const char *)all.data);
    ls_buffer_free(&all);
    return false;
}

static bool read_scalar(const ls_member *member, const json_t *json, unsigned checks,
                        int64_t *value, ls_error *error) {
    ls_entity entity;
    switch (member->kind) {
    case LS_KIND_BOOL:
        *value = json_is_true(json);
        return json_is_boolean(json) || REFUSE(error, "expected true or false");
    case LS_KIND_FIXED:
        return read_fixed(json, value, error);
    case LS_KIND_F32:
    case LS_KIND_F64:
        return read_float(member->kind, json, value, error);
    case LS_KIND_ENTITY:
        if (!ls_json_read_entity(json, &entity, error))
            return false;
        *value = (int64_t)entity;
        return true;
    default:
        return (member->name_count ? read_enum : read_integer)(member, json, checks, value, error);
    }
}

// Below, a message starts with the rest of the path to the fault: ".at[2].x: expected...".

static bool read_members(const ls_layout *layout, const json_t *object, unsigned checks,
                         uint8_t *packed, ls_error *error);

static bool read_element(const ls_member *member, const json_t *json, unsigned checks,
                         uint8_t *packed, ls_error *error) {
    if (member->nested)
        return read_members(member->nested, json, checks, packed, error);
    int64_t value;
    if (!read_scalar(member, json, checks, &value, error) ||
        !ls_scalar_check(member, value, checks, error))
        return REFUSE(error, ": %s", error->message);
    ls_scalar_store(member->kind, packed, value);
    return true;
}

static bool read_text(const ls_member *member, const json_t *json, uint8_t *packed,
                      ls_error *error) {
    const char *text = json_string_value(json);
    size_t size = json_string_length(json);
    if (!text || size > member->capacity || ls_utf8_prefix(text, size) != size)
        return REFUSE(error, ": expected UTF-8 text of at most %u bytes", member->capacity);
    memcpy(memset(packed, 0, member->size), text, size);
    return true;
}

bool ls_json_read_member(const ls_member *member, const json_t *json, unsigned checks,
                         uint8_t *packed, ls_error *error) {
    if (member->shape == LS_SHAPE_SINGLE)
        return read_element(member, json, checks, packed, error);
    if (member->shape == LS_SHAPE_TEXT)
        return read_text(member, json, packed, error);
    bool is_list = member->shape == LS_SHAPE_LIST;
    size_t count = json_array_size(json);
    if (!json_is_array(json) || count > member->capacity || (!is_list && count < member->capacity))
        return REFUSE(error, ": expected an array of %s%u items", is_list ? "at most " : "",
                      member->capacity);
    if (is_list)
        ls_store_le(memset(packed, 0, member->size), count, 4);
    packed += ls_member_items_offset(member);
    for (size_t i = 0; i < count; i++, packed += member->element_size) {
        if (is_list && member->nested)
            memcpy(packed, member->nested->defaults, member->element_size);
        if (!read_element(member, json_array_get(json, i), checks, packed, error))
            return REFUSE(error, "[%zu]%s", i, error->message);
    }
    return true;
}

const ls_member *ls_json_find_member(const ls_layout *layout, const char *name, ls_error *error) {
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (!strcmp(layout->members[i].name, name))
            return &layout->members[i];
    ls_suggestion nearest = {.word = name};
    ls_buffer all = {0};
    ls_write_text(&all, layout->member_count ? "it has " : "it has none");
    for (uint32_t i = 0; i < layout->member_count; i++) {
        ls_suggest(&nearest, layout->members[i].name);
        ls_write_format(&all, "%s`%s`", i ? ", " : "", layout->members[i].name);
    }
    if (nearest.best) {
        all.size = 0;
        ls_write_format(&all, "did you mean `%s`?", nearest.best);
    }
    ls_error_set(error, LS_ERROR_INVALID, " has no field `%.64s`; %s", name,
                 (const char *)all.data);
    ls_buffer_free(&all);
    return NULL;
}

static bool read_members(const ls_layout *layout, const json_t *object, unsigned checks,
                         uint8_t *packed, ls_error *error) {
    if (!json_is_object(object))
        return REFUSE(error, ": expected an object of fields");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        const ls_member *member = ls_json_find_member(layout, key, error);
        if (!member)
            return false;
        if (!ls_json_read_member(member, value, checks, packed + member->offset, error))
            return REFUSE(error, ".%s%s", member->name, error->message);
    }
    return true;
}

bool ls_json_read_value(const ls_layout *layout, const json_t *object, unsigned checks,
                        uint8_t *packed, ls_error *error) {
    ls_error cause;
    return read_members(layout, object, checks, packed, &cause) ||
           REFUSE(error, "%s%s", layout->name, cause.message);
}

json_t *ls_json_parse(const void *text, size_t size, ls_error *error) {
    size_t mark = ls_utf8_mark_size(text, size);
    json_error_t syntax;
    json_t *root = json_loadb(size ? (const char *)text + mark : "", size - mark,
                              JSON_REJECT_DUPLICATES, &syntax);
    if (!root && size && memchr(text, 0, size))
        ls_error_set(error, LS_ERROR_INVALID, "it is not UTF-8 text; save it as UTF-8");
    else if (!root)
        ls_error_set(error, LS_ERROR_INVALID, "the JSON is malformed at line %d, column %d: %s",
                     syntax.line, syntax.column, syntax.text);
    return root;
}

static json_t *parse_typed(const ls_member *member, const char *text) {
    bool is_bare = member->shape == LS_SHAPE_TEXT || value_named(member, text) >= 0;
    json_t *json =
        is_bare ? NULL : json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    // What is not JSON may still be a text, an entity or an integer past 2^63.
    return json ? json : json_string_nocheck(text);
}

static bool assign_field(const ls_layout *layout, const char *path, const char *text,
                         uint8_t *packed, ls_error *error);

static bool assign_member(const ls_member *member, const char *path, const char *text,
                          uint8_t *packed, ls_error *error);

// `path` follows a `[`.
static bool assign_item(const ls_member *member, const char *path, const char *text,
                        uint8_t *packed, ls_error *error) {
    bool is_list = member->shape == LS_SHAPE_LIST;
    uint64_t index;
    if (!is_list && member->shape != LS_SHAPE_ARRAY)
        return REFUSE(error, " is no array or list");
    if (!take_digits(&path, member->capacity - 1, &index) || *path++ != ']')
        return REFUSE(error, ": expected an index from [0] to [%u]", member->capacity - 1);
    uint32_t count = ls_member_count(member, packed);
    if (index > count)
        return REFUSE(error, " has %u items, so set [%u] first", count, count);
    uint8_t *item = packed + ls_member_items_offset(member) + index * member->element_size;
    if (index == count) {
        ls_store_le(packed, count + 1, 4);
        if (member->nested)
            memcpy(item, member->nested->defaults, member->element_size);
    }
    ls_member element = ls_member_element(member);
    return assign_member(&element, path, text, item, error) ||
           REFUSE(error, "[%" PRIu64 "]%s", index, error->message);
}

// `path` is what follows the member's name.
static bool assign_member(const ls_member *member, const char *path, const char *text,
                          uint8_t *packed, ls_error *error) {
    if (*path == '[')
        return assign_item(member, path + 1, text, packed, error);
    if (*path == '.' && member->nested && member->shape == LS_SHAPE_SINGLE)
        return assign_field(member->nested, path + 1, text, packed, error);
    if (*path == '.')
        return REFUSE(error, member->nested ? " needs an index, such as [0], before a field"
                                            : " has no fields of its own");
    if (*path)
        return REFUSE(error, ": expected `.` or `[` after the index");
    json_t *json = parse_typed(member, text);
    bool assigned = ls_json_read_member(member, json, LS_CHECK_RANGES, packed, error);
    json_decref(json);
    return assigned;
}

static bool assign_field(const ls_layout *layout, const char *path, const char *text,
                         uint8_t *packed, ls_error *error) {
    size_t size = strcspn(path, ".[");
    char *name = ls_copy_text(path);
    name[size] = '\0';
    const ls_member *member = ls_json_find_member(layout, name, error);
    ls_free(name);
    return member && (assign_member(member, path + size, text, packed + member->offset, error) ||
                      REFUSE(error, ".%s%s", member->name, error->message));
}

bool ls_value_assign(const ls_layout *layout, const char *key, const char *text, uint8_t *packed,
                     ls_error *error) {
    if (!layout)
        return REFUSE(error, "the game declares no settings");
    uint8_t *draft = memcpy(ls_allocate(layout->size, 1), packed, layout->size);
    ls_error cause;
    bool assigned = assign_field(layout, key, text, draft, &cause);
    if (assigned)
        memcpy(packed, draft, layout->size);
    ls_free(draft);
    return assigned || REFUSE(error, "%s%s", layout->name, cause.message);
}

bool ls_json_read_join_value(const ls_schema *schema, const json_t *object, uint8_t *packed,
                             ls_join *join, ls_error *error) {
    if (!schema->join)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "`%s` declares no join_type, so a join cannot bring a value", schema->game);
    memcpy(packed, schema->join->defaults, schema->join->size);
    join->layout = schema->join;
    join->value = packed;
    return ls_json_read_value(schema->join, object, LS_CHECK_RANGES, packed, error);
}
