// What the files of the HTTP server share.
#ifndef LS_HOST_HTTP_INTERNAL_H
#define LS_HOST_HTTP_INTERNAL_H

#include "host/http.h"
#include "os/clock.h"
#include "os/file.h"
#include <libwebsockets.h>

#define LS_MAX_REQUEST_BODY_BYTES (64 << 10)
// For an operator who opens a room of a game with data. JSON's escapes make a file's text longer.
#define LS_MAX_ROOM_BODY_BYTES (2 * LS_MAX_DATA_BYTES)
#define LS_HTTP_TIMEOUT_S 30

// One request and its response.
typedef struct ls_exchange {
    uint64_t id; // A room's reply carries this. It is 0 once no reply is wanted.
    char method[8];
    char path[256];   // Decoded, with its slashes and dots resolved.
    ls_buffer target; // The path and the query as they were sent, or empty if that is not known.
    bool authorised;
    uint64_t known_version; // From If-None-Match.
    ls_buffer request;
    bool may_carry_data; // It opens a room of a game that has data types.

    bool routed;
    unsigned status; // 0 until there is a response.
    const char *type;
    uint64_t version; // For the ETag, or 0.
    ls_buffer body;
    ls_file *file; // In place of the body.
    uint64_t size, sent;
    bool head_sent;
} ls_exchange;

// One TCP connection.
typedef struct ls_http_connection {
    ls_http *http;
    struct lws *wsi;
    uint64_t id; // serial << 16 | its index in the table.
    uint8_t address[16];
    uint16_t port;
    ls_exchange exchange;
    uv_poll_t *poll;        // The library's.
    ls_buffer request_line; // The start of the next request.
    lws_dll2_t place;       // In `transient`.
    uint64_t deadline_ns;   // For the whole of the next request, and then for its answer.

    // Once it is a WebSocket.
    enum { LS_WEBSOCKET_NONE, LS_WEBSOCKET_OPEN, LS_WEBSOCKET_FAILED, LS_WEBSOCKET_CLOSING } phase;
    ls_close_reason reason;
    bool sent_close_frame;
    void *user;
    ls_buffer incoming, outgoing;
    size_t outgoing_sent;
} ls_http_connection;

struct ls_http {
    ls_transport transport; // First, so that a pointer to it can be cast to this struct.
    ls_http_host host;
    uint64_t next_serial;
    struct lws_context *context;
    struct lws_vhost *vhost;
    int socket;
    uint16_t port;
    uv_poll_t watch;
    uv_timer_t pause;
    uv_prepare_t before_poll;
    uv_poll_cb library_callback;
    lws_dll2_owner_t transient; // Every connection but the open WebSockets, least recent first.
    ls_http_connection **connections; // With NULL for a free place.
    uint32_t connection_capacity;
    ls_accept_limiter accepts;
    ls_transport_status totals;
    ls_buffer frame;
    bool closed;
};

// NULL if it has gone.
static inline ls_http_connection *ls_http_connection_find(const ls_http *http, uint64_t id) {
    ls_http_connection *connection = http->connections[id & UINT16_MAX];
    return connection && connection->id == id ? connection : NULL;
}

// Puts it last among the connections that may be closed to make space, and starts the time for its
// next request.
static inline void ls_http_connection_renew(ls_http_connection *connection) {
    ls_http *http = connection->http;
    connection->deadline_ns =
        ls_now_ns() + http->host.options->limits.request_timeout_ms * LS_NS_PER_MS;
    lws_dll2_remove(&connection->place);
    lws_dll2_add_tail(&connection->place, &http->transient);
}

// ---- request_line.c

// Call it before each poll of the loop, since the library puts its own callback back.
void ls_request_line_watch(ls_http_connection *connection);
// Fills in the target of an exchange whose method is known.
void ls_request_line_take(ls_http_connection *connection);

// ---- request.c, response.c and websocket.c. An int result is what libwebsockets' callback
// returns.

int ls_exchange_begin(ls_http_connection *connection);
int ls_exchange_read(ls_http_connection *connection, ls_bytes part);
int ls_exchange_route(ls_http_connection *connection);
int ls_exchange_write(ls_http_connection *connection);
void ls_exchange_clear(ls_exchange *exchange);

// Sends the exchange's body or file.
void ls_respond(ls_http_connection *connection, unsigned status, const char *type);
// Releases `json`.
void ls_respond_json(ls_http_connection *connection, unsigned status, json_t *json);
LS_PRINTF(3, 4)
void ls_respond_error(ls_http_connection *connection, unsigned status, const char *format, ...);

extern const ls_transport_calls ls_websocket_calls;
int ls_websocket_filter(ls_http_connection *connection);
int ls_websocket_open(ls_http_connection *connection);
int ls_websocket_read(ls_http_connection *connection, ls_bytes part);
int ls_websocket_write(ls_http_connection *connection);
void ls_websocket_closed(ls_http_connection *connection);

// ---- admin_request.c

// What a request to the admin API names. Start from all zeros.
typedef struct ls_admin_path {
    enum { LS_ADMIN_ALL_ROOMS, LS_ADMIN_RELOAD, LS_ADMIN_ROOM, LS_ADMIN_MATCH } kind;
    ls_buffer key;    // The room's name or the match's id.
    ls_buffer action; // The last segment.
    ls_buffer unused; // The name in the path, where `?room=` took its place.
} ls_admin_path;

// On failure each has sent the response. The caller frees the path's buffers in either case.
bool ls_admin_read_path(ls_http_connection *connection, ls_admin_path *path);
json_t *ls_admin_read_body(ls_http_connection *connection);

// The same on any thread, with no response.
json_t *ls_admin_parse_body(ls_bytes text, ls_error *error);

// ---- room_data.c

typedef void ls_room_opener(ls_http_connection *connection, json_t *body, const ls_data *data);
// Parses the request's body and loads its `data` on another thread, so that no room's traffic
// waits. It then calls `open_room`, or else responds with the fault, unless the connection has
// gone.
void ls_room_data_load(ls_http_connection *connection, ls_room_opener *open_room);

// ---- routes.c, admin.c and metrics.c

// What follows the prefix, or NULL if the text does not start with it.
static inline const char *ls_after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

void ls_route(ls_http_connection *connection);
json_t *ls_room_json(ls_room_task *task);
void ls_route_admin(ls_http_connection *connection);
void ls_write_metrics(ls_http *http, ls_buffer *out);

#endif
