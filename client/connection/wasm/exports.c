// What JavaScript needs beside client.h: the options, the callbacks and the structs, as JSON.
#include "base/memory.h"
#include "connection/internal.h"
#include "connection/wasm/imports.h"
#include "connection/wasm/open.h"
#include "schema/json.h"
#include "sim/wasm/game.h"
#include <inttypes.h>
#include <math.h>

// ---- Callbacks.

static void emit(void *user, const char *callback, ls_buffer *arguments) {
    ls_js_emit(user, callback, (const char *)arguments->data);
    ls_buffer_free(arguments);
}

static void joined(void *user, ls_client *client LS_UNUSED) { ls_js_emit(user, "onJoin", ""); }

static void updated(void *user, ls_client *client LS_UNUSED, uint64_t tick) {
    ls_buffer arguments = {0};
    ls_write_format(&arguments, "%" PRIu64, tick);
    emit(user, "onUpdate", &arguments);
}

static void emit_presence(void *user, ls_entity entity, const char *how) {
    ls_buffer arguments = {0};
    ls_json_write_entity(&arguments, entity);
    ls_write_format(&arguments, ",\"%s\"", how);
    emit(user, "onPresence", &arguments);
}

static void entered(void *user, ls_client *client LS_UNUSED, ls_entity entity) {
    emit_presence(user, entity, "entered");
}

static void left(void *user, ls_client *client LS_UNUSED, ls_entity entity) {
    emit_presence(user, entity, "left");
}

static void destroyed(void *user, ls_client *client LS_UNUSED, ls_entity entity) {
    emit_presence(user, entity, "destroyed");
}

static void write_notice(ls_buffer *arguments, ls_client *client, uint64_t tick, ls_value value) {
    ls_json_write_string(arguments, value.type->name);
    ls_write_text(arguments, ",");
    ls_client_write_value_json(client, value, arguments);
    ls_write_format(arguments, ",%" PRIu64, tick);
}

static void notice(void *user, ls_client *client, uint64_t tick, ls_value value) {
    ls_buffer arguments = {0};
    write_notice(&arguments, client, tick, value);
    emit(user, "onNotice", &arguments);
}

static void predicted_notice(void *user, ls_client *client, uint64_t id, ls_notice_stage stage,
                             uint64_t tick, ls_value value) {
    static const char *const stages[] = {"predicted", "confirmed", "cancelled"};
    ls_buffer arguments = {0};
    ls_write_format(&arguments, "%" PRIu64 ",\"%s\",", id, stages[stage]);
    write_notice(&arguments, client, tick, value);
    emit(user, "onPredictedNotice", &arguments);
}

static void warning(void *user, ls_client *client LS_UNUSED, const char *text) {
    ls_buffer arguments = {0};
    ls_json_write_string(&arguments, text);
    emit(user, "onWarning", &arguments);
}

// ---- Connecting.

static const ls_json_key OPTIONS[] = {{"name", JSON_STRING},
                                      {"token", JSON_STRING},
                                      {"resumeToken", JSON_STRING},
                                      {"spectate", JSON_TRUE},
                                      {"simulate", JSON_TRUE},
                                      {"predict", JSON_TRUE},
                                      {"maxPredictionMs", JSON_NULL},
                                      {"inputDelayMs", JSON_NULL},
                                      {"smoothingMs", JSON_NULL},
                                      {"connectTimeoutMs", JSON_NULL},
                                      {"reconnectTimeoutMs", JSON_NULL},
                                      {"interpolationDelayMs", JSON_NULL}};

static bool read_ms(const json_t *given, const char *key, uint32_t *ms, ls_error *error) {
    uint64_t value = *ms;
    if (json_object_get(given, key) && !ls_json_read_count(given, key, UINT32_MAX, &value, error))
        return false;
    *ms = (uint32_t)value;
    return true;
}

static bool read_options(const json_t *given, ls_client_options *options, ls_error *error) {
    options->name = json_string_value(json_object_get(given, "name"));
    options->token = json_string_value(json_object_get(given, "token"));
    options->resume_token = json_string_value(json_object_get(given, "resumeToken"));
    options->spectate = json_is_true(json_object_get(given, "spectate"));
    options->simulator = json_is_true(json_object_get(given, "simulate")) ? LS_SIMULATE : NULL;
    options->predictor = json_is_true(json_object_get(given, "predict")) ? LS_PREDICT : NULL;
    return ls_json_check_keys(given, OPTIONS, LS_COUNT_OF(OPTIONS), error) &&
           read_ms(given, "maxPredictionMs", &options->max_prediction_ms, error) &&
           read_ms(given, "inputDelayMs", &options->input_delay_ms, error) &&
           read_ms(given, "smoothingMs", &options->smoothing_ms, error) &&
           read_ms(given, "connectTimeoutMs", &options->connect_timeout_ms, error) &&
           read_ms(given, "reconnectTimeoutMs", &options->reconnect_timeout_ms, error) &&
           read_ms(given, "interpolationDelayMs", &options->interpolation_delay_ms, error);
}

ls_client *ls_js_open_client(void *user, const char *json, ls_js_opener *open, const void *where,
                             ls_error *error) {
    ls_client_options options = ls_client_defaults();
    options.user = user;
    options.game = &ls_game_module;
    options.callbacks = (ls_client_callbacks){.joined = joined,
                                              .updated = updated,
                                              .entered = entered,
                                              .left = left,
                                              .destroyed = destroyed,
                                              .notice = notice,
                                              .warning = warning};
    options.predicted_notice = predicted_notice;
    json_error_t fault;
    json_t *given = json_loads(json, 0, &fault);
    bool read =
        given ? read_options(given, &options, error)
              : LS_FAIL(error, LS_ERROR_INVALID, "an option holds a zero or a lone surrogate");
    ls_client *client = read ? open(where, &options, error) : NULL;
    json_decref(given);
    return client;
}

static ls_client *dial(const void *address, ls_client_options *options, ls_error *error) {
    options->address = address;
    return ls_client_connect(options, error);
}

// JavaScript holds the URL, so the address only gives the room, and a name for errors.
LS_API ls_client *ls_js_client_connect(void *user, const char *address, const char *json,
                                       ls_error *error) {
    return ls_js_open_client(user, json, dial, address, error);
}

// ---- Reading.

LS_API const ls_schema *ls_js_client_schema(const ls_client *client) {
    return ls_session_schema(client->session);
}

LS_API void ls_js_client_write_status(const ls_client *client, ls_buffer *out) {
    ls_client_status status = ls_client_get_status(client);
    ls_write_format(out,
                    "{\"state\":\"%s\",\"player\":%d,\"tickRate\":%u,\"tick\":%" PRIu64
                    ",\"exact\":%s,\"result\":",
                    ls_client_state_name(status.state), status.player, status.tick_rate_hz,
                    status.tick, ls_json_bool(status.exact));
    ls_json_write_string(out, status.result); // As text, since the server wrote it.
    ls_write_text(out, "}");
}

LS_API void ls_js_client_write_stats(const ls_client *client, ls_buffer *out) {
    ls_client_stats stats = ls_client_get_stats(client);
    ls_write_format(out,
                    "{\"roundTripMs\":%.3f,\"jitterMs\":%.3f,\"reconnects\":%u,\"updates\":%" PRIu64
                    ",\"bytesReceived\":%" PRIu64 ",\"bytesSent\":%" PRIu64
                    ",\"viewMismatches\":%" PRIu64 ",\"desyncs\":%" PRIu64 "}",
                    stats.round_trip_ms, stats.jitter_ms, stats.reconnects, stats.updates,
                    stats.bytes_received, stats.bytes_sent, stats.view_mismatches, stats.desyncs);
}

LS_API void ls_js_client_write_prediction(const ls_client *client, ls_buffer *out) {
    ls_client_prediction now = ls_client_get_prediction(client);
    ls_write_format(out,
                    "{\"active\":%s,\"tick\":%" PRIu64 ",\"drawnTick\":%.3f,\"windowTicks\":%u"
                    ",\"inputDelayMs\":%.3f,\"rollbacks\":%" PRIu64 ",\"corrections\":%" PRIu64 "}",
                    ls_json_bool(now.active), now.tick, now.drawn_tick, now.window_ticks,
                    now.input_delay_ms, now.rollbacks, now.corrections);
}

// Appends a component of the entity, or for LS_NO_ENTITY a singleton or data. Where there is none,
// null.
LS_API bool ls_js_client_write_value(ls_client *client, ls_entity entity, const char *name,
                                     ls_buffer *out, ls_error *error) {
    const ls_schema *schema = ls_session_schema(client->session);
    const ls_layout *layout = schema ? ls_schema_find(schema, name) : NULL;
    if (schema && !layout)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game has no type `%s`", name);
    void *value = layout ? ls_allocate(layout->native_size, 1) : NULL;
    bool known =
        layout && (entity != LS_NO_ENTITY ? ls_client_get(client, entity, layout->type, value)
                                          : layout->role == LS_ROLE_DATA ||
                                                ls_client_singleton(client, layout->type, value));
    if (!known || !ls_client_write_value_json(client, (ls_value){layout->type, value}, out))
        ls_write_text(out, "null");
    ls_free(value);
    return true;
}

// NaN where the entity has no such field.
LS_API double ls_js_client_interpolate(ls_client *client, ls_entity entity, const char *type,
                                       const char *path) {
    ls_client_field field;
    double number;
    return ls_client_find_field(client, ls_client_type(client, type), path, &field) &&
                   ls_client_interpolate(client, entity, &field, &number)
               ? number
               : NAN;
}
