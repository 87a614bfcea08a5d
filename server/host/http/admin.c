// The admin API. What changes a room goes to it as a letter, and the response awaits its reply.
#include "base/memory.h"
#include "host/http/web.h"
#include "schema/json.h"
#include "schema/values.h"
#include <stdio.h>

void ls_http_reply(ls_http *http, uint64_t request, bool done, const char *why) {
    ls_link *link = http->links[request & UINT16_MAX];
    if (!link || link->exchange.id != request)
        return;
    if (done)
        ls_respond_json(link, 200, json_pack("{sb}", "ok", true));
    else
        ls_respond_error(link, 409, "%s", why);
}

static void ask_room(ls_link *link, ls_venue *venue, ls_letter letter) {
    letter.number = link->exchange.id;
    ls_venue_post(venue, &letter, true);
}

static void list_rooms(ls_link *link, const ls_host *host) {
    json_t *rooms = json_array();
    for (uint32_t i = 0; i < host->venue_count; i++) {
        ls_venue_status status = ls_venue_get_status(host->venues[i]);
        json_t *room = ls_room_json(host->venues[i]);
        json_object_update_new(
            room, json_pack("{so si si sI sb}", "hash", ls_hash_json(status.room.hash), "connected",
                            (int)status.room.players, "entities", (int)status.room.entities,
                            "late_ticks", (json_int_t)status.room.late_ticks, "recording_failing",
                            status.recording_failing));
        json_array_append_new(rooms, room);
    }
    ls_respond_json(link, 200, json_pack("{so}", "rooms", rooms));
}

static bool read_number(const json_t *body, const char *key, uint64_t most, uint64_t *number,
                        ls_error *error) {
    const json_t *value = json_object_get(body, key);
    return !value || ls_json_read_unsigned(value, most, number, error) ||
           LS_FAIL_WITHIN(error, "%s", key);
}

static bool read_plan(const json_t *body, ls_venue_plan *plan, ls_error *error) {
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

static void create_room(ls_link *link, ls_host *host, json_t *body) {
    const char *name = "";
    json_t *unused;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, JSON_STRICT, "{ss s?o s?o s?o s?o}", "name", &name, "players",
                       &unused, "ticks", &unused, "seed", &unused, "settings", &unused) != 0) {
        ls_respond_error(link, 400, "%s", fault.text);
        return;
    }
    ls_venue *venue = ls_lobby_find(host, name);
    ls_venue_plan plan = ls_lobby_plan(host, name);
    plan.standing = true;
    ls_error error;
    if (!*name || strlen(name) >= sizeof plan.name) {
        ls_respond_error(link, 400, "a room's name has 1 to %zu bytes", sizeof plan.name - 1);
    } else if (!read_plan(body, &plan, &error)) {
        ls_respond_error(link, 400, "%s", error.message);
    } else if (venue && !ls_venue_get_status(venue).closed) {
        ls_respond_error(link, 409, "a room of that name exists");
    } else if (host->phase != LS_HOST_SERVING) {
        ls_respond_error(link, 503, "the server is shutting down");
    } else {
        venue = ls_lobby_open(host, &plan, &error);
        if (venue) {
            ls_runner_wake(host->runner, &venue->task);
            ls_respond_json(link, 201, ls_room_json(venue));
        } else {
            ls_respond_error(link, 503, "%s", error.message);
        }
        return;
    }
    free(plan.settings);
}

static void kick(ls_link *link, ls_venue *venue, const json_t *body, const char *reason) {
    uint64_t player = LS_MAX_PLAYERS;
    if (read_number(body, "player", LS_MAX_PLAYERS - 1, &player, NULL) && player < LS_MAX_PLAYERS)
        ask_room(link, venue,
                 (ls_letter){LS_LETTER_KICK, (int32_t)player, .body = ls_terminated(reason)});
    else
        ls_respond_error(link, 400, "give the seat as {\"player\": 0 to %d}", LS_MAX_PLAYERS - 1);
}

// All of them are tried on a copy first, so that one bad value changes none.
static void change_settings(ls_link *link, ls_venue *venue, json_t *body) {
    const ls_layout *layout = venue->plan.schema->settings;
    if (!layout || !json_object_size(body)) {
        ls_respond_error(link, 400, layout ? "name a setting" : "the game has no settings");
        return;
    }
    uint8_t *trial = memcpy(ls_allocate(1, layout->size), layout->defaults, layout->size);
    ls_buffer pairs = {0};
    ls_error error;
    bool valid = true;
    const char *key;
    json_t *value;
    json_object_foreach(body, key, value) {
        char *text = json_is_string(value) ? ls_copy_text(json_string_value(value))
                                           : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        valid = valid && ls_value_assign(layout, key, text, trial, &error);
        ls_write_bytes(&pairs, key, strlen(key) + 1);
        ls_write_bytes(&pairs, text, strlen(text) + 1);
        free(text);
    }
    if (valid)
        ask_room(link, venue, (ls_letter){LS_LETTER_SET, .body = ls_buffer_bytes(&pairs)});
    else
        ls_respond_error(link, 400, "%s", error.message);
    ls_buffer_free(&pairs);
    free(trial);
}

static void act(ls_link *link, ls_venue *venue, const char *action, json_t *body) {
    const char *reason = json_string_value(json_object_get(body, "reason"));
    if (!venue)
        ls_respond_error(link, 404, "there is no such room");
    else if (strcmp(action, "pause") == 0 || strcmp(action, "resume") == 0)
        ask_room(link, venue, (ls_letter){LS_LETTER_PAUSE, .detail = *action == 'p'});
    else if (strcmp(action, "end") == 0)
        ask_room(link, venue,
                 (ls_letter){LS_LETTER_END,
                             .body = ls_terminated(reason ? reason : "an operator ended it")});
    else if (strcmp(action, "kick") == 0)
        kick(link, venue, body, reason ? reason : "an operator removed this player");
    else if (strcmp(action, "settings") == 0)
        change_settings(link, venue, body);
    else
        ls_respond_error(link, 404, "POST to pause, resume, end, kick or settings");
}

static void send_recording(ls_link *link, const char *path) {
    ls_exchange *exchange = &link->exchange;
    ls_error error = {.message = "the match was not recorded"};
    ls_file *file = path ? ls_file_open(path, &error) : NULL;
    if (file && ls_file_size(file, &exchange->size, &error)) {
        exchange->file = file;
        ls_respond(link, 200, "application/octet-stream");
    } else {
        ls_file_close(file);
        ls_respond_error(link, 404, "%s", error.message);
    }
}

static void fetch(ls_link *link, const ls_host *host, const char *name, const char *action) {
    ls_venue *venue = ls_lobby_find(host, name);
    const ls_ended_room *remembered = ls_lobby_outcome(host, name);
    ls_ended_room outcome = remembered ? *remembered : (ls_ended_room){0};
    if (venue && venue->serial > outcome.serial) {
        // Neither changes once the match has an outcome.
        pthread_mutex_lock(&venue->lock);
        outcome = (ls_ended_room){.recording_path = venue->recording_path, .json = venue->outcome};
        pthread_mutex_unlock(&venue->lock);
    }
    if (strcmp(action, "result") != 0 && strcmp(action, "recording") != 0) {
        ls_respond_error(link, 404, "GET a room's result or recording");
    } else if (!outcome.json.size) {
        ls_respond_error(link, venue ? 409 : 404,
                         venue ? "the match has not ended" : "there is no such room");
    } else if (strcmp(action, "recording") == 0) {
        send_recording(link, outcome.recording_path);
    } else {
        ls_write_bytes(&link->exchange.body, outcome.json.data, outcome.json.size);
        ls_respond(link, 200, "application/json");
    }
}

// `path` follows "/admin/rooms". A GET has no body.
static void route_rooms(ls_link *link, const char *path, json_t *body) {
    ls_host *host = link->http->host;
    const char *action = strrchr(path, '/');
    if (!*path && body) {
        create_room(link, host, body);
    } else if (!*path) {
        list_rooms(link, host);
    } else if (*path != '/' || action == path) {
        ls_respond_error(link, 404, "the path is /admin/rooms/NAME/ACTION");
    } else {
        char name[sizeof link->exchange.path];
        snprintf(name, sizeof name, "%.*s", (int)(action - path - 1), path + 1);
        const char *room = *link->exchange.room ? link->exchange.room : name;
        if (body)
            act(link, ls_lobby_find(host, room), action + 1, body);
        else
            fetch(link, host, room, action + 1);
    }
}

static void route_post(ls_link *link, const char *path) {
    const ls_buffer *request = &link->exchange.request;
    json_error_t fault;
    json_t *body = request->size ? json_loadb((const char *)request->data, request->size,
                                              JSON_REJECT_DUPLICATES, &fault)
                                 : json_object();
    ls_log(link->http->host->options.logger, LS_LOG_INFO, "admin: POST %s", link->exchange.path);
    if (json_is_object(body))
        route_rooms(link, path, body);
    else
        ls_respond_error(link, 400, "the body is not a JSON object: %s",
                         body ? "it is an array" : fault.text);
    json_decref(body);
}

void ls_route_admin(ls_link *link, const char *path) {
    static const char rooms[] = "rooms";
    const ls_exchange *exchange = &link->exchange;
    if (!link->http->host->options.http.admin_token)
        ls_respond_error(link, 403, "the admin API is off; --admin-token-file turns it on");
    else if (!exchange->authorised)
        ls_respond_error(link, 401, "send the admin token as \"Authorization: Bearer TOKEN\"");
    else if (strncmp(path, rooms, strlen(rooms)) != 0)
        ls_respond_error(link, 404, "the admin API is under /admin/rooms");
    else if (strcmp(exchange->method, "GET") == 0)
        route_rooms(link, path + strlen(rooms), NULL);
    else if (strcmp(exchange->method, "POST") == 0)
        route_post(link, path + strlen(rooms));
    else
        ls_respond_error(link, 405, "use GET or POST");
}
