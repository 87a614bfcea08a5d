// Godot's C interface, and its Variant as a C value. A `variant` may be moved by assignment.
// Whoever holds one drops it or passes it by value, which hands it on.
#ifndef LS_GODOT_VARIANT_H
#define LS_GODOT_VARIANT_H

#include <gdextension_interface.h>
#include <stdbool.h>
#include <stddef.h>

#define GODOT_FUNCTIONS(X)                                                                         \
    X(classdb_construct_object2, ClassdbConstructObject2)                                          \
    X(classdb_register_extension_class4, ClassdbRegisterExtensionClass4)                           \
    X(classdb_register_extension_class_method, ClassdbRegisterExtensionClassMethod)                \
    X(classdb_unregister_extension_class, ClassdbUnregisterExtensionClass)                         \
    X(get_variant_from_type_constructor, GetVariantFromTypeConstructor)                            \
    X(get_variant_to_type_constructor, GetVariantToTypeConstructor)                                \
    X(object_set_instance, ObjectSetInstance)                                                      \
    X(packed_byte_array_operator_index, PackedByteArrayOperatorIndex)                              \
    X(packed_byte_array_operator_index_const, PackedByteArrayOperatorIndexConst)                   \
    X(packed_color_array_operator_index_const, PackedColorArrayOperatorIndexConst)                 \
    X(packed_float32_array_operator_index, PackedFloat32ArrayOperatorIndex)                        \
    X(packed_int64_array_operator_index, PackedInt64ArrayOperatorIndex)                            \
    X(packed_int64_array_operator_index_const, PackedInt64ArrayOperatorIndexConst)                 \
    X(packed_vector2_array_operator_index, PackedVector2ArrayOperatorIndex)                        \
    X(string_name_new_with_latin1_chars, StringNameNewWithLatin1Chars)                             \
    X(string_new_with_utf8_chars_and_len2, StringNewWithUtf8CharsAndLen2)                          \
    X(string_to_utf8_chars, StringToUtf8Chars)                                                     \
    X(variant_call, VariantCall)                                                                   \
    X(variant_construct, VariantConstruct)                                                         \
    X(variant_destroy, VariantDestroy)                                                             \
    X(variant_get, VariantGet)                                                                     \
    X(variant_get_ptr_destructor, VariantGetPtrDestructor)                                         \
    X(variant_get_ptr_internal_getter, GetVariantGetInternalPtrFunc)                               \
    X(variant_get_type, VariantGetType)                                                            \
    X(variant_new_copy, VariantNewCopy)                                                            \
    X(variant_set, VariantSet)                                                                     \
    X(variant_stringify, VariantStringify)

typedef struct godot_interface {
#define GODOT_MEMBER(name, Type) GDExtensionInterface##Type name;
    GODOT_FUNCTIONS(GODOT_MEMBER)
} godot_interface;

extern godot_interface godot;

// False if this Godot lacks one of the functions.
bool godot_load(GDExtensionInterfaceGetProcAddress find);

#define TYPE(name) GDEXTENSION_VARIANT_TYPE_##name

// The sizes are those of a single-precision build. Zeros are null, and an empty string or name.
typedef struct variant {
    uint64_t opaque[3];
} variant;
typedef struct godot_string {
    void *opaque;
} godot_string;

// A StringName.
godot_string name_make(const char *text);
void name_drop(godot_string *name);

GDExtensionVariantType type_of(const variant *value);
void drop(variant *value);
variant copy_of(const variant *value);

variant empty(GDExtensionVariantType type);
variant from_bool(bool value);
variant from_int(int64_t value);
variant from_float(double value);
variant from_vector(double x, double y);
variant from_text(const char *text); // NULL gives an empty string.
variant from_utf8(const char *bytes, size_t size);

// Each converts as GDScript would.
int64_t to_int(const variant *value);
double to_float(const variant *value);
void to_vector(const variant *value, float xy[2]);
char *to_text(const variant *value); // For ls_free.

// Calls a built-in method. The arguments are handed on.
variant call(const variant *self, const char *method, variant *arguments, int count);
uint32_t size_of(const variant *collection);
// Null where there is no such key or index. The key is handed on, and in `put` the value.
variant item_at(const variant *collection, variant key);
void put(variant *dictionary, const char *key, variant value);
void append(variant *array, variant value);

// A packed array of bytes, int64s, float32s or Vector2s, to fill through `*items`.
variant packed(GDExtensionVariantType type, uint32_t count, void **items);
// Of a packed array of bytes, int64s or colours. NULL if it is empty.
const void *items_of(const variant *array, uint32_t *count);

#endif
