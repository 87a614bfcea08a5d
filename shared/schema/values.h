// Moving values between their native and packed forms, and checking them. A column function works
// on `rows` adjacent values of one column. Packed bytes may lie at any alignment.
#ifndef LS_SCHEMA_VALUES_H
#define LS_SCHEMA_VALUES_H

#include "schema/schema.h"

// Packing gives canonical bytes whatever the native ones hold; an overlong list count is clamped.
void ls_value_pack(const ls_layout *layout, const void *native, uint8_t *packed);
void ls_column_pack(const ls_column *column, const void *native, uint8_t *packed, uint32_t rows);

// Whether packing would keep all of it: no list is overlong, and no text is malformed.
bool ls_value_packs_whole(const ls_layout *layout, const void *native, ls_error *error);
// Unpacking zeroes padding. The packed bytes must be canonical.
void ls_value_unpack(const ls_layout *layout, const uint8_t *packed, void *native);
// The same in new memory. A NULL for either gives all zeros.
ls_value ls_value_from_packed(const ls_layout *layout, const uint8_t *packed);
void ls_value_free(ls_value *value);
void ls_column_unpack(const ls_column *column, const uint8_t *packed, void *native, uint32_t rows);

// In place, for LS_HAS_LOOSE_BYTES: a bool becomes 0 or 1, a text ends at its first zero or
// malformed character, and tails are zeroed. False if a list's count had to be clamped.
bool ls_column_tidy(const ls_column *column, void *native, uint32_t rows);
// In place, for LS_HAS_FLOATS: each NaN becomes the one quiet NaN. Writes only where one differs.
void ls_column_unify_nans(const ls_column *column, void *native, uint32_t rows);

// For LS_HAS_ENTITIES: calls `visit` on each entity in use, which it may rewrite.
typedef void ls_entity_visitor(void *data, ls_entity *entity);
void ls_column_visit_entities(const ls_column *column, void *native, uint32_t rows,
                              ls_entity_visitor *visit, void *data);

enum ls_check {
    LS_CHECK_RANGES = 1,     // As for inputs: declared ranges hold, and floats are finite.
    LS_ALLOW_PROVISIONAL = 2 // As in pending commands.
};

// Whether untrusted packed bytes are canonical. The error names the field.
bool ls_value_check(const ls_layout *layout, const uint8_t *packed, unsigned checks,
                    ls_error *error);
bool ls_column_check(const ls_column *column, const uint8_t *packed, uint32_t rows, unsigned checks,
                     ls_error *error);

// One scalar, sign-extended if its kind is signed. A float is its bits.
int64_t ls_scalar_load(ls_kind kind, const uint8_t *packed);
int64_t ls_scalar_load_native(ls_kind kind, const void *native);
void ls_scalar_store(ls_kind kind, uint8_t *packed, int64_t value);
void ls_scalar_store_native(ls_kind kind, void *native, int64_t value);
// Between a float's bits and its value. Every NaN gives the bits of the one NaN.
double ls_float_value(ls_kind kind, int64_t bits);
int64_t ls_float_bits(ls_kind kind, double value);
static inline int64_t ls_canonical_nan(ls_kind kind) {
    return kind == LS_KIND_F32 ? 0x7fc00000 : INT64_C(0x7ff8000000000000);
}
static inline bool ls_is_nan(ls_kind kind, int64_t bits) {
    return kind == LS_KIND_F32 ? (bits & INT32_MAX) > 0x7f800000
                               : (bits & INT64_MAX) > INT64_C(0x7ff0000000000000);
}

// Where a packed member's elements start, and how many are in use. A text counts its capacity.
// A span counts none: its items lie outside the value, and only data.h reaches them.
static inline uint32_t ls_member_items_offset(const ls_member *member) {
    return member->shape == LS_SHAPE_LIST ? 4 : 0;
}
static inline uint32_t ls_member_count(const ls_member *member, const uint8_t *packed) {
    if (member->shape == LS_SHAPE_SPAN)
        return 0;
    return member->shape == LS_SHAPE_LIST
               ? ls_min_u32((uint32_t)ls_load_le(packed, 4), member->capacity)
               : member->capacity;
}

// One element of an array, a list or a span, as a member of its own.
static inline ls_member ls_member_element(const ls_member *member) {
    ls_member element = *member;
    element.shape = LS_SHAPE_SINGLE;
    element.capacity = 1;
    element.size = member->element_size;
    element.native_size = member->native_element_size;
    return element;
}

// Like ls_value_check for one scalar of the member. The error names no field.
bool ls_scalar_check(const ls_member *member, int64_t value, unsigned checks, ls_error *error);

// A packed value drawn from the declared ranges, for bots. `*state` is advanced. Entity fields are
// drawn from `entities`, or null where there are none.
void ls_value_random(const ls_layout *layout, uint64_t *state, const ls_entity *entities,
                     uint32_t entity_count, uint8_t *packed);

#endif
