// What the methods share: their arguments, the names in them, and their errors.
#include "base/memory.h"
#include "connection.h"
#include "values.h"
#include <stdio.h>
#include <string.h>

const char *text_of(method_call *request, const variant *value) {
    LS_ASSERT(request->text_count < MAX_TEXTS);
    return request->texts[request->text_count++] = to_text(value);
}

const char *text_option(method_call *request, const variant *options, const char *key) {
    variant value = item_at(options, from_text(key));
    const char *text = type_of(&value) == TYPE(NIL) ? "" : text_of(request, &value);
    drop(&value);
    return *text ? text : NULL;
}

double number_option(const variant *options, const char *key) {
    variant value = item_at(options, from_text(key));
    double number = to_float(&value);
    drop(&value);
    return number;
}

uint32_t count_option(method_call *request, const variant *options, const char *key) {
    double number = number_option(options, key);
    if (number >= 0 && number <= UINT32_MAX)
        return (uint32_t)number;
    ls_error_set(&request->error, LS_ERROR_INVALID, "`%s` is %.0f, and must be from 0 to %u", key,
                 number, UINT32_MAX);
    return 0;
}

void *scratch(connection *self, size_t size) {
    self->scratch.size = 0;
    return ls_buffer_extend(&self->scratch, size + 1);
}

bool find_place(method_call *request, const char *path, place *found) {
    if (!ls_client_type_at(request->client, 0))
        return LS_FAIL(&request->error, LS_ERROR_INVALID, "the client has not joined a room yet");
    char name[LS_MAX_NAME_BYTES + 2];
    const char *rest = path + strcspn(path, ".");
    (void)snprintf(name, sizeof name, "%.*s", (int)(rest - path), path);
    found->type = ls_client_type(request->client, name);
    if (!found->type) {
        request->is_unknown_name = true;
        return LS_FAIL(&request->error, LS_ERROR_INVALID, "the game has no type `%s`", name);
    }
    found->field = field_for(found->type);
    for (size_t length; *rest; rest += 1 + length) {
        length = strcspn(rest + 1, ".");
        const ls_field *member = member_of(&found->field, rest + 1, length);
        if (!member) {
            request->is_unknown_name = true;
            return LS_FAIL(&request->error, LS_ERROR_INVALID, "`%.*s` has no field `%.*s`",
                           (int)(rest - path), path, (int)length, rest + 1);
        }
        uint32_t offset = found->field.offset;
        found->field = *member;
        found->field.offset += offset;
    }
    return true;
}

bool find_component_place(method_call *request, const char *path, place *found) {
    return find_place(request, path, found) &&
           (found->type->role == LS_ROLE_COMPONENT ||
            LS_FAIL(&request->error, LS_ERROR_INVALID, "`%s` is not a component",
                    found->type->name));
}

bool find_number(method_call *request, const char *path, ls_client_field *field) {
    place found;
    if (!find_component_place(request, path, &found))
        return false;
    return (found.field.kind != LS_KIND_STRUCT && found.field.shape == LS_SHAPE_SINGLE &&
            ls_client_find_field(request->client, found.type, strchr(path, '.') + 1, field)) ||
           LS_FAIL(&request->error, LS_ERROR_INVALID, "`%s` is not a single number", path);
}

void emit(connection *self, const char *event, variant *arguments, size_t count) {
    variant list = empty(TYPE(ARRAY));
    for (size_t i = 0; i < count; i++)
        append(&list, arguments[i]);
    variant result = call(&self->listener, "call", (variant[]){from_text(event), list}, 2);
    drop(&result);
}

int64_t godot_error(ls_status status, bool is_unknown_name) {
    enum {
        FAILED = 1,
        ERR_PARAMETER_RANGE_ERROR = 5,
        ERR_CANT_OPEN = 19,
        ERR_CONNECTION_ERROR = 27,
        ERR_INVALID_DATA = 30,
        ERR_INVALID_PARAMETER = 31,
        ERR_DOES_NOT_EXIST = 33
    };
    static const int64_t errors[] = {[LS_ERROR_INVALID] = ERR_INVALID_PARAMETER,
                                     [LS_ERROR_VERSION] = ERR_INVALID_DATA,
                                     [LS_ERROR_LIMIT] = ERR_PARAMETER_RANGE_ERROR,
                                     [LS_ERROR_GAME] = FAILED,
                                     [LS_ERROR_SYSTEM] = ERR_CANT_OPEN,
                                     [LS_ERROR_REFUSED] = ERR_CONNECTION_ERROR};
    return is_unknown_name ? ERR_DOES_NOT_EXIST : errors[status];
}
