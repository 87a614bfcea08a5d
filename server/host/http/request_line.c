// Keeps each request's first line as the client sent it. libwebsockets decodes a path and then
// resolves its slashes and dots, so `/admin/rooms/final%2F/end` would name the room `final`, and it
// has no call that gives the original. We therefore stand in front of its libuv callback for the
// socket, and peek at the bytes that it is about to read.
#include "host/http/internal.h"

#define MAX_LINE_BYTES 2048

static void match_poll(uv_handle_t *handle, void *self) {
    ls_http_connection *connection = self;
    if (handle->type == UV_POLL && handle->data == connection->wsi && !uv_is_closing(handle))
        connection->poll = (uv_poll_t *)handle;
}

static bool wants_more(const ls_buffer *line) {
    return !line->size || (line->size < MAX_LINE_BYTES && !memchr(line->data, '\n', line->size));
}

// Both return whether the library may read. Over TLS it reads one record, which is what we saw.
static bool peek_tls(SSL *tls, ls_buffer *line) {
    uint8_t bytes[MAX_LINE_BYTES];
    if (!SSL_is_init_finished(tls))
        return true;
    int size = SSL_peek(tls, bytes, sizeof bytes);
    if (size > 0)
        ls_write_bytes(line, bytes, (size_t)size);
    return size > 0 || SSL_get_error(tls, size) != SSL_ERROR_WANT_READ;
}

// Over TCP it might read more than we saw, so a part of a line is left in the socket, which is told
// to stay quiet until there is more.
static bool peek_tcp(int socket, ls_buffer *line) {
    uint8_t bytes[MAX_LINE_BYTES];
    size_t before = line->size;
    ssize_t size = recv(socket, bytes, sizeof bytes, MSG_PEEK);
    if (size > 0) {
        line->size = 0;
        ls_write_bytes(line, bytes, (size_t)size);
    }
    bool waits = line->size > before && wants_more(line);
    if (waits || before)
        setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){waits ? (int)size + 1 : 1}, sizeof(int));
    return !waits;
}

static void on_socket_event(uv_poll_t *poll, int status, int events) {
    struct lws *wsi = poll->data;
    const ls_http *http = lws_context_user(lws_get_context(wsi));
    ls_http_connection *connection = lws_get_opaque_user_data(wsi);
    if (status == 0 && connection && !connection->phase && !connection->exchange.id) {
        ls_buffer *line = &connection->request_line;
        SSL *tls = lws_get_ssl(wsi);
        if (events & UV_WRITABLE) {
            // The library turns to a pipelined request that it holds, whose line is not the next.
            events = UV_WRITABLE;
            line->size = 0;
        } else if (wants_more(line) &&
                   !(tls ? peek_tls(tls, line) : peek_tcp(lws_get_socket_fd(wsi), line))) {
            return;
        }
    }
    http->library_callback(poll, status, events);
}

void ls_request_line_watch(ls_http_connection *connection) {
    if (!connection->poll)
        uv_walk(connection->http->host.loop, match_poll, connection);
    uv_poll_t *poll = connection->poll;
    if (poll && poll->poll_cb && poll->poll_cb != on_socket_event) {
        connection->http->library_callback = poll->poll_cb;
        poll->poll_cb = on_socket_event;
    }
}

void ls_request_line_take(ls_http_connection *connection) {
    ls_exchange *exchange = &connection->exchange;
    ls_buffer *line = &connection->request_line;
    ls_write_text(line, "");
    const char *text = (const char *)line->data;
    size_t method = strlen(exchange->method);
    if (strncmp(text, exchange->method, method) == 0 && text[method] == ' ') {
        const char *target = text + method + 1;
        size_t size = strcspn(target, " \r\n");
        if (strncmp(target + size, " HTTP/", strlen(" HTTP/")) == 0)
            ls_write_format(&exchange->target, "%.*s", (int)size, target);
    }
    ls_buffer_free(line);
}
