// Each operation has a function for runs of elements and one for whole members, which call each
// other through nested structs. A member's `content` lets plain runs skip both.
#include "schema/values.h"

#include "base/memory.h"
#include "base/nans.h"
#include "base/text.h"

enum { NOT_PLAIN = LS_HAS_FLOATS | LS_HAS_LOOSE_BYTES | LS_NEEDS_PACKING };

// Whether adjacent rows of the member form one run of elements.
static bool is_run(const ls_member *member) { return member->shape <= LS_SHAPE_ARRAY; }

static uint32_t declared_count(const ls_member *member, const uint8_t *native) {
    uint32_t count = member->shape == LS_SHAPE_SPAN ? 0 : member->capacity;
    if (member->shape == LS_SHAPE_LIST)
        memcpy(&count, native, sizeof count);
    return count;
}

static uint32_t native_count(const ls_member *member, const uint8_t *native) {
    return ls_min_u32(declared_count(member, native), member->capacity);
}

static bool has_plain_elements(const ls_member *member, uint32_t concerns) {
    if (member->nested)
        return !(member->nested->content & concerns);
    return LS_LITTLE_ENDIAN || member->element_size == 1;
}

static void pack_elements(const ls_member *member, const uint8_t *native, uint8_t *packed,
                          size_t count) {
    ls_kind kind = member->kind;
    if (kind == LS_KIND_BOOL) {
        for (size_t i = 0; i < count; i++)
            packed[i] = native[i] != 0;
    } else if (has_plain_elements(member, NOT_PLAIN) &&
               !(ls_kind_is_float(kind) && ls_holds_nan(native, ls_kind_size(kind), count))) {
        memcpy(packed, native, count * member->element_size);
    } else if (member->nested) {
        for (size_t i = 0; i < count; i++)
            ls_value_pack(member->nested, native + i * member->native_element_size,
                          packed + i * member->element_size);
    } else {
        for (size_t i = 0; i < count; i++) {
            int64_t value = ls_scalar_load_native(kind, native + i * member->element_size);
            if (ls_kind_is_float(kind) && ls_is_nan(kind, value))
                value = ls_canonical_nan(kind);
            ls_scalar_store(kind, packed + i * member->element_size, value);
        }
    }
}

static void pack_rows(const ls_member *member, const uint8_t *native, uint8_t *packed,
                      size_t rows) {
    if (is_run(member)) {
        pack_elements(member, native, packed, rows * member->capacity);
        return;
    }
    for (; rows--; native += member->native_size, packed += member->size) {
        size_t used;
        if (member->shape == LS_SHAPE_TEXT) {
            used = ls_utf8_prefix(native, member->capacity);
            memcpy(packed, native, used);
        } else {
            uint32_t count = native_count(member, native);
            ls_store_le(packed, count, 4);
            pack_elements(member, native + member->native_items_offset, packed + 4, count);
            used = 4 + (size_t)count * member->element_size;
        }
        memset(packed + used, 0, member->size - used);
    }
}

void ls_value_pack(const ls_layout *layout, const void *native, uint8_t *packed) {
    if (layout->size && !(layout->content & NOT_PLAIN)) {
        memcpy(packed, native, layout->size);
        return;
    }
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        pack_rows(member, (const uint8_t *)native + member->native_offset, packed + member->offset,
                  1);
    }
}

void ls_column_pack(const ls_column *column, const void *native, uint8_t *packed, uint32_t rows) {
    if (rows)
        pack_rows(column->member, native, packed, rows);
}

static void unpack_elements(const ls_member *member, const uint8_t *packed, uint8_t *native,
                            size_t count) {
    if (has_plain_elements(member, LS_NEEDS_PACKING)) {
        memcpy(native, packed, count * member->element_size);
        return;
    }
    for (; count--; packed += member->element_size, native += member->native_element_size) {
        if (member->nested)
            ls_value_unpack(member->nested, packed, native);
        else
            ls_scalar_store_native(member->kind, native, ls_scalar_load(member->kind, packed));
    }
}

static void unpack_rows(const ls_member *member, const uint8_t *packed, uint8_t *native,
                        size_t rows) {
    if (!(member->content & LS_NEEDS_PACKING)) {
        memcpy(native, packed, rows * member->size);
    } else if (is_run(member)) {
        unpack_elements(member, packed, native, rows * member->capacity);
    } else {
        memset(native, 0, rows * member->native_size);
        for (; rows--; packed += member->size, native += member->native_size) {
            uint32_t count = ls_member_count(member, packed);
            memcpy(native, &count, sizeof count);
            unpack_elements(member, packed + 4, native + member->native_items_offset, count);
        }
    }
}

void ls_value_unpack(const ls_layout *layout, const uint8_t *packed, void *native) {
    if (!layout->native_size)
        return;
    if (!(layout->content & LS_NEEDS_PACKING)) {
        memcpy(native, packed, layout->size);
        return;
    }
    memset(native, 0, layout->native_size);
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        unpack_rows(member, packed + member->offset, (uint8_t *)native + member->native_offset, 1);
    }
}

void ls_column_unpack(const ls_column *column, const uint8_t *packed, void *native, uint32_t rows) {
    if (rows)
        unpack_rows(column->member, packed, native, rows);
}

static bool tidy_rows(const ls_member *member, uint8_t *native, size_t rows);

static bool tidy_elements(const ls_member *member, uint8_t *native, size_t count) {
    if (member->kind == LS_KIND_BOOL)
        for (size_t i = 0; i < count; i++)
            native[i] = native[i] != 0;
    const ls_layout *nested = member->nested;
    if (!nested || !(nested->content & LS_HAS_LOOSE_BYTES))
        return true;
    bool fits = true;
    for (; count--; native += nested->native_size)
        for (uint32_t i = 0; i < nested->member_count; i++)
            fits &= tidy_rows(&nested->members[i], native + nested->members[i].native_offset, 1);
    return fits;
}

static bool tidy_rows(const ls_member *member, uint8_t *native, size_t rows) {
    if (is_run(member))
        return tidy_elements(member, native, rows * member->capacity);
    bool fits = true;
    for (; rows--; native += member->native_size) {
        size_t used;
        if (member->shape == LS_SHAPE_TEXT) {
            used = ls_utf8_prefix(native, member->capacity);
        } else {
            uint32_t count = native_count(member, native);
            fits &= count == declared_count(member, native);
            memcpy(native, &count, sizeof count);
            fits &= tidy_elements(member, native + member->native_items_offset, count);
            used = member->native_items_offset + (size_t)count * member->native_element_size;
        }
        memset(native + used, 0, member->native_size - used);
    }
    return fits;
}

bool ls_column_tidy(const ls_column *column, void *native, uint32_t rows) {
    return tidy_rows(column->member, native, rows);
}

// Finds the runs of scalars in use that have some content, through lists and structs.
typedef struct walk {
    uint32_t content;
    void (*run)(const struct walk *how, ls_kind kind, uint8_t *native, size_t count);
    ls_entity_visitor *visit;
    void *data;
} walk;

static void walk_rows(const walk *how, const ls_member *member, uint8_t *native, size_t rows);

static void walk_elements(const walk *how, const ls_member *member, uint8_t *native, size_t count) {
    const ls_layout *nested = member->nested;
    if (!nested) {
        how->run(how, member->kind, native, count);
        return;
    }
    for (; count--; native += nested->native_size)
        for (uint32_t i = 0; i < nested->member_count; i++)
            walk_rows(how, &nested->members[i], native + nested->members[i].native_offset, 1);
}

static void walk_rows(const walk *how, const ls_member *member, uint8_t *native, size_t rows) {
    if (!(member->content & how->content))
        return;
    if (is_run(member)) {
        walk_elements(how, member, native, rows * member->capacity);
        return;
    }
    for (; rows--; native += member->native_size)
        walk_elements(how, member, native + member->native_items_offset,
                      native_count(member, native));
}

static void unify_run(const walk *how LS_UNUSED, ls_kind kind, uint8_t *native, size_t count) {
    if (LS_LIKELY(!ls_holds_nan(native, ls_kind_size(kind), count)))
        return;
    for (; count--; native += ls_kind_size(kind)) {
        int64_t bits = ls_scalar_load_native(kind, native);
        if (ls_is_nan(kind, bits) && bits != ls_canonical_nan(kind))
            ls_scalar_store_native(kind, native, ls_canonical_nan(kind));
    }
}

void ls_column_unify_nans(const ls_column *column, void *native, uint32_t rows) {
    walk_rows(&(walk){.content = LS_HAS_FLOATS, .run = unify_run}, column->member, native, rows);
}

static void visit_run(const walk *how, ls_kind kind LS_UNUSED, uint8_t *native, size_t count) {
    ls_entity *entities = (void *)native;
    for (size_t i = 0; i < count; i++)
        how->visit(how->data, &entities[i]);
}

void ls_column_visit_entities(const ls_column *column, void *native, uint32_t rows,
                              ls_entity_visitor *visit, void *data) {
    walk_rows(&(walk){LS_HAS_ENTITIES, visit_run, visit, data}, column->member, native, rows);
}

ls_value ls_value_from_packed(const ls_layout *layout, const uint8_t *packed) {
    if (!layout || !packed)
        return (ls_value){0};
    void *native = ls_allocate(1, layout->native_size);
    ls_value_unpack(layout, packed, native);
    return (ls_value){layout->type, native};
}

void ls_value_free(ls_value *value) {
    ls_free((void *)value->data);
    *value = (ls_value){0};
}
