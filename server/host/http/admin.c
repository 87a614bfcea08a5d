// The admin API. A request that changes a room is posted to it as a room message, and the response
// waits for the room's reply.
//
// To add POST /admin/rooms/NAME/ACTION, add a row to `room_actions` and name it in the 404 text of
// post_action. If the room must act, add a kind to room_process/message.h and handle it in
// apply_admin_request in room_process/inbox.c. GET actions are in get_action, and other paths in
// admin_request.c. List each route in docs/operating.md.
#include "base/memory.h"
#include "host/http/internal.h"
#include "os/folder.h"
#include "schema/json.h"
#include "schema/values.h"
#include <stdio.h>

void ls_http_reply(ls_http *http, uint64_t request, ls_reply_kind kind, const char *text) {
    // The number comes from the room's process, so it may be damaged or repeated.
    uint32_t slot = request & UINT16_MAX;
    ls_http_connection *connection =
        slot < http->connection_capacity ? http->connections[slot] : NULL;
    if (!connection || connection->exchange.id != request || connection->exchange.status)
        return;
    if (kind != LS_REPLY_DONE) {
        ls_respond_error(connection, kind == LS_REPLY_INVALID ? 400 : 409, "%s", text);
        return;
    }
    ls_write_format(&connection->exchange.body, "%s\n", *text ? text : "{\"ok\":true}");
    ls_respond(connection, 200, "application/json");
}

static void ask_room(ls_http_connection *connection, ls_room_task *task, ls_room_message message) {
    message.number = connection->exchange.id;
    ls_room_task_post(task, &message);
}

json_t *ls_room_json(ls_room_task *task) {
    ls_room_status room = ls_room_task_get_status(task).room;
    ls_match_id match = ls_match_id_of(ls_room_task_get_plan(task));
    return json_pack("{ss ss ss sI si si si}", "name", ls_room_task_get_plan(task)->name, "match",
                     match.text, "state", ls_phase_name(room.phase), "tick", (json_int_t)room.tick,
                     "players", (int)room.seats, "max_players",
                     (int)ls_room_task_get_plan(task)->schema->max_players, "spectators",
                     (int)room.spectators);
}

static void list_rooms(ls_http_connection *connection, const ls_http_host *host) {
    json_t *rooms = json_array();
    for (uint32_t i = 0; i < host->rooms->count; i++) {
        ls_room_task_status status = ls_room_task_get_status(host->rooms->tasks[i]);
        json_t *room = ls_room_json(host->rooms->tasks[i]);
        json_object_update_new(
            room, json_pack("{so si si sI sb}", "hash", ls_hash_json(status.room.hash), "connected",
                            (int)status.room.players, "entities", (int)status.room.entities,
                            "late_ticks", (json_int_t)status.room.late_ticks, "recording_failing",
                            status.recording_failing));
        json_array_append_new(rooms, room);
    }
    ls_respond_json(connection, 200, json_pack("{so}", "rooms", rooms));
}

static bool read_number(const json_t *body, const char *key, uint64_t most, uint64_t *number,
                        ls_error *error) {
    const json_t *value = json_object_get(body, key);
    return !value || ls_json_read_unsigned(value, most, number, error) ||
           LS_FAIL_WITHIN(error, "%s", key);
}

static bool read_plan(const json_t *body, ls_room_plan *plan, ls_error *error) {
    uint64_t players = plan->players_to_start;
    if (!read_number(body, "players", plan->schema->max_players, &players, error) ||
        !read_number(body, "ticks", INT64_MAX, &plan->last_tick, error) ||
        !read_number(body, "seed", UINT64_MAX, &plan->seed, error))
        return false;
    plan->players_to_start = (uint32_t)players;
    const json_t *settings = json_object_get(body, "settings");
    if (settings && !plan->settings)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game has no settings");
    return !settings || ls_json_read_value(plan->schema->settings, settings, LS_CHECK_RANGES,
                                           plan->settings, error);
}

// `data` is NULL for the server's own.
static void create_room(ls_http_connection *connection, json_t *body, const ls_data *data) {
    const ls_http_host *host = &connection->http->host;
    static const ls_json_key keys[] = {{"name", JSON_STRING},
                                       {"players", JSON_NULL},
                                       {"ticks", JSON_NULL},
                                       {"seed", JSON_NULL},
                                       {"settings", JSON_NULL}};
    const char *name = json_string_value(json_object_get(body, "name"));
    ls_error error = {.message = "give the room a `name`"};
    if (!ls_json_check_keys(body, keys, LS_COUNT_OF(keys), &error) || !name) {
        ls_respond_error(connection, 400, "%s", error.message);
        return;
    }
    ls_room_task *task = ls_room_registry_find(host->rooms, name);
    ls_room_plan plan = ls_room_registry_plan(host->rooms, name);
    plan.keep_open = true;
    if (data)
        ls_room_plan_set_data(&plan, data);
    if (!*name || strlen(name) >= sizeof plan.name) {
        ls_respond_error(connection, 400, "a room's name has 1 to %zu bytes", sizeof plan.name - 1);
    } else if (!read_plan(body, &plan, &error)) {
        ls_respond_error(connection, 400, "%s", error.message);
    } else if (task && !ls_room_task_get_status(task).closed) {
        ls_respond_error(connection, 409, "a room of that name exists");
    } else if (host->rooms->accepting != LS_ACCEPT_ALL) {
        ls_respond_error(connection, 503, "the server is shutting down");
    } else {
        task = ls_room_registry_open(host->rooms, &plan, &error);
        if (task) {
            ls_respond_json(connection, 201, ls_room_json(task));
        } else {
            ls_respond_error(connection, 503, "%s", error.message);
        }
        return;
    }
    free(plan.settings);
    ls_data_release(plan.data_holder);
}

static const char *reason_or(const json_t *body, const char *otherwise) {
    const char *reason = json_string_value(json_object_get(body, "reason"));
    return reason ? reason : otherwise;
}

static void pause_room(ls_http_connection *connection, ls_room_task *task, json_t *body LS_UNUSED) {
    ask_room(connection, task, (ls_room_message){LS_ROOM_MESSAGE_PAUSE, .detail = true});
}

static void resume_room(ls_http_connection *connection, ls_room_task *task,
                        json_t *body LS_UNUSED) {
    ask_room(connection, task, (ls_room_message){LS_ROOM_MESSAGE_PAUSE, .detail = false});
}

static void end_room(ls_http_connection *connection, ls_room_task *task, json_t *body) {
    ask_room(connection, task,
             (ls_room_message){LS_ROOM_MESSAGE_END,
                               .body = ls_terminated(reason_or(body, "an operator ended it"))});
}

static bool read_kick(const json_t *body, ls_kick *request, ls_error *error) {
    const json_t *account = json_object_get(body, "account"), *bar = json_object_get(body, "bar");
    uint64_t player = LS_MAX_PLAYERS;
    if (!read_number(body, "player", LS_MAX_PLAYERS - 1, &player, NULL) ||
        (player < LS_MAX_PLAYERS) == (account != NULL))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "give the seat as {\"player\": 0 to %d}, or else an \"account\"",
                       LS_MAX_PLAYERS - 1);
    size_t size = json_string_length(account);
    if (account && (!size || size > LS_MAX_ACCOUNT_BYTES))
        return LS_FAIL(error, LS_ERROR_INVALID, "\"account\" must be text of 1 to %d bytes",
                       LS_MAX_ACCOUNT_BYTES);
    if (bar && !json_is_boolean(bar))
        return LS_FAIL(error, LS_ERROR_INVALID, "\"bar\" must be true or false");
    *request = (ls_kick){.player = (ls_player)player, .bar = json_is_true(bar)};
    ls_copy_fitting(request->account, sizeof request->account,
                    account ? json_string_value(account) : "");
    ls_copy_fitting(request->reason, sizeof request->reason,
                    reason_or(body, "an operator removed this player"));
    return true;
}

static void kick(ls_http_connection *connection, ls_room_task *task, json_t *body) {
    ls_kick request;
    ls_error error;
    if (read_kick(body, &request, &error))
        ask_room(connection, task,
                 (ls_room_message){LS_ROOM_MESSAGE_KICK,
                                   .body = {(const uint8_t *)&request, sizeof request}});
    else
        ls_respond_error(connection, 400, "%s", error.message);
}

static void change_settings(ls_http_connection *connection, ls_room_task *task, json_t *body) {
    const ls_layout *layout = ls_room_task_get_plan(task)->schema->settings;
    if (!layout || !json_object_size(body)) {
        ls_respond_error(connection, 400, layout ? "name a setting" : "the game has no settings");
        return;
    }
    ls_buffer pairs = {0};
    const char *key;
    json_t *value;
    json_object_foreach(body, key, value) {
        char *text = json_is_string(value) ? ls_copy_text(json_string_value(value))
                                           : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        ls_write_bytes(&pairs, key, strlen(key) + 1);
        ls_write_bytes(&pairs, text, strlen(text) + 1);
        free(text);
    }
    ask_room(connection, task,
             (ls_room_message){LS_ROOM_MESSAGE_SET, .body = ls_buffer_bytes(&pairs)});
    ls_buffer_free(&pairs);
}

static const struct {
    const char *name;
    void (*handle)(ls_http_connection *connection, ls_room_task *task, json_t *body);
} room_actions[] = {
    {"pause", pause_room}, {"resume", resume_room},       {"end", end_room},
    {"kick", kick},        {"settings", change_settings},
};

static void post_action(ls_http_connection *connection, ls_room_task *task, const char *action,
                        json_t *body) {
    if (!task) {
        ls_respond_error(connection, 404, "there is no such room");
        return;
    }
    for (size_t i = 0; i < LS_COUNT_OF(room_actions); i++) {
        if (strcmp(action, room_actions[i].name) == 0) {
            room_actions[i].handle(connection, task, body);
            return;
        }
    }
    ls_respond_error(connection, 404, "POST to pause, resume, end, kick or settings");
}

static void send_recording(ls_http_connection *connection, ls_bytes result) {
    ls_exchange *exchange = &connection->exchange;
    json_t *members = json_loadb((const char *)result.data, result.size, 0, NULL);
    const char *path = json_string_value(json_object_get(members, "recording"));
    // Only the file's name is taken from the result, since the folder may have moved.
    const char *folder = connection->http->host.options->record_folder;
    const char *name = path ? strrchr(path, '/') : NULL;
    char *found = folder && name ? ls_path_join(folder, name + 1) : NULL;
    ls_error error = {.message = "the match was not recorded"};
    ls_file *file = found ? ls_file_open(found, &error) : NULL;
    if (file && ls_file_size(file, &exchange->size, &error)) {
        exchange->file = file;
        ls_respond(connection, 200, "application/octet-stream");
    } else {
        ls_file_close(file);
        ls_respond_error(connection, 404, "%s", error.message);
    }
    free(found);
    json_decref(members);
}

// What a path names: an open room, the result of a match that has ended, both or neither.
typedef struct target {
    ls_room_task *task;
    ls_buffer result;
} target;

static target find_target(const ls_room_registry *rooms, const char *key, bool by_match) {
    target found = {by_match ? ls_room_registry_find_match(rooms, key)
                             : ls_room_registry_find(rooms, key),
                    {0}};
    if (by_match && !found.task) {
        ls_results_find_match(rooms->results, key, &found.result);
        return found;
    }
    uint64_t ended = by_match ? 0 : ls_results_find_room(rooms->results, key, &found.result);
    if (found.task && ls_room_task_serial(found.task) > ended) {
        ls_bytes result = ls_room_task_outcome(found.task);
        found.result.size = 0;
        ls_write_bytes(&found.result, result.data, result.size);
    }
    return found;
}

static void get_action(ls_http_connection *connection, target *found, const char *action) {
    bool settings = strcmp(action, "settings") == 0, recording = strcmp(action, "recording") == 0;
    if (!settings && !recording && strcmp(action, "result") != 0) {
        ls_respond_error(connection, 404, "GET a room's settings, result or recording");
    } else if (!found->task && (settings || !found->result.size)) {
        ls_respond_error(connection, 404, "there is no such room");
    } else if (settings) {
        ask_room(connection, found->task, (ls_room_message){.kind = LS_ROOM_MESSAGE_READ_SETTINGS});
    } else if (!found->result.size) {
        ls_respond_error(connection, 409, "the match has not ended");
    } else if (recording) {
        send_recording(connection, ls_buffer_bytes(&found->result));
    } else {
        ls_buffer_swap(&connection->exchange.body, &found->result);
        ls_respond(connection, 200, "application/json");
    }
}

// A GET has no body.
static void route_target(ls_http_connection *connection, const ls_admin_path *path, json_t *body) {
    const ls_room_registry *rooms = connection->http->host.rooms;
    const char *key = (const char *)path->key.data, *action = (const char *)path->action.data;
    const char *unused = (const char *)path->unused.data;
    if (unused && strcmp(unused, "-") != 0 && strcmp(unused, key) != 0 &&
        ls_room_registry_find(rooms, unused)) {
        ls_respond_error(connection, 400, "the path and the query name two different rooms");
        return;
    }
    target found = find_target(rooms, key, path->kind == LS_ADMIN_MATCH);
    if (body)
        post_action(connection, found.task, action, body);
    else
        get_action(connection, &found, action);
    ls_buffer_free(&found.result);
}

static void reload(ls_http_connection *connection, const ls_http_host *host, const json_t *body) {
    ls_error error;
    if (!body)
        ls_respond_error(connection, 405, "use POST");
    else if (!ls_upgrade_start(host->upgrade, connection->exchange.id, &error))
        ls_respond_error(connection, 409, "%s", error.message);
}

static void route_request(ls_http_connection *connection, json_t *body) {
    const ls_http_host *host = &connection->http->host;
    ls_admin_path path = {0};
    if (ls_admin_read_path(connection, &path)) {
        if (path.kind == LS_ADMIN_RELOAD)
            reload(connection, host, body);
        else if (path.kind != LS_ADMIN_ALL_ROOMS)
            route_target(connection, &path, body);
        else if (body)
            create_room(connection, body, NULL);
        else
            list_rooms(connection, host);
    }
    ls_buffer_free(&path.key);
    ls_buffer_free(&path.action);
    ls_buffer_free(&path.unused);
}

static void route_post(ls_http_connection *connection) {
    const ls_exchange *exchange = &connection->exchange;
    ls_log(connection->http->host.options->logger, LS_LOG_INFO, "admin: POST %s",
           exchange->target.size ? (const char *)exchange->target.data : exchange->path);
    if (exchange->may_carry_data) {
        ls_room_data_load(connection, create_room);
        return;
    }
    json_t *body = ls_admin_read_body(connection);
    if (body)
        route_request(connection, body);
    json_decref(body);
}

void ls_route_admin(ls_http_connection *connection) {
    const ls_exchange *exchange = &connection->exchange;
    if (!connection->http->host.options->http.admin_token)
        ls_respond_error(connection, 403, "the admin API is off; --admin-token-file turns it on");
    else if (!exchange->authorised)
        ls_respond_error(connection, 401,
                         "send the admin token as \"Authorization: Bearer TOKEN\"");
    else if (strcmp(exchange->method, "GET") == 0)
        route_request(connection, NULL);
    else if (strcmp(exchange->method, "POST") == 0)
        route_post(connection);
    else
        ls_respond_error(connection, 405, "use GET or POST");
}
