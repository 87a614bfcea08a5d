#include "base/text.h"
#include "schema/json.h"
#include "schema/values.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void write_escaped(ls_buffer *out, const uint8_t *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = text[i];
        if (byte == '"' || byte == '\\')
            ls_write_format(out, "\\%c", byte);
        else if (byte < 0x20 || byte == 0x7f)
            ls_write_format(out, "\\u%04x", byte);
        else if (byte == 0xc2 && text[i + 1] < 0xa0) // C1 controls, which some terminals obey.
            ls_write_format(out, "\\u%04x", text[++i]);
        else
            ls_write_u8(out, byte);
    }
}

void ls_json_write_string(ls_buffer *out, const char *text) {
    ls_write_u8(out, '"');
    for (size_t left = strlen(text); left;) {
        size_t good = ls_utf8_prefix(text, left);
        write_escaped(out, (const uint8_t *)text, good);
        if (good < left) {
            ls_write_text(out, "\xef\xbf\xbd");
            good++;
        }
        text += good;
        left -= good;
    }
    ls_write_text(out, "\"");
}

void ls_json_write_text_key(ls_buffer *out, const char *key, const char *text) {
    ls_write_format(out, ",\"%s\":%s", key, *text ? "" : "null");
    if (*text)
        ls_json_write_string(out, text);
}

// At least `width` digits. A dump is mostly numbers, and printf would be most of its time.
static void write_digits(ls_buffer *out, uint64_t value, int width) {
    char digits[21] = "";
    char *first = digits + sizeof digits - 1;
    for (; value || width > 0; value /= 10, width--)
        *--first = (char)('0' + value % 10);
    ls_write_text(out, first);
}

static uint64_t write_sign(ls_buffer *out, int64_t value) {
    if (value >= 0)
        return (uint64_t)value;
    ls_write_u8(out, '-');
    return -(uint64_t)value;
}

static void write_fixed(ls_buffer *out, int64_t value) {
    uint64_t magnitude = write_sign(out, value), fraction = magnitude & 0xffff;
    write_digits(out, magnitude >> 16, 1);
    // Five decimals always suffice, since they are finer than 2^-16.
    uint64_t scale = 10;
    for (int width = 1; fraction; width++, scale *= 10) {
        uint64_t decimals = (fraction * scale + 0x8000) >> 16;
        if (((decimals << 16) + scale / 2) / scale == fraction) {
            ls_write_u8(out, '.');
            write_digits(out, decimals, width);
            return;
        }
    }
}

static void write_float(ls_buffer *out, ls_kind kind, int64_t bits) {
    double value = ls_float_value(kind, bits);
    if (!isfinite(value)) {
        ls_write_text(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[48];
    for (int digits = kind == LS_KIND_F32 ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (ls_float_bits(kind, strtod(text, NULL)) == bits)
            break;
    }
    // An embedder's locale may have another decimal point, of any length.
    size_t whole = strspn(text, "-0123456789");
    const char *rest = text + whole + strcspn(text + whole, "0123456789e");
    ls_write_bytes(out, text, whole);
    ls_write_text(out, !*rest ? ".0" : *rest == 'e' ? "" : "."); // `-0` would read as an integer.
    ls_write_text(out, rest);
}

static void write_entity(ls_buffer *out, ls_entity entity) {
    if (entity == LS_NO_ENTITY) {
        ls_write_text(out, "null");
    } else if (ls_is_provisional(entity)) {
        ls_write_text(out, "new");
        write_digits(out, entity & ~LS_PROVISIONAL_BIT, 1);
    } else {
        write_digits(out, ls_entity_index(entity), 1);
        ls_write_u8(out, 'v');
        write_digits(out, ls_entity_generation(entity), 1);
    }
}

void ls_json_write_plain(ls_buffer *out, ls_kind kind, int64_t value) {
    if (kind == LS_KIND_BOOL)
        ls_write_text(out, ls_json_bool(value));
    else if (kind == LS_KIND_FIXED)
        write_fixed(out, value);
    else if (kind == LS_KIND_ENTITY)
        write_entity(out, (ls_entity)value);
    else if (ls_kind_is_float(kind))
        write_float(out, kind, value);
    else
        write_digits(out, kind == LS_KIND_U64 ? (uint64_t)value : write_sign(out, value), 1);
}

static void write_scalar(ls_buffer *out, ls_kind kind, int64_t value) {
    bool quoted = kind == LS_KIND_I64 || kind == LS_KIND_U64 || (kind == LS_KIND_ENTITY && value) ||
                  (ls_kind_is_float(kind) && !isfinite(ls_float_value(kind, value)));
    if (quoted)
        ls_write_u8(out, '"');
    ls_json_write_plain(out, kind, value);
    if (quoted)
        ls_write_text(out, "\"");
}

void ls_json_write_entity(ls_buffer *out, ls_entity entity) {
    write_scalar(out, LS_KIND_ENTITY, (int64_t)entity);
}

void ls_json_write_scalar_of(ls_buffer *out, const ls_member *member, int64_t value) {
    if ((uint64_t)value < member->name_count)
        ls_json_write_string(out, member->names[value]);
    else
        write_scalar(out, member->kind, value);
}

static void write_element(ls_buffer *out, const ls_member *member, const uint8_t *packed) {
    if (member->nested)
        ls_json_write_value(out, member->nested, packed);
    else
        ls_json_write_scalar_of(out, member, ls_scalar_load(member->kind, packed));
}

void ls_json_write_member(ls_buffer *out, const ls_member *member, const uint8_t *packed) {
    if (member->shape == LS_SHAPE_SINGLE) {
        write_element(out, member, packed);
    } else if (member->shape == LS_SHAPE_TEXT) {
        ls_write_u8(out, '"');
        write_escaped(out, packed, ls_utf8_prefix(packed, member->capacity));
        ls_write_text(out, "\"");
    } else {
        const uint8_t *items = packed + ls_member_items_offset(member);
        ls_write_u8(out, '[');
        for (size_t i = 0, count = ls_member_count(member, packed); i < count; i++) {
            if (i)
                ls_write_u8(out, ',');
            write_element(out, member, items + i * member->element_size);
        }
        ls_write_text(out, "]");
    }
}

void ls_json_write_value(ls_buffer *out, const ls_layout *layout, const uint8_t *packed) {
    ls_write_u8(out, '{');
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        ls_write_text(out, i ? ",\"" : "\"");
        ls_write_text(out, member->name);
        ls_write_text(out, "\":");
        ls_json_write_member(out, member, packed + member->offset);
    }
    ls_write_text(out, "}");
}

static int append_text(const char *text, size_t size, void *out) {
    ls_write_bytes(out, text, size);
    return 0;
}

void ls_json_write_parsed(ls_buffer *out, const json_t *json) {
    json_dump_callback(json, append_text, out, JSON_COMPACT);
    ls_write_text(out, "");
}
