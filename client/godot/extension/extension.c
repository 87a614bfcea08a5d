// Registers LockstepConnection with Godot, and checks the arguments of each call.
#include "extension.h"

#include "base/memory.h"
#include "connection.h"
#include <string.h>

// Neither changes while the extension is loaded.
static godot_string class_name, parent_name;

// Any other letter stands for any type.
static GDExtensionVariantType type_for(char letter) {
    static const GDExtensionVariantType types[128] = {['b'] = TYPE(BOOL),
                                                      ['i'] = TYPE(INT),
                                                      ['f'] = TYPE(FLOAT),
                                                      ['s'] = TYPE(STRING),
                                                      ['d'] = TYPE(DICTIONARY),
                                                      ['c'] = TYPE(CALLABLE),
                                                      ['I'] = TYPE(PACKED_INT64_ARRAY),
                                                      ['F'] = TYPE(PACKED_FLOAT32_ARRAY),
                                                      ['P'] = TYPE(PACKED_VECTOR2_ARRAY),
                                                      ['C'] = TYPE(PACKED_COLOR_ARRAY)};
    return types[(unsigned char)letter];
}

static GDExtensionCallError check_arguments(const char *letters, const variant *const *arguments,
                                            GDExtensionInt count) {
    int32_t wanted = (int32_t)strlen(letters);
    if (count != wanted)
        return (GDExtensionCallError){count < wanted ? GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS
                                                     : GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS,
                                      0, wanted};
    for (int32_t i = 0; i < wanted; i++)
        if (type_of(arguments[i]) != type_for(letters[i]))
            return (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, i,
                                          (int32_t)type_for(letters[i])};
    return (GDExtensionCallError){GDEXTENSION_CALL_OK, 0, 0};
}

static void call_method(void *row, GDExtensionClassInstancePtr instance,
                        const GDExtensionConstVariantPtr *arguments, GDExtensionInt count,
                        GDExtensionVariantPtr out, GDExtensionCallError *call_error) {
    const method *called = row;
    connection *self = instance;
    method_call request = {self, self->client, .arguments = (const variant *const *)arguments};
    *call_error = check_arguments(called->signature + 2, request.arguments, count);
    if (call_error->error != GDEXTENSION_CALL_OK)
        return;
    variant result = called->run(&request);
    for (uint32_t i = 0; i < request.text_count; i++)
        ls_free(request.texts[i]);
    if (request.error.status != LS_OK) {
        drop(&result);
        result = empty(type_for(called->signature[0]));
        EMIT(self, "failed", from_int(godot_error(request.error.status, request.is_unknown_name)),
             from_text(request.error.message));
    }
    drop(out);
    *(variant *)out = result;
}

static GDExtensionObjectPtr create_instance(void *data LS_UNUSED,
                                            GDExtensionBool notify LS_UNUSED) {
    GDExtensionObjectPtr object = godot.classdb_construct_object2(&parent_name);
    godot.object_set_instance(object, &class_name, LS_NEW(connection));
    return object;
}

static void free_instance(void *data LS_UNUSED, GDExtensionClassInstancePtr instance) {
    connection *self = instance;
    ls_client_destroy(self->client);
    ls_local_destroy(self->local);
    ls_client_module_close(self->module);
    drop(&self->listener);
    ls_buffer_free(&self->scratch);
    ls_free(self);
}

// Godot calls a method of variable arguments with Variants alone, so one function serves them all.
static void register_methods(GDExtensionClassLibraryPtr library, const method *methods) {
    enum { PROPERTY_USAGE_NIL_IS_VARIANT = 1 << 17 };
    godot_string none = {0};
    GDExtensionPropertyInfo any = {TYPE(NIL), &none, &none,
                                   0,         &none, PROPERTY_USAGE_NIL_IS_VARIANT};
    for (; methods->name; methods++) {
        godot_string name = name_make(methods->name);
        GDExtensionClassMethodInfo info = {.name = &name,
                                           .method_userdata = (void *)methods,
                                           .call_func = call_method,
                                           .method_flags = GDEXTENSION_METHOD_FLAG_NORMAL |
                                                           GDEXTENSION_METHOD_FLAG_VARARG,
                                           .has_return_value = true,
                                           .return_value_info = &any};
        godot.classdb_register_extension_class_method(library, &class_name, &info);
        name_drop(&name);
    }
}

static void initialize(void *library, GDExtensionInitializationLevel level) {
    if (level != GDEXTENSION_INITIALIZATION_SCENE)
        return;
    class_name = name_make("LockstepConnection");
    parent_name = name_make("RefCounted");
    GDExtensionClassCreationInfo4 info = {.is_exposed = true,
                                          .create_instance_func = create_instance,
                                          .free_instance_func = free_instance};
    godot.classdb_register_extension_class4(library, &class_name, &parent_name, &info);
    register_methods(library, lifecycle_methods);
    register_methods(library, input_methods);
    register_methods(library, reading_methods);
    register_methods(library, crowd_methods);
}

static void deinitialize(void *library, GDExtensionInitializationLevel level) {
    if (level != GDEXTENSION_INITIALIZATION_SCENE)
        return;
    godot.classdb_unregister_extension_class(library, &class_name);
    name_drop(&class_name);
    name_drop(&parent_name);
}

GDExtensionBool ls_godot_init(GDExtensionInterfaceGetProcAddress find,
                              GDExtensionClassLibraryPtr library,
                              GDExtensionInitialization *initialization) {
    *initialization = (GDExtensionInitialization){GDEXTENSION_INITIALIZATION_SCENE, library,
                                                  initialize, deinitialize};
    return godot_load(find);
}
