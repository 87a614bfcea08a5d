// Whether untrusted values are canonical, and within their ranges and capacities.
#include "base/nans.h"
#include "base/text.h"
#include "schema/json.h"
#include "schema/values.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

enum { CHECKED_CONTENT = LS_HAS_FLOATS | LS_HAS_ENTITIES | LS_HAS_LOOSE_BYTES };

static bool out_of_range(const ls_member *member, int64_t value, ls_error *error) {
    // The ends of a float's range are whole numbers.
    ls_kind end_kind = ls_kind_is_float(member->kind) ? LS_KIND_I64 : member->kind;
    ls_buffer text = {0};
    ls_json_write_plain(&text, member->kind, value);
    ls_write_text(&text, " is outside its range, ");
    ls_json_write_plain(&text, end_kind, member->least);
    ls_write_text(&text, " to ");
    ls_json_write_plain(&text, end_kind, member->most);
    ls_error_set(error, LS_ERROR_INVALID, "%s", (const char *)text.data);
    ls_buffer_free(&text);
    return false;
}

static bool check_float(const ls_member *member, int64_t bits, unsigned checks, ls_error *error) {
    if (!(checks & LS_CHECK_RANGES))
        return !ls_is_nan(member->kind, bits) || bits == ls_canonical_nan(member->kind) ||
               REFUSE(error, "it is a NaN other than the canonical one");
    double value = ls_float_value(member->kind, bits);
    if (!isfinite(value))
        return REFUSE(error, "it is not a finite number");
    double least = ls_float_value(member->kind, ls_float_bits(member->kind, (double)member->least));
    double most = ls_float_value(member->kind, ls_float_bits(member->kind, (double)member->most));
    return !member->has_range || (value >= least && value <= most) ||
           out_of_range(member, bits, error);
}

bool ls_scalar_check(const ls_member *member, int64_t value, unsigned checks, ls_error *error) {
    if (ls_kind_is_float(member->kind))
        return check_float(member, value, checks, error);
    if (member->kind == LS_KIND_ENTITY)
        return value >= 0 || (checks & LS_ALLOW_PROVISIONAL) ||
               REFUSE(error, "it is a provisional entity, which only a command may hold");
    if (member->kind == LS_KIND_BOOL && value > 1)
        return REFUSE(error, "a bool is 0 or 1, not %" PRId64, value);
    // One wrapping comparison serves signed and unsigned ranges.
    uint64_t least = (uint64_t)member->least;
    return !(checks & LS_CHECK_RANGES) ||
           (uint64_t)value - least <= (uint64_t)member->most - least ||
           out_of_range(member, value, error);
}

// Puts one more step before the path that the message starts with.
static bool fail_in(ls_error *error, const char *name, const ls_member *member, size_t index) {
    if (!error)
        return false;
    char place[32] = "";
    if (member && member->shape != LS_SHAPE_SINGLE)
        (void)snprintf(place, sizeof place, "[%zu]", index % member->capacity);
    const char *joint = !member ? "" : member->nested ? "." : ": ";
    return REFUSE(error, "%s%s%s%s", name, place, joint, error->message);
}

// A vectorised scan that accepts most runs of scalars. False means that each must be checked.
static bool is_surely_valid(const ls_member *member, const uint8_t *packed, size_t count) {
    if (member->kind == LS_KIND_BOOL) {
        uint8_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= packed[i];
        return bits <= 1;
    }
    if (ls_kind_is_float(member->kind))
        return LS_LITTLE_ENDIAN && !ls_holds_nan(packed, member->element_size, count);
    uint64_t signs = 0;
    if (member->kind == LS_KIND_ENTITY)
        for (size_t i = 0; i < count; i++)
            signs |= ls_load_le(packed + i * 8, 8);
    return !(signs >> 63);
}

static bool check_rows(const ls_member *member, const uint8_t *packed, size_t rows, unsigned checks,
                       ls_error *error);

static bool check_members(const ls_layout *layout, const uint8_t *packed, unsigned checks,
                          ls_error *error) {
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        if (!check_rows(member, packed + member->offset, 1, checks, error))
            return fail_in(error, member->name, NULL, 0);
    }
    return true;
}

static bool check_elements(const ls_member *member, const uint8_t *packed, size_t count,
                           unsigned checks, ls_error *error) {
    bool ranged =
        (checks & LS_CHECK_RANGES) && (member->has_range || ls_kind_is_float(member->kind));
    if (!member->nested && !ranged && is_surely_valid(member, packed, count))
        return true;
    for (size_t i = 0; i < count; i++, packed += member->element_size)
        if (member->nested
                ? !check_members(member->nested, packed, checks, error)
                : !ls_scalar_check(member, ls_scalar_load(member->kind, packed), checks, error))
            return fail_in(error, "", member, i);
    return true;
}

static bool is_zero(const uint8_t *bytes, size_t size) {
    return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

static bool check_list(const ls_member *member, const uint8_t *packed, unsigned checks,
                       ls_error *error) {
    uint32_t count = (uint32_t)ls_load_le(packed, 4);
    if (count > member->capacity)
        return REFUSE(error, ": the list counts %u items, and holds at most %u", count,
                      member->capacity);
    size_t used = 4 + (size_t)count * member->element_size;
    if (!is_zero(packed + used, member->size - used))
        return REFUSE(error, ": the list has bytes after its last item");
    return check_elements(member, packed + 4, count, checks, error);
}

static bool check_rows(const ls_member *member, const uint8_t *packed, size_t rows, unsigned checks,
                       ls_error *error) {
    if (member->shape == LS_SHAPE_SPAN ||
        (!(member->content & CHECKED_CONTENT) && !(checks & LS_CHECK_RANGES)))
        return true;
    if (member->shape <= LS_SHAPE_ARRAY)
        return check_elements(member, packed, rows * member->capacity, checks, error);
    for (; rows--; packed += member->size) {
        if (member->shape == LS_SHAPE_LIST) {
            if (!check_list(member, packed, checks, error))
                return false;
            continue;
        }
        size_t used = ls_utf8_prefix(packed, member->capacity);
        if (!is_zero(packed + used, member->size - used))
            return REFUSE(error, ": the text is not UTF-8 followed by zeros");
    }
    return true;
}

bool ls_value_check(const ls_layout *layout, const uint8_t *packed, unsigned checks,
                    ls_error *error) {
    return check_members(layout, packed, checks, error) ||
           (error && REFUSE(error, "%s.%s", layout->name, error->message));
}

bool ls_column_check(const ls_column *column, const uint8_t *packed, uint32_t rows, unsigned checks,
                     ls_error *error) {
    return check_rows(column->member, packed, rows, checks, error) ||
           fail_in(error, column->path, NULL, 0);
}

bool ls_value_packs_whole(const ls_layout *layout, const void *native, ls_error *error) {
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        const uint8_t *at = (const uint8_t *)native + member->native_offset;
        uint32_t count = member->shape == LS_SHAPE_SPAN ? 0 : member->capacity;
        if (member->shape == LS_SHAPE_TEXT && at[ls_utf8_prefix(at, count)])
            return REFUSE(error, "%s.%s: the text is not UTF-8 of at most %u bytes", layout->name,
                          member->name, count);
        if (member->shape == LS_SHAPE_LIST)
            memcpy(&count, at, sizeof count);
        if (count > member->capacity)
            return REFUSE(error, "%s.%s: the list counts %u items, and holds at most %u",
                          layout->name, member->name, count, member->capacity);
        at += member->native_items_offset;
        for (; member->nested && count--; at += member->native_element_size)
            if (!ls_value_packs_whole(member->nested, at, error))
                return false;
    }
    return true;
}
