#include "schema/values.h"

uint32_t ls_kind_size(ls_kind kind) {
    static const uint8_t sizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 4, 8, 8, 0};
    return sizes[kind];
}

bool ls_kind_is_signed(ls_kind kind) {
    return kind == LS_KIND_I8 || kind == LS_KIND_I16 || kind == LS_KIND_I32 ||
           kind == LS_KIND_I64 || kind == LS_KIND_FIXED;
}

const char *ls_kind_name(ls_kind kind) {
    static const char *const names[] = {"",      "bool", "i8",  "u8",     "i16",
                                        "u16",   "i32",  "u32", "i64",    "u64",
                                        "fixed", "f32",  "f64", "entity", "struct"};
    return names[kind];
}

static int64_t extend(ls_kind kind, uint64_t bits) {
    if (!ls_kind_is_signed(kind))
        return (int64_t)bits;
    uint64_t sign = UINT64_C(1) << (8 * ls_kind_size(kind) - 1);
    return (int64_t)((bits ^ sign) - sign);
}

// Constant sizes let the compiler use one move in place of a call to memcpy.
static uint64_t load_le(const void *from, uint32_t size) {
    return size == 4   ? ls_load_le(from, 4)
           : size == 1 ? ls_load_le(from, 1)
           : size == 2 ? ls_load_le(from, 2)
                       : ls_load_le(from, 8);
}

static void store_le(void *to, uint64_t bits, uint32_t size) {
    if (size == 4)
        ls_store_le(to, bits, 4);
    else if (size == 1)
        ls_store_le(to, bits, 1);
    else if (size == 2)
        ls_store_le(to, bits, 2);
    else
        ls_store_le(to, bits, 8);
}

static uint64_t to_native_order(uint64_t bits, uint32_t size) {
    return LS_LITTLE_ENDIAN ? bits : __builtin_bswap64(bits) >> (64 - 8 * size);
}

int64_t ls_scalar_load(ls_kind kind, const uint8_t *packed) {
    return extend(kind, load_le(packed, ls_kind_size(kind)));
}

int64_t ls_scalar_load_native(ls_kind kind, const void *native) {
    uint32_t size = ls_kind_size(kind);
    return extend(kind, to_native_order(load_le(native, size), size));
}

void ls_scalar_store(ls_kind kind, uint8_t *packed, int64_t value) {
    store_le(packed, (uint64_t)value, ls_kind_size(kind));
}

void ls_scalar_store_native(ls_kind kind, void *native, int64_t value) {
    uint32_t size = ls_kind_size(kind);
    store_le(native, to_native_order((uint64_t)value, size), size);
}

typedef union single_bits {
    float value;
    uint32_t bits;
} single_bits;

typedef union double_bits {
    double value;
    int64_t bits;
} double_bits;

double ls_float_value(ls_kind kind, int64_t bits) {
    return kind == LS_KIND_F32 ? (double)(single_bits){.bits = (uint32_t)bits}.value
                               : (double_bits){.bits = bits}.value;
}

int64_t ls_float_bits(ls_kind kind, double value) {
    int64_t bits = kind == LS_KIND_F32 ? (single_bits){.value = (float)value}.bits
                                       : (double_bits){.value = value}.bits;
    return ls_is_nan(kind, bits) ? ls_canonical_nan(kind) : bits;
}
