// Reads an HTTP request, and routes it once it is complete.
#include "host/http/internal.h"
#include <sodium.h>
#include <stdio.h>

// Comparing hashes hides the token's length as well as its bytes.
static bool is_authorised(struct lws *wsi, const char *token) {
    static const char scheme[] = "Bearer ";
    char header[1024];
    if (!token || lws_hdr_copy(wsi, header, sizeof header, WSI_TOKEN_HTTP_AUTHORIZATION) <= 0 ||
        strncasecmp(header, scheme, strlen(scheme)) != 0)
        return false;
    const char *offered = header + strlen(scheme);
    uint8_t ours[crypto_hash_sha256_BYTES], theirs[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(ours, (const uint8_t *)token, strlen(token));
    crypto_hash_sha256(theirs, (const uint8_t *)offered, strlen(offered));
    return sodium_memcmp(ours, theirs, sizeof ours) == 0;
}

static void read_request_line(struct lws *wsi, ls_exchange *exchange) {
    char *path = NULL;
    int length = 0;
    int method = lws_http_get_uri_and_method(wsi, &path, &length);
    snprintf(exchange->method, sizeof exchange->method, "%s",
             method == LWSHUMETH_GET    ? "GET"
             : method == LWSHUMETH_HEAD ? "HEAD"
             : method == LWSHUMETH_POST ? "POST"
                                        : "OTHER");
    if (path && length < (int)sizeof exchange->path)
        memcpy(exchange->path, path, (size_t)length);
}

// A client that sends `Expect: 100-continue` holds its body back until it has this answer.
static int invite_body(struct lws *wsi) {
    static const char answer[] = "HTTP/1.1 100 Continue\r\n\r\n";
    char expectation[16];
    if (lws_hdr_copy(wsi, expectation, sizeof expectation, WSI_TOKEN_HTTP_EXPECT) <= 0 ||
        strcasecmp(expectation, "100-continue") != 0)
        return 0;
    uint8_t head[LWS_PRE + sizeof answer];
    memcpy(head + LWS_PRE, answer, sizeof answer);
    return lws_write(wsi, head + LWS_PRE, strlen(answer), LWS_WRITE_HTTP_HEADERS) < 0 ? -1 : 0;
}

static size_t body_limit(const ls_exchange *exchange) {
    return exchange->may_carry_data ? LS_MAX_ROOM_BODY_BYTES : LS_MAX_REQUEST_BODY_BYTES;
}

int ls_exchange_begin(ls_http_connection *connection) {
    ls_exchange *exchange = &connection->exchange;
    const ls_http_host *host = &connection->http->host;
    ls_exchange_clear(exchange);
    exchange->id = ++connection->http->next_serial << 16 | (connection->id & UINT16_MAX);
    read_request_line(connection->wsi, exchange);
    ls_request_line_take(connection);
    exchange->authorised = is_authorised(connection->wsi, host->options->http.admin_token);
    exchange->may_carry_data = exchange->authorised && host->rooms->game->data &&
                               strcmp(exchange->path, "/admin/rooms") == 0;
    char header[32];
    if (lws_hdr_copy(connection->wsi, header, sizeof header, WSI_TOKEN_HTTP_IF_NONE_MATCH) > 1)
        exchange->known_version = strtoull(header + 1, NULL, 16);
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT, LS_HTTP_TIMEOUT_S);

    uint64_t length = 0;
    if (lws_hdr_copy(connection->wsi, header, sizeof header, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0)
        length = strtoull(header, NULL, 10);
    if (length > body_limit(exchange))
        ls_respond_error(connection, 413, "a request may carry %zu bytes", body_limit(exchange));
    else if (lws_hdr_total_length(connection->wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0)
        ls_respond_error(connection, 411, "send the body with a Content-Length");
    else if (!length || strcmp(exchange->method, "POST") != 0)
        return ls_exchange_route(connection);
    else
        return invite_body(connection->wsi);
    return 0;
}

int ls_exchange_read(ls_http_connection *connection, ls_bytes part) {
    ls_exchange *exchange = &connection->exchange;
    if (!exchange->routed && exchange->request.size + part.size <= body_limit(exchange))
        ls_write_bytes(&exchange->request, part.data, part.size);
    return 0;
}

// The library's timeout would close the connection without a word.
static void await_answer(ls_http_connection *connection) {
    uint64_t timeout_ms = connection->http->host.options->limits.request_timeout_ms;
    connection->deadline_ns = ls_now_ns() + 2 * timeout_ms * LS_NS_PER_MS;
    lws_set_timeout(connection->wsi, NO_PENDING_TIMEOUT, 0);
}

int ls_exchange_route(ls_http_connection *connection) {
    if (connection->exchange.id && !connection->exchange.routed) {
        connection->exchange.routed = true;
        ls_route(connection);
        if (!connection->exchange.status)
            await_answer(connection);
    }
    return 0;
}
