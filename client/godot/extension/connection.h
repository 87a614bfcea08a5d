// The class LockstepConnection: one client, with the module and the local match that it needs. Only
// the addon's lockstep_client.gd uses it, and makes a new one for each match.
#ifndef LS_GODOT_CONNECTION_H
#define LS_GODOT_CONNECTION_H

#include "base/buffer.h"
#include "base/error.h"
#include "variant.h"
#include <lockstep/bindings.h>
#include <lockstep/local.h>

enum { MAX_TEXTS = 80 };

typedef struct connection {
    ls_client *client;
    ls_local *local;
    struct ls_module *module;
    variant listener; // A Callable, which takes the name of an event and an Array.
    ls_buffer scratch;
} connection;

// One call from GDScript. A method fails by setting `error`.
typedef struct method_call {
    connection *self;
    ls_client *client;
    const variant *const *arguments;
    ls_error error;
    bool is_unknown_name; // The error is about a type or a field that the game does not have.
    char *texts[MAX_TEXTS];
    uint32_t text_count;
} method_call;

// The signature has a letter for the result's type, a colon, and one for each argument's:
// extension.c lists them. A failed call gives its result's empty value.
typedef struct method {
    const char *name, *signature;
    variant (*run)(method_call *request);
} method;

// Each ends with an empty row.
extern const method lifecycle_methods[], input_methods[], reading_methods[], crowd_methods[];

// ---- request.c

// The text lasts for the call.
const char *text_of(method_call *request, const variant *value);
static inline const char *text_at(method_call *request, int index) {
    return text_of(request, request->arguments[index]);
}
// Members of a Dictionary argument. A text is NULL where it is missing or empty.
const char *text_option(method_call *request, const variant *options, const char *key);
double number_option(const variant *options, const char *key);
// It fails the call, and is 0, for a number below 0 or above 2^32 - 1.
uint32_t count_option(method_call *request, const variant *options, const char *key);
// Room for this many bytes, until the next use.
void *scratch(connection *self, size_t size);

// What a path such as "Position.at.x" names. `field.offset` counts from the start of `type`.
typedef struct place {
    const ls_type *type;
    ls_field field;
} place;

bool find_place(method_call *request, const char *path, place *found);
// The same in a component.
bool find_component_place(method_call *request, const char *path, place *found);
// A single number of a component.
bool find_number(method_call *request, const char *path, ls_client_field *field);

// The arguments are handed on.
void emit(connection *self, const char *event, variant *arguments, size_t count);
#define EMIT(self, event, ...)                                                                     \
    emit(self, event, (variant[]){__VA_ARGS__}, sizeof(variant[]){__VA_ARGS__} / sizeof(variant))
// One of Godot's `Error` values.
int64_t godot_error(ls_status status, bool is_unknown_name);

#endif
