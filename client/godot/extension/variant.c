#include "variant.h"

#include "base/memory.h"
#include <string.h>

enum { MAX_ARGUMENTS = 6 };

godot_interface godot;

bool godot_load(GDExtensionInterfaceGetProcAddress find) {
    bool found = true;
#define GODOT_LOAD(name, Type)                                                                     \
    godot.name = (GDExtensionInterface##Type)(void (*)(void))find(#name);                          \
    found = found && godot.name;
    GODOT_FUNCTIONS(GODOT_LOAD)
    return found;
}

godot_string name_make(const char *text) {
    godot_string name;
    godot.string_name_new_with_latin1_chars(&name, text, false);
    return name;
}

void name_drop(godot_string *name) { godot.variant_get_ptr_destructor(TYPE(STRING_NAME))(name); }

static void string_drop(godot_string *string) {
    godot.variant_get_ptr_destructor(TYPE(STRING))(string);
}

GDExtensionVariantType type_of(const variant *value) { return godot.variant_get_type(value); }

void drop(variant *value) {
    godot.variant_destroy(value);
    *value = (variant){0};
}

variant copy_of(const variant *value) {
    variant copy;
    godot.variant_new_copy(&copy, value);
    return copy;
}

variant empty(GDExtensionVariantType type) {
    variant value = {0};
    GDExtensionCallError error;
    godot.variant_construct(type, &value, NULL, 0, &error);
    return value;
}

static variant wrap(GDExtensionVariantType type, void *native) {
    variant value;
    godot.get_variant_from_type_constructor(type)(&value, native);
    return value;
}

variant from_bool(bool value) { return wrap(TYPE(BOOL), &value); }
variant from_int(int64_t value) { return wrap(TYPE(INT), &value); }
variant from_float(double value) { return wrap(TYPE(FLOAT), &value); }
variant from_vector(double x, double y) {
    return wrap(TYPE(VECTOR2), (float[]){(float)x, (float)y});
}

variant from_text(const char *text) { return from_utf8(text ? text : "", text ? strlen(text) : 0); }

variant from_utf8(const char *bytes, size_t size) {
    godot_string string;
    (void)godot.string_new_with_utf8_chars_and_len2(&string, bytes, (GDExtensionInt)size);
    variant value = wrap(TYPE(STRING), &string);
    string_drop(&string);
    return value;
}

static void unwrap(GDExtensionVariantType type, const variant *value, void *native) {
    godot.get_variant_to_type_constructor(type)(native, (variant *)value);
}

int64_t to_int(const variant *value) {
    int64_t number;
    unwrap(TYPE(INT), value, &number);
    return number;
}

double to_float(const variant *value) {
    double number;
    unwrap(TYPE(FLOAT), value, &number);
    return number;
}

void to_vector(const variant *value, float xy[2]) { unwrap(TYPE(VECTOR2), value, xy); }

char *to_text(const variant *value) {
    godot_string string = {0};
    godot.variant_stringify(value, &string);
    GDExtensionInt size = godot.string_to_utf8_chars(&string, NULL, 0);
    char *text = ls_allocate((size_t)size + 1, 1);
    (void)godot.string_to_utf8_chars(&string, text, size);
    string_drop(&string);
    return text;
}

variant call(const variant *self, const char *method, variant *arguments, int count) {
    GDExtensionConstVariantPtr pointers[MAX_ARGUMENTS] = {0};
    for (int i = 0; i < count && i < MAX_ARGUMENTS; i++)
        pointers[i] = &arguments[i];
    godot_string name = name_make(method);
    variant result;
    GDExtensionCallError error;
    godot.variant_call((variant *)self, &name, pointers, count, &result, &error);
    name_drop(&name);
    for (int i = 0; i < count; i++)
        drop(&arguments[i]);
    return result;
}

uint32_t size_of(const variant *collection) {
    variant size = call(collection, "size", NULL, 0);
    return (uint32_t)to_int(&size);
}

variant item_at(const variant *collection, variant key) {
    variant value;
    GDExtensionBool valid;
    godot.variant_get(collection, &key, &value, &valid);
    drop(&key);
    if (!valid)
        drop(&value);
    return value;
}

void put(variant *dictionary, const char *key, variant value) {
    variant name = from_text(key);
    GDExtensionBool valid;
    godot.variant_set(dictionary, &name, &value, &valid);
    drop(&name);
    drop(&value);
}

void append(variant *array, variant value) { (void)call(array, "append", &value, 1); }

static void *inside(const variant *array) {
    return godot.variant_get_ptr_internal_getter(type_of(array))((variant *)array);
}

variant packed(GDExtensionVariantType type, uint32_t count, void **items) {
    variant array = empty(type), size = from_int(count);
    (void)call(&array, "resize", &size, 1);
    if (!count)
        *items = NULL;
    else if (type == TYPE(PACKED_BYTE_ARRAY))
        *items = godot.packed_byte_array_operator_index(inside(&array), 0);
    else if (type == TYPE(PACKED_INT64_ARRAY))
        *items = godot.packed_int64_array_operator_index(inside(&array), 0);
    else if (type == TYPE(PACKED_FLOAT32_ARRAY))
        *items = godot.packed_float32_array_operator_index(inside(&array), 0);
    else
        *items = godot.packed_vector2_array_operator_index(inside(&array), 0);
    return array;
}

const void *items_of(const variant *array, uint32_t *count) {
    *count = size_of(array);
    if (!*count)
        return NULL;
    if (type_of(array) == TYPE(PACKED_BYTE_ARRAY))
        return godot.packed_byte_array_operator_index_const(inside(array), 0);
    if (type_of(array) == TYPE(PACKED_INT64_ARRAY))
        return godot.packed_int64_array_operator_index_const(inside(array), 0);
    return godot.packed_color_array_operator_index_const(inside(array), 0);
}
