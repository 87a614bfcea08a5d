#include "sim/reduce.h"

#include "base/memory.h"
#include "schema/values.h"
#include <math.h>

static void store_identity(ls_kind kind, ls_reduction reduction, void *value) {
    bool least = reduction == LS_REDUCE_MIN;
    if (reduction != LS_REDUCE_MIN && reduction != LS_REDUCE_MAX) {
        ls_scalar_store_native(kind, value, 0);
    } else if (kind == LS_KIND_F32) {
        *(float *)value = least ? INFINITY : -INFINITY;
    } else if (kind == LS_KIND_F64) {
        *(double *)value = least ? (double)INFINITY : -(double)INFINITY;
    } else {
        uint64_t most = kind == LS_KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * ls_kind_size(kind));
        most >>= ls_kind_is_signed(kind) || kind == LS_KIND_ENTITY;
        ls_scalar_store_native(kind, value,
                               (int64_t)(least                     ? most
                                         : ls_kind_is_signed(kind) ? ~most
                                                                   : 0));
    }
}

// A struct's fields follow its own reduction where they declare none.
static bool fill_identity(const ls_layout *layout, ls_reduction outer, uint8_t *value,
                          ls_error *error) {
    for (const ls_member *member = layout->members; member < layout->members + layout->member_count;
         member++) {
        ls_reduction reduction = member->reduction ? member->reduction : outer;
        if (member->shape == LS_SHAPE_LIST || member->shape == LS_SHAPE_TEXT ||
            (!reduction && !member->nested) ||
            (ls_kind_is_float(member->kind) && reduction == LS_REDUCE_OR))
            return LS_FAIL(error, LS_ERROR_GAME,
                           "`%s.%s` cannot be reduced; give a number LS_SUM, LS_MIN, LS_MAX or "
                           "LS_OR, or use reduce_with",
                           layout->name, member->name);
        for (size_t i = 0; i < member->capacity; i++) {
            uint8_t *element = value + member->native_offset + i * member->native_element_size;
            if (!member->nested)
                store_identity(member->kind, reduction, element);
            else if (!fill_identity(member->nested, reduction, element, error))
                return false;
        }
    }
    return true;
}

bool ls_reduce_init(ls_extra *reduction, ls_error *error) {
    const ls_layout *layout = reduction->layout;
    reduction->identity = ls_allocate(1, layout->native_size);
    memcpy(reduction->identity, layout->native_defaults, layout->native_size);
    return reduction->term->merge ||
           fill_identity(layout, LS_REDUCE_NONE, reduction->identity, error);
}

// A sum is rounded to its own width, which x87 registers would not do by themselves.
static void merge_float(ls_kind kind, ls_reduction reduction, void *total, const void *partial) {
    double a = kind == LS_KIND_F32 ? (double)*(float *)total : *(double *)total;
    double b = kind == LS_KIND_F32 ? (double)*(const float *)partial : *(const double *)partial;
    if (reduction != LS_REDUCE_SUM) {
        if (reduction == LS_REDUCE_MIN ? b < a : b > a)
            memcpy(total, partial, ls_kind_size(kind));
    } else if (kind == LS_KIND_F32) {
        *(float *)total += *(const float *)partial;
    } else {
        *(double *)total = a + b;
    }
}

static void merge_integer(ls_kind kind, ls_reduction reduction, void *total, const void *partial) {
    int64_t a = ls_scalar_load_native(kind, total), b = ls_scalar_load_native(kind, partial);
    bool below = ls_kind_is_signed(kind) ? b < a : (uint64_t)b < (uint64_t)a;
    if (reduction == LS_REDUCE_MIN || reduction == LS_REDUCE_MAX)
        a = below == (reduction == LS_REDUCE_MIN) ? b : a;
    else if (reduction == LS_REDUCE_OR || kind == LS_KIND_BOOL)
        a |= b;
    else
        a = (int64_t)((uint64_t)a + (uint64_t)b);
    ls_scalar_store_native(kind, total, a);
}

static void merge_fields(const ls_layout *layout, ls_reduction outer, uint8_t *total,
                         const uint8_t *partial) {
    for (const ls_member *member = layout->members; member < layout->members + layout->member_count;
         member++) {
        ls_reduction reduction = member->reduction ? member->reduction : outer;
        for (size_t i = 0; i < member->capacity; i++) {
            size_t offset = member->native_offset + i * member->native_element_size;
            if (member->nested)
                merge_fields(member->nested, reduction, total + offset, partial + offset);
            else if (ls_kind_is_float(member->kind))
                merge_float(member->kind, reduction, total + offset, partial + offset);
            else
                merge_integer(member->kind, reduction, total + offset, partial + offset);
        }
    }
}

void ls_reduce_partials(const ls_extra *reduction, uint32_t count, void *total) {
    memcpy(total, reduction->identity, reduction->layout->native_size);
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *partial = reduction->partials + i * ls_reduce_stride(reduction);
        if (reduction->term->merge)
            reduction->term->merge(total, partial);
        else
            merge_fields(reduction->layout, LS_REDUCE_NONE, total, partial);
    }
}
