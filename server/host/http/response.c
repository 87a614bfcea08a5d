// Writes the response to an HTTP request.
#include "host/http/internal.h"
#include <inttypes.h>
#include <stdio.h>

#define CHUNK_BYTES (32 << 10)
#define HEAD_BYTES 1024

void ls_exchange_clear(ls_exchange *exchange) {
    ls_buffer_free(&exchange->target);
    ls_buffer_free(&exchange->request);
    ls_buffer_free(&exchange->body);
    ls_file_close(exchange->file);
    *exchange = (ls_exchange){0};
}

void ls_respond(ls_http_connection *connection, unsigned status, const char *type) {
    ls_exchange *exchange = &connection->exchange;
    exchange->routed = true;
    exchange->status = status;
    exchange->type = type;
    if (!exchange->file)
        exchange->size = exchange->body.size;
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT, LS_HTTP_TIMEOUT_S);
    lws_callback_on_writable(connection->wsi);
}

void ls_respond_json(ls_http_connection *connection, unsigned status, json_t *json) {
    ls_write_json_line(&connection->exchange.body, json);
    ls_respond(connection, status, "application/json");
}

void ls_respond_error(ls_http_connection *connection, unsigned status, const char *format, ...) {
    ls_error error;
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(&error, LS_ERROR_INVALID, format, arguments);
    va_end(arguments);
    ls_respond_json(connection, status, json_pack("{so}", "error", ls_text_json(error.message)));
}

// After any other method, a body that we did not read could pass for the next request.
static bool stays_open(const ls_exchange *exchange) {
    return strcmp(exchange->method, "GET") == 0 && exchange->status < 400;
}

static bool write_head(ls_http_connection *connection) {
    const ls_exchange *exchange = &connection->exchange;
    char version[24];
    snprintf(version, sizeof version, "\"%016" PRIx64 "\"", exchange->version);
    const char *const headers[][2] = {
        {"cache-control:", exchange->version ? "no-cache" : "no-store"},
        {"etag:", exchange->version ? version : NULL},
        {"content-security-policy:", "default-src 'self'; img-src 'self' data: blob:; "
                                     "script-src 'self' 'wasm-unsafe-eval'; "
                                     "base-uri 'none'; frame-ancestors 'self'"},
        {"x-content-type-options:", "nosniff"},
        {"referrer-policy:", "no-referrer"}, // A page's address may hold a join token.
        {"www-authenticate:", exchange->status == 401 ? "Bearer" : NULL},
        {"connection:", stays_open(exchange) ? NULL : "close"}};
    uint8_t head[LWS_PRE + HEAD_BYTES];
    uint8_t *start = head + LWS_PRE, *at = start, *end = head + sizeof head;
    int failed = lws_add_http_common_headers(connection->wsi, exchange->status, exchange->type,
                                             exchange->size, &at, end);
    for (size_t i = 0; i < LS_COUNT_OF(headers); i++)
        if (headers[i][1])
            failed |= lws_add_http_header_by_name(connection->wsi, (const uint8_t *)headers[i][0],
                                                  (const uint8_t *)headers[i][1],
                                                  (int)strlen(headers[i][1]), &at, end);
    return !failed && lws_finalize_write_http_header(connection->wsi, start, &at, end) == 0;
}

static bool write_chunk(ls_http_connection *connection) {
    ls_exchange *exchange = &connection->exchange;
    size_t size = (size_t)ls_min_u64(exchange->size - exchange->sent, CHUNK_BYTES), got = size;
    connection->http->frame.size = 0;
    uint8_t *chunk = ls_buffer_extend(&connection->http->frame, LWS_PRE + size) + LWS_PRE;
    if (!exchange->file)
        memcpy(chunk, exchange->body.data + exchange->sent, size);
    else if (!ls_file_read_at(exchange->file, exchange->sent, chunk, size, &got, NULL))
        return false;
    exchange->sent += size;
    return got == size &&
           lws_write(connection->wsi, chunk, size,
                     exchange->sent == exchange->size ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) >= 0;
}

int ls_exchange_write(ls_http_connection *connection) {
    ls_exchange *exchange = &connection->exchange;
    if (!exchange->status)
        return 0;
    if (!(exchange->head_sent ? write_chunk(connection) : write_head(connection)))
        return -1;
    exchange->head_sent = true;
    if (exchange->sent < exchange->size && strcmp(exchange->method, "HEAD") != 0) {
        lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT, LS_HTTP_TIMEOUT_S);
        lws_callback_on_writable(connection->wsi);
        return 0;
    }
    bool open = stays_open(exchange);
    ls_exchange_clear(exchange);
    ls_http_connection_renew(connection);
    return open && lws_http_transaction_completed(connection->wsi) == 0 ? 0 : -1;
}
