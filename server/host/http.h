// HTTP and WebSocket on the host's loop. The code is in http/, which a build may leave out.
#ifndef LS_HOST_HTTP_H
#define LS_HOST_HTTP_H

#include "host/host.h"
#include "transport/transport.h"

typedef struct ls_http ls_http;

// Sets the host's `http`, which must be closed even after a failure.
bool ls_http_open(ls_host *host, ls_error *error);
uint16_t ls_http_port(const ls_http *http);
// That of its WebSocket peers.
ls_transport_status ls_http_status(ls_http *http);
// A room's answer to a request of the admin API.
void ls_http_reply(ls_http *http, uint64_t request, bool done, const char *why);
// Starts to close its handles. Destroy it once the loop has run out.
void ls_http_close(ls_http *http);
void ls_http_destroy(ls_http *http);

#endif
