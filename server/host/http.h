// HTTP and WebSocket on the host's loop. The code is in http/, which a build may leave out.
#ifndef LS_HOST_HTTP_H
#define LS_HOST_HTTP_H

#include "host/connections.h"
#include "host/upgrade.h"
#include <uv.h>

typedef struct ls_http ls_http;

// The parts of the host that the HTTP server uses. They must outlive it.
typedef struct ls_http_host {
    const ls_host_options *options;
    uv_loop_t *loop;
    ls_transport *udp;
    ls_connections *connections;
    ls_room_registry *rooms;
    ls_upgrade *upgrade;
    ls_totals *totals;
} ls_http_host;

// If it sets `*opened`, that must be closed and destroyed, even after a failure.
bool ls_http_open(const ls_http_host *host, ls_http **opened, ls_error *error);
uint16_t ls_http_port(const ls_http *http);
// The transport status of its WebSocket peers.
ls_transport_status ls_http_status(ls_http *http);
// A room's answer to a request of the admin API. `text` is as in LS_ROOM_MESSAGE_REPLY.
void ls_http_reply(ls_http *http, uint64_t request, ls_reply_kind kind, const char *text);
// Starts to close its handles. Destroy it once the loop has run out.
void ls_http_close(ls_http *http);
void ls_http_destroy(ls_http *http);

#endif
