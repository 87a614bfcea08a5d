#include "values.h"

#include "base/error.h"
#include "base/memory.h"
#include <lockstep/fixed.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    uint8_t size;
    bool is_signed;
} kinds[] = {[LS_KIND_BOOL] = {1, false},  [LS_KIND_I8] = {1, true},   [LS_KIND_U8] = {1, false},
             [LS_KIND_I16] = {2, true},    [LS_KIND_U16] = {2, false}, [LS_KIND_I32] = {4, true},
             [LS_KIND_U32] = {4, false},   [LS_KIND_I64] = {8, true},  [LS_KIND_U64] = {8, false},
             [LS_KIND_FIXED] = {4, true},  [LS_KIND_F32] = {4, true},  [LS_KIND_F64] = {8, true},
             [LS_KIND_ENTITY] = {8, false}};

ls_field field_for(const ls_type *type) {
    return (ls_field){.name = type->name, .kind = LS_KIND_STRUCT, .capacity = 1, .nested = type};
}

const ls_field *member_of(const ls_field *field, const char *name, size_t length) {
    if (field->kind != LS_KIND_STRUCT || field->shape != LS_SHAPE_SINGLE)
        return NULL;
    for (uint32_t i = 0; i < field->nested->field_count; i++) {
        const ls_field *member = &field->nested->fields[i];
        if (strlen(member->name) == length && memcmp(member->name, name, length) == 0)
            return member;
    }
    return NULL;
}

const char *names_of(const ls_field *field) {
    for (const ls_option *option = field->options; option->key; option++)
        if (option->key == LS_OPTION_NAMES)
            return option->pointer;
    return "";
}

static bool is_vec2(const ls_field *field) {
    return field->kind == LS_KIND_STRUCT && strcmp(field->nested->name, "ls_vec2") == 0 &&
           field->nested->size == sizeof(ls_vec2);
}

static size_t item_size(const ls_field *field) {
    return field->kind == LS_KIND_STRUCT ? field->nested->size : kinds[field->kind].size;
}

bool is_whole(ls_kind kind) { return kind <= LS_KIND_U64 || kind == LS_KIND_ENTITY; }

// Godot runs only on little-endian machines.
int64_t load_whole(ls_kind kind, const void *at) {
    uint64_t bits = 0, sign = (uint64_t)kinds[kind].is_signed << (8 * kinds[kind].size - 1);
    memcpy(&bits, at, kinds[kind].size);
    return (int64_t)((bits ^ sign) - sign);
}

// ---- Reading.

static variant read_item(const ls_field *field, const char *at) {
    if (is_vec2(field)) {
        const ls_vec2 *vector = (const ls_vec2 *)at;
        return from_vector((double)vector->x / LS_FIXED_ONE, (double)vector->y / LS_FIXED_ONE);
    }
    switch (field->kind) {
    case LS_KIND_STRUCT: {
        variant members = empty(TYPE(DICTIONARY));
        for (uint32_t i = 0; i < field->nested->field_count; i++)
            put(&members, field->nested->fields[i].name, read_field(&field->nested->fields[i], at));
        return members;
    }
    case LS_KIND_BOOL:
        return from_bool(*at);
    case LS_KIND_FIXED:
        return from_float((double)*(const ls_fixed *)at / LS_FIXED_ONE);
    case LS_KIND_F32:
        return from_float(*(const float *)at);
    case LS_KIND_F64:
        return from_float(*(const double *)at);
    default:
        return from_int(load_whole(field->kind, at));
    }
}

variant read_field(const ls_field *field, const void *holder) {
    const char *at = (const char *)holder + field->offset, *items = at + field->items_offset;
    if (field->shape == LS_SHAPE_SINGLE)
        return read_item(field, at);
    if (field->shape == LS_SHAPE_TEXT)
        return from_utf8(at, strnlen(at, field->capacity));
    uint32_t count = field->shape == LS_SHAPE_ARRAY ? field->capacity : *(const uint32_t *)at;
    if (field->shape == LS_SHAPE_SPAN)
        items = *(const char *const *)items;
    else if (count > field->capacity)
        count = field->capacity;
    if (field->kind == LS_KIND_U8) {
        void *bytes;
        variant array = packed(TYPE(PACKED_BYTE_ARRAY), count, &bytes);
        if (count)
            memcpy(bytes, items, count);
        return array;
    }
    variant array = empty(TYPE(ARRAY));
    for (uint32_t i = 0; i < count; i++)
        append(&array, read_item(field, items + i * item_size(field)));
    return array;
}

// ---- Writing.

static bool refuse(const variant *value, const char *path, const char *wanted, ls_error *error) {
    char *text = to_text(value);
    ls_error_set(error, LS_ERROR_INVALID, "`%s` takes %s, and not %.60s", path, wanted, text);
    ls_free(text);
    return false;
}

static bool is_text(const variant *value) {
    return type_of(value) == TYPE(STRING) || type_of(value) == TYPE(STRING_NAME);
}

// -1 if it is not among them.
static int64_t number_of_name(const char *names, const variant *value) {
    char *name = to_text(value);
    int64_t found = -1;
    for (int64_t number = 0; found < 0 && *(names += strspn(names, " ")); number++) {
        size_t length = strcspn(names, " ");
        if (strlen(name) == length && memcmp(name, names, length) == 0)
            found = number;
        names += length;
    }
    ls_free(name);
    return found;
}

static bool write_number(const ls_field *field, char *at, const variant *value, const char *path,
                         ls_error *error) {
    int64_t whole;
    if (is_text(value) && *names_of(field)) {
        whole = number_of_name(names_of(field), value);
        *at = (char)whole;
        return whole >= 0 || refuse(value, path, "one of its enum's names", error);
    }
    GDExtensionVariantType type = type_of(value);
    if ((type != TYPE(BOOL) && type != TYPE(INT) && type != TYPE(FLOAT)) ||
        !isfinite(to_float(value)))
        return refuse(value, path, "a number", error);
    if (field->kind == LS_KIND_F32 || field->kind == LS_KIND_F64) {
        if (field->kind == LS_KIND_F32)
            *(float *)at = (float)to_float(value);
        else
            *(double *)at = to_float(value);
        return true;
    }
    bool is_fixed = field->kind == LS_KIND_FIXED;
    double rounded = round(to_float(value) * (is_fixed ? LS_FIXED_ONE : 1));
    bool is_exact = type == TYPE(INT) && !is_fixed, fits = is_exact || fabs(rounded) < 0x1p63;
    whole = is_exact ? to_int(value) : fits ? (int64_t)rounded : 0;
    memcpy(at, &whole, kinds[field->kind].size);
    fits = fits && load_whole(field->kind, at) == whole &&
           (field->kind != LS_KIND_BOOL || whole == 0 || whole == 1);
    return fits || refuse(value, path, "a number in its range", error);
}

static bool write_member(const ls_field *field, char *at, const char *name, variant value,
                         const char *path, ls_error *error) {
    char inner[sizeof error->message];
    (void)snprintf(inner, sizeof inner, "%s.%s", path, name);
    const ls_field whole = field_for(field->nested),
                   *member = member_of(&whole, name, strlen(name));
    bool written = member ? write_field(member, at, &value, inner, error)
                          : LS_FAIL(error, LS_ERROR_INVALID, "`%s` has no field `%s`", path, name);
    drop(&value);
    return written;
}

static bool write_struct(const ls_field *field, char *at, const variant *value, const char *path,
                         ls_error *error) {
    if (type_of(value) == TYPE(VECTOR2) || type_of(value) == TYPE(VECTOR2I)) {
        float xy[2];
        to_vector(value, xy);
        return write_member(field, at, "x", from_float(xy[0]), path, error) &&
               write_member(field, at, "y", from_float(xy[1]), path, error);
    }
    if (type_of(value) != TYPE(DICTIONARY))
        return refuse(value, path, is_vec2(field) ? "a Vector2" : "a Dictionary", error);
    variant keys = call(value, "keys", NULL, 0);
    bool written = true;
    for (uint32_t i = 0, count = size_of(&keys); written && i < count; i++) {
        variant key = item_at(&keys, from_int(i));
        char *name = to_text(&key);
        written = write_member(field, at, name, item_at(value, key), path, error);
        ls_free(name);
    }
    drop(&keys);
    return written;
}

static bool write_item(const ls_field *field, char *at, const variant *value, const char *path,
                       ls_error *error) {
    return field->kind == LS_KIND_STRUCT ? write_struct(field, at, value, path, error)
                                         : write_number(field, at, value, path, error);
}

static bool write_text(const ls_field *field, char *at, const variant *value, const char *path,
                       ls_error *error) {
    if (!is_text(value))
        return refuse(value, path, "a String", error);
    char *text = to_text(value);
    size_t size = strlen(text);
    if (size <= field->capacity)
        memcpy(at, text, size + 1);
    ls_free(text);
    return size <= field->capacity ||
           LS_FAIL(error, LS_ERROR_INVALID, "`%s` takes at most %u bytes, and not %zu", path,
                   field->capacity, size);
}

bool write_field(const ls_field *field, void *holder, const variant *value, const char *path,
                 ls_error *error) {
    char *at = (char *)holder + field->offset;
    if (field->shape == LS_SHAPE_SINGLE)
        return write_item(field, at, value, path, error);
    if (field->shape == LS_SHAPE_TEXT)
        return write_text(field, at, value, path, error);
    if (type_of(value) < TYPE(ARRAY) || field->shape == LS_SHAPE_SPAN) // Packed arrays come after.
        return refuse(value, path, "an Array", error);
    uint32_t count = size_of(value);
    if (count > field->capacity)
        return LS_FAIL(error, LS_ERROR_INVALID, "`%s` takes at most %u items, and not %u", path,
                       field->capacity, count);
    if (field->shape == LS_SHAPE_LIST)
        *(uint32_t *)at = count;
    bool written = true;
    for (uint32_t i = 0; written && i < count; i++) {
        variant item = item_at(value, from_int(i));
        written =
            write_item(field, at + field->items_offset + i * item_size(field), &item, path, error);
        drop(&item);
    }
    return written;
}
