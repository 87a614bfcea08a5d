// Reading the client's status, the schema, and one value at a time.
#include "connection.h"
#include "values.h"
#include <stdio.h>

#define PUT_INT(dictionary, from, member) put(dictionary, #member, from_int((int64_t)(from).member))
#define PUT_FLOAT(dictionary, from, member) put(dictionary, #member, from_float((from).member))
#define PUT_BOOL(dictionary, from, member) put(dictionary, #member, from_bool((from).member))
#define PUT_TEXT(dictionary, from, member) put(dictionary, #member, from_text((from).member))

static variant state(method_call *request) {
    return from_int(ls_client_get_status(request->client).state);
}

static variant player(method_call *request) {
    return from_int(ls_client_get_status(request->client).player);
}

static variant status(method_call *request) {
    ls_client_status now = ls_client_get_status(request->client);
    ls_local_status match = ls_local_get_status(request->self->local);
    variant out = empty(TYPE(DICTIONARY));
    PUT_INT(&out, now, tick);
    PUT_INT(&out, now, tick_rate_hz);
    PUT_INT(&out, now, rules_version);
    PUT_BOOL(&out, now, exact);
    PUT_TEXT(&out, now, room);
    PUT_TEXT(&out, now, game);
    PUT_TEXT(&out, now, hints);
    PUT_TEXT(&out, now, server_key);
    PUT_INT(&out, match, last_tick);
    PUT_BOOL(&out, match, diverged);
    put(&out, "render_tick", from_float(ls_client_render_tick(request->client)));
    put(&out, "orders_applied", from_int((int64_t)ls_client_orders_applied(request->client)));
    put(&out, "area_sampling", from_int(ls_client_area_sampling(request->client)));
    return out;
}

static variant stats(method_call *request) {
    ls_client_stats link = ls_client_get_stats(request->client);
    ls_client_prediction prediction = ls_client_get_prediction(request->client);
    variant out = empty(TYPE(DICTIONARY));
    PUT_FLOAT(&out, link, round_trip_ms);
    PUT_FLOAT(&out, link, jitter_ms);
    PUT_FLOAT(&out, link, loss);
    PUT_INT(&out, link, reconnects);
    PUT_INT(&out, link, bytes_received);
    PUT_INT(&out, link, bytes_sent);
    PUT_INT(&out, link, view_mismatches);
    PUT_INT(&out, link, desyncs);
    put(&out, "predicting", from_bool(prediction.active));
    put(&out, "predicted_tick", from_int((int64_t)prediction.tick));
    PUT_INT(&out, prediction, steps);
    PUT_INT(&out, prediction, rollbacks);
    PUT_INT(&out, prediction, corrections);
    return out;
}

static variant resume_token(method_call *request) {
    return from_text(ls_client_resume_token(request->client));
}

static variant seat(method_call *request) {
    int64_t number = to_int(request->arguments[0]);
    ls_player seat = number >= 0 && number < LS_MAX_PLAYERS ? (ls_player)number : LS_NO_PLAYER;
    variant out = empty(TYPE(DICTIONARY));
    if (ls_client_player_name(request->client, seat)) {
        put(&out, "name", from_text(ls_client_player_name(request->client, seat)));
        put(&out, "team", from_int(ls_client_player_team(request->client, seat)));
    }
    return out;
}

static variant view_json(method_call *request) {
    ls_buffer text = {0};
    ls_client_write_json(request->client, &text);
    variant out = from_text((const char *)text.data);
    ls_buffer_free(&text);
    return out;
}

// ---- The schema.

static variant describe_field(const ls_client_field *field) {
    variant out = empty(TYPE(DICTIONARY));
    PUT_TEXT(&out, *field, hint);
    PUT_BOOL(&out, *field, is_owner);
    PUT_FLOAT(&out, *field, least);
    PUT_FLOAT(&out, *field, most);
    PUT_INT(&out, *field, capacity);
    return out;
}

static variant schema(method_call *request) {
    static const char *const roles[] = {"struct",   "component", "trait",  "singleton",
                                        "settings", "input",     "order",  "event",
                                        "diff",     "notice",    "result", "data"};
    variant types = empty(TYPE(DICTIONARY));
    const ls_type *type;
    for (uint32_t i = 0; (type = ls_client_type_at(request->client, i)); i++) {
        variant described = empty(TYPE(DICTIONARY)), fields = empty(TYPE(DICTIONARY));
        ls_client_field field;
        for (uint32_t j = 0; ls_client_field_at(request->client, type, j, &field); j++)
            put(&fields, field.path, describe_field(&field));
        put(&described, "role", from_text(type->role <= LS_ROLE_DATA ? roles[type->role] : ""));
        put(&described, "fields", fields);
        put(&types, type->name, described);
    }
    return types;
}

static variant enum_names(method_call *request) {
    place found;
    return from_text(find_place(request, text_at(request, 0), &found) ? names_of(&found.field)
                                                                      : "");
}

// ---- Values.

static ls_entity entity_at(const method_call *request) {
    return (ls_entity)to_int(request->arguments[0]);
}

static variant has(method_call *request) {
    place found;
    return from_bool(find_component_place(request, text_at(request, 1), &found) &&
                     ls_client_has(request->client, entity_at(request), found.type));
}

static variant is_enabled(method_call *request) {
    place found;
    return from_bool(find_component_place(request, text_at(request, 1), &found) &&
                     ls_client_is_enabled(request->client, entity_at(request), found.type));
}

static variant is_predicted(method_call *request) {
    return from_bool(ls_client_is_predicted(request->client, entity_at(request)));
}

static variant read_with(method_call *request,
                         bool (*get)(ls_client *, ls_entity, const ls_type *, void *)) {
    place found;
    if (!find_component_place(request, text_at(request, 1), &found))
        return (variant){0};
    void *value = scratch(request->self, found.type->size);
    return get(request->client, entity_at(request), found.type, value)
               ? read_field(&found.field, value)
               : (variant){0};
}

static variant read_newest(method_call *request) { return read_with(request, ls_client_get); }

static variant read_confirmed(method_call *request) {
    return read_with(request, ls_client_get_confirmed);
}

static variant read_global(method_call *request) {
    place found;
    if (!find_place(request, text_at(request, 0), &found))
        return (variant){0};
    const ls_type *type = found.type;
    void *room = scratch(request->self, type->size);
    const void *value = NULL;
    if (type->role == LS_ROLE_DATA)
        value = ls_client_data(request->client, type);
    else if (type->role == LS_ROLE_RESULT)
        value = ls_client_result(request->client, type, room) ? room : NULL;
    else if (type->role == LS_ROLE_SINGLETON || type->role == LS_ROLE_SETTINGS)
        value = ls_client_singleton(request->client, type, room) ? room : NULL;
    else
        ls_error_set(&request->error, LS_ERROR_INVALID,
                     "`%s` is not a singleton, the settings, data or the result", type->name);
    return value ? read_field(&found.field, value) : (variant){0};
}

static variant interpolate(method_call *request) {
    const char *path = text_at(request, 1);
    place found;
    ls_client_field fields[2];
    float numbers[2];
    if (!find_component_place(request, path, &found))
        return (variant){0};
    bool is_pair = member_of(&found.field, "x", 1) && member_of(&found.field, "y", 1);
    if (!is_pair) {
        double number;
        return find_number(request, path, fields) &&
                       ls_client_interpolate(request->client, entity_at(request), fields, &number)
                   ? from_float(number)
                   : (variant){0};
    }
    char half[(LS_MAX_NESTING + 2) * (LS_MAX_NAME_BYTES + 1)];
    for (int i = 0; i < 2; i++) {
        (void)snprintf(half, sizeof half, "%s.%c", path, "xy"[i]);
        if (!find_number(request, half, &fields[i]))
            return (variant){0};
    }
    ls_entity entity = entity_at(request);
    bool known = ls_client_has(request->client, entity, found.type) &&
                 ls_client_interpolate_many(request->client, fields, 2, &entity, 1, numbers,
                                            &request->error);
    return known ? from_vector(numbers[0], numbers[1]) : (variant){0};
}

const method reading_methods[] = {{"state", "i:", state},
                                  {"player", "i:", player},
                                  {"status", "d:", status},
                                  {"stats", "d:", stats},
                                  {"resume_token", "s:", resume_token},
                                  {"seat", "d:i", seat},
                                  {"view_json", "s:", view_json},
                                  {"schema", "d:", schema},
                                  {"enum_names", "s:s", enum_names},
                                  {"has", "b:is", has},
                                  {"is_enabled", "b:is", is_enabled},
                                  {"is_predicted", "b:i", is_predicted},
                                  {"read", "v:is", read_newest},
                                  {"read_confirmed", "v:is", read_confirmed},
                                  {"read_global", "v:s", read_global},
                                  {"interpolate", "v:is", interpolate},
                                  {0}};
