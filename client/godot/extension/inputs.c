// What a client sends.
#include "connection.h"
#include "values.h"

static bool make_value(method_call *request, const ls_type *type, const variant *fields,
                       ls_value *value) {
    void *data = scratch(request->self, type->size);
    *value = (ls_value){type, data};
    ls_field whole = field_for(type);
    return ls_client_default_value(request->client, type, data) &&
           write_field(&whole, data, fields, type->name, &request->error);
}

static variant hold(method_call *request) {
    const ls_type *type;
    uint32_t index = 0;
    while ((type = ls_client_type_at(request->client, index)) && type->role != LS_ROLE_INPUT)
        index++;
    ls_value value;
    if (!type)
        ls_error_set(&request->error, LS_ERROR_INVALID,
                     index ? "the game has no held input" : "the client has not joined a room yet");
    else if (make_value(request, type, request->arguments[0], &value))
        ls_client_hold(request->client, value, &request->error);
    return from_bool(true);
}

static variant order(method_call *request) {
    place found;
    ls_value value;
    if (!find_place(request, text_at(request, 0), &found) ||
        !make_value(request, found.type, request->arguments[1], &value))
        return (variant){0};
    return from_int((int64_t)ls_client_order(request->client, value, &request->error));
}

static variant set_area(method_call *request) {
    const variant *const *edges = request->arguments;
    int64_t most = to_int(request->arguments[4]);
    if (most < 0 || most > UINT32_MAX)
        ls_error_set(&request->error, LS_ERROR_INVALID, "an area's `most` cannot be %.0f",
                     (double)most);
    else
        ls_client_set_area(request->client, to_float(edges[0]), to_float(edges[1]),
                           to_float(edges[2]), to_float(edges[3]), (uint32_t)most, &request->error);
    return from_bool(true);
}

static variant clear_area(method_call *request) {
    ls_client_clear_area(request->client);
    return (variant){0};
}

static variant choose_view(method_call *request) {
    int64_t view = to_int(request->arguments[0]);
    view = view < INT32_MIN ? INT32_MIN : view > INT32_MAX ? INT32_MAX : view;
    return from_bool(ls_client_choose_view(request->client, (int)view, &request->error));
}

static variant replay_speed(method_call *request) {
    ls_client_replay_speed(request->client, to_float(request->arguments[0]));
    return (variant){0};
}

static variant replay_seek(method_call *request) {
    int64_t tick = to_int(request->arguments[0]);
    ls_client_replay_seek(request->client, tick < 0 ? 0 : (uint64_t)tick);
    return (variant){0};
}

const method input_methods[] = {{"hold", "b:d", hold},
                                {"order", "i:sd", order},
                                {"set_area", "b:ffffi", set_area},
                                {"clear_area", "v:", clear_area},
                                {"choose_view", "b:i", choose_view},
                                {"replay_speed", "v:f", replay_speed},
                                {"replay_seek", "v:i", replay_seek},
                                {0}};
