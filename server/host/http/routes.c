// The public routes: the page, the list of rooms, health and metrics. Add one in ls_route.
#include "base/hash.h"
#include "host/game_wasm.h"
#include "host/http/internal.h"
#include "os/embedded.h"
#include <sys/stat.h>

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

static void serve_page_file(ls_http_connection *connection, const char *name) {
    ls_exchange *exchange = &connection->exchange;
    const ls_embedded_file *file = ls_page_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        ls_respond_error(connection, 404, "there is nothing at this path");
        return;
    }
    exchange->version = ls_hash(file->bytes, file->size);
    bool known = exchange->version == exchange->known_version;
    if (!known)
        ls_write_bytes(&exchange->body, file->bytes, file->size);
    ls_respond(connection, known ? 304 : 200, type_of(name));
}

static void serve_wasm(ls_http_connection *connection, const ls_http_host *host) {
    ls_exchange *exchange = &connection->exchange;
    ls_game_wasm wasm = ls_game_wasm_find(host->options, host->rooms->game);
    ls_file *file = wasm.why_not ? NULL : ls_file_open(wasm.path, NULL);
    struct stat status;
    if (!file || stat(wasm.path, &status) != 0 || !ls_file_size(file, &exchange->size, NULL)) {
        ls_file_close(file);
        ls_respond_error(connection, 404, "%s",
                         wasm.why_not ? wasm.why_not : "the game's .wasm file cannot be read");
        return;
    }
    const int64_t marks[] = {(int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec};
    exchange->version = ls_hash(marks, sizeof marks);
    bool known = exchange->version == exchange->known_version;
    if (known)
        ls_file_close(file);
    else
        exchange->file = file;
    ls_respond(connection, known ? 304 : 200, "application/wasm");
}

static void list_rooms(ls_http_connection *connection, const ls_http_host *host) {
    json_t *rooms = json_array();
    // Where tokens are needed, who is playing is not the public's business either.
    bool closed = host->options->join_key.size > 0;
    for (uint32_t i = 0; !closed && i < host->rooms->count; i++)
        json_array_append_new(rooms, ls_room_json(host->rooms->tasks[i]));
    ls_respond_json(
        connection, 200,
        json_pack("{ss sb sb ss? so}", "game", host->rooms->game->schema->game, "replay",
                  host->options->replay_source != NULL, "needs_token", closed, "why_no_wasm",
                  ls_game_wasm_find(host->options, host->rooms->game).why_not, "rooms", rooms));
}

// Neither a bad room nor a failing disk is a reason to be restarted, which would stop every match.
static void report_health(ls_http_connection *connection, const ls_http_host *host) {
    ls_room_summary summary = ls_room_registry_summary(host->rooms);
    const char *status = summary.stalled_rooms || summary.failing_recordings ? "degraded" : "ok";
    ls_respond_json(connection, 200,
                    json_pack("{ss si si}", "status", status, "stalled_rooms",
                              (int)summary.stalled_rooms, "failing_recordings",
                              (int)summary.failing_recordings));
}

static void report_readiness(ls_http_connection *connection, const ls_http_host *host) {
    const ls_host_limits *limits = &host->options->limits;
    bool full = host->rooms->count >= limits->rooms ||
                ls_connections_count(host->connections) >= limits->peers;
    const char *obstacle = host->rooms->accepting != LS_ACCEPT_ALL                ? "draining"
                           : ls_room_registry_summary(host->rooms).resuming_rooms ? "resuming"
                           : full                                                 ? "full"
                                                                                  : NULL;
    ls_respond_json(connection, obstacle ? 503 : 200,
                    json_pack("{ss}", "status", obstacle ? obstacle : "ready"));
}

void ls_route(ls_http_connection *connection) {
    const ls_http_host *host = &connection->http->host;
    const char *path = connection->exchange.path, *method = connection->exchange.method;
    const char *target = (const char *)connection->exchange.target.data;
    if (ls_after_prefix(path, "/admin/") || (target && ls_after_prefix(target, "/admin/"))) {
        ls_route_admin(connection);
    } else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        ls_respond_error(connection, 405, "use GET");
    } else if (strcmp(path, "/api/rooms") == 0) {
        list_rooms(connection, host);
    } else if (strcmp(path, "/game.wasm") == 0) {
        serve_wasm(connection, host);
    } else if (strcmp(path, "/healthz") == 0) {
        report_health(connection, host);
    } else if (strcmp(path, "/readyz") == 0) {
        report_readiness(connection, host);
    } else if (strcmp(path, "/metrics") == 0) {
        ls_write_metrics(connection->http, &connection->exchange.body);
        ls_respond(connection, 200, "text/plain; version=0.0.4; charset=utf-8");
    } else {
        serve_page_file(connection, strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/'));
    }
}
