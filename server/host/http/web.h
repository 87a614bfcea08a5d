// What the files of the HTTP server share.
#ifndef LS_HOST_HTTP_WEB_H
#define LS_HOST_HTTP_WEB_H

#include "host/http.h"
#include "host/internal.h"
#include "os/file.h"
#include <libwebsockets.h>

#define LS_MAX_REQUEST_BODY_BYTES (64 << 10)

// One request and its response.
typedef struct ls_exchange {
    uint64_t id; // What a room's reply names.
    char method[8];
    char path[256];
    char room[80]; // From the query, for a name that a path cannot carry.
    bool authorised;
    uint64_t known_version; // From If-None-Match.
    ls_buffer request;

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
typedef struct ls_link {
    ls_http *http;
    struct lws *wsi;
    uint64_t id; // A serial number above its place in the table.
    uint8_t address[16];
    uint16_t port;
    ls_exchange exchange;

    // Once it is a WebSocket.
    enum { LS_LINK_HTTP, LS_LINK_OPEN, LS_LINK_FAILED, LS_LINK_CLOSING } phase;
    ls_close_reason reason;
    bool said_farewell;
    void *user;
    ls_buffer incoming, outgoing;
    size_t outgoing_sent;
} ls_link;

struct ls_http {
    ls_transport transport; // First, so that the transport leads to this.
    ls_host *host;
    struct lws_context *context;
    struct lws_vhost *vhost;
    int socket;
    uint16_t port;
    uv_poll_t watch;
    uv_timer_t pause;
    ls_link **links; // With NULL for a free place.
    uint32_t link_capacity;
    ls_turnstile accepts;
    ls_transport_status totals;
    ls_buffer frame;
};

// NULL if it has gone.
static inline ls_link *ls_link_find(const ls_http *http, uint64_t id) {
    ls_link *link = http->links[id & UINT16_MAX];
    return link && link->id == id ? link : NULL;
}

// ---- exchange.c and websocket.c. Each returns what libwebsockets' callback should.

int ls_exchange_begin(ls_link *link);
int ls_exchange_read(ls_link *link, ls_bytes part);
int ls_exchange_route(ls_link *link);
int ls_exchange_write(ls_link *link);
void ls_exchange_clear(ls_exchange *exchange);

// Sends the exchange's body or file.
void ls_respond(ls_link *link, unsigned status, const char *type);
// Releases `json`.
void ls_respond_json(ls_link *link, unsigned status, json_t *json);
LS_PRINTF(3, 4) void ls_respond_error(ls_link *link, unsigned status, const char *format, ...);

extern const ls_transport_calls ls_websocket_calls;
int ls_websocket_screen(ls_link *link);
int ls_websocket_open(ls_link *link);
int ls_websocket_read(ls_link *link, ls_bytes part);
int ls_websocket_write(ls_link *link);
void ls_websocket_gone(ls_link *link);

// ---- routes.c, admin.c and metrics.c

void ls_route(ls_link *link);
json_t *ls_room_json(ls_venue *venue);
// `path` follows "/admin/".
void ls_route_admin(ls_link *link, const char *path);
void ls_write_metrics(ls_host *host, ls_buffer *out);

#endif
