// What anyone may ask for: the page, the list of rooms, health and metrics.
#include "base/hash.h"
#include "host/http/web.h"
#include "os/embedded.h"

extern const ls_embedded_file ls_page_files[];

static const char *type_of(const char *name) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".png", "image/png"}};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < LS_COUNT_OF(types); i++)
        if (strcmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static void serve_page_file(ls_link *link, const char *name) {
    ls_exchange *exchange = &link->exchange;
    const ls_embedded_file *file = ls_page_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        ls_respond_error(link, 404, "there is nothing at this path");
        return;
    }
    exchange->version = ls_hash(file->bytes, file->size);
    bool known = exchange->version == exchange->known_version;
    if (!known)
        ls_write_bytes(&exchange->body, file->bytes, file->size);
    ls_respond(link, known ? 304 : 200, type_of(name));
}

json_t *ls_room_json(ls_venue *venue) {
    ls_room_status room = ls_venue_get_status(venue).room;
    return json_pack("{ss ss sI si si si}", "name", venue->plan.name, "state",
                     ls_phase_name(room.phase), "tick", (json_int_t)room.tick, "players",
                     (int)room.seats, "max_players", (int)venue->plan.schema->max_players,
                     "spectators", (int)room.spectators);
}

static void list_rooms(ls_link *link, const ls_host *host) {
    json_t *rooms = json_array();
    // Where tokens are needed, who is playing is not the public's business either.
    bool closed = host->options.join_key.size > 0;
    for (uint32_t i = 0; !closed && i < host->venue_count; i++)
        json_array_append_new(rooms, ls_room_json(host->venues[i]));
    ls_respond_json(link, 200,
                    json_pack("{ss sb sb so}", "game", host->options.schema->game, "replay",
                              host->options.replay_source != NULL, "needs_token", closed, "rooms",
                              rooms));
}

// A failing disk is no reason to be restarted: that would end the matches as well.
static void report_health(ls_link *link, const ls_host *host) {
    ls_census census = ls_lobby_census(host);
    const char *status = census.stalled_rooms        ? "stalled"
                         : census.failing_recordings ? "degraded"
                                                     : "ok";
    ls_respond_json(link, census.stalled_rooms ? 503 : 200,
                    json_pack("{ss si si}", "status", status, "stalled_rooms",
                              (int)census.stalled_rooms, "failing_recordings",
                              (int)census.failing_recordings));
}

static void report_readiness(ls_link *link, const ls_host *host) {
    const ls_host_limits *limits = &host->options.limits;
    bool full = host->venue_count >= limits->rooms || ls_visitor_count(host) >= limits->peers;
    const char *obstacle = host->phase != LS_HOST_SERVING ? "draining" : full ? "full" : NULL;
    ls_respond_json(link, obstacle ? 503 : 200,
                    json_pack("{ss}", "status", obstacle ? obstacle : "ready"));
}

void ls_route(ls_link *link) {
    static const char admin[] = "/admin/";
    ls_host *host = link->http->host;
    const char *path = link->exchange.path, *method = link->exchange.method;
    if (strncmp(path, admin, strlen(admin)) == 0) {
        ls_route_admin(link, path + strlen(admin));
    } else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        ls_respond_error(link, 405, "use GET");
    } else if (strcmp(path, "/api/rooms") == 0) {
        list_rooms(link, host);
    } else if (strcmp(path, "/healthz") == 0) {
        report_health(link, host);
    } else if (strcmp(path, "/readyz") == 0) {
        report_readiness(link, host);
    } else if (strcmp(path, "/metrics") == 0) {
        ls_write_metrics(host, &link->exchange.body);
        ls_respond(link, 200, "text/plain; version=0.0.4; charset=utf-8");
    } else {
        serve_page_file(link, strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/'));
    }
}
