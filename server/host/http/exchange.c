// Reading a request and writing its response.
#include "host/http/web.h"
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#define CHUNK_BYTES (32 << 10)
#define HEAD_BYTES 1024
#define PATIENCE_S 30

void ls_exchange_clear(ls_exchange *exchange) {
    ls_buffer_free(&exchange->request);
    ls_buffer_free(&exchange->body);
    ls_file_close(exchange->file);
    *exchange = (ls_exchange){0};
}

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
    char argument[sizeof exchange->room];
    const char *room = lws_get_urlarg_by_name(wsi, "room=", argument, sizeof argument);
    if (room)
        snprintf(exchange->room, sizeof exchange->room, "%s", room);
}

int ls_exchange_begin(ls_link *link) {
    ls_exchange *exchange = &link->exchange;
    ls_host *host = link->http->host;
    ls_exchange_clear(exchange);
    exchange->id = ++host->next_serial << 16 | (link->id & UINT16_MAX);
    read_request_line(link->wsi, exchange);
    exchange->authorised = is_authorised(link->wsi, host->options.http.admin_token);
    char header[32];
    if (lws_hdr_copy(link->wsi, header, sizeof header, WSI_TOKEN_HTTP_IF_NONE_MATCH) > 1)
        exchange->known_version = strtoull(header + 1, NULL, 16);
    lws_set_timeout(link->wsi, PENDING_TIMEOUT_HTTP_CONTENT, PATIENCE_S);

    uint64_t length = 0;
    if (lws_hdr_copy(link->wsi, header, sizeof header, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0)
        length = strtoull(header, NULL, 10);
    if (length > LS_MAX_REQUEST_BODY_BYTES)
        ls_respond_error(link, 413, "a request may carry %d bytes", LS_MAX_REQUEST_BODY_BYTES);
    else if (lws_hdr_total_length(link->wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0)
        ls_respond_error(link, 411, "send the body with a Content-Length");
    else if (!length || strcmp(exchange->method, "POST") != 0)
        return ls_exchange_route(link);
    return 0;
}

int ls_exchange_read(ls_link *link, ls_bytes part) {
    ls_exchange *exchange = &link->exchange;
    if (!exchange->routed && exchange->request.size + part.size <= LS_MAX_REQUEST_BODY_BYTES)
        ls_write_bytes(&exchange->request, part.data, part.size);
    return 0;
}

int ls_exchange_route(ls_link *link) {
    if (link->exchange.id && !link->exchange.routed) {
        link->exchange.routed = true;
        ls_route(link);
    }
    return 0;
}

void ls_respond(ls_link *link, unsigned status, const char *type) {
    ls_exchange *exchange = &link->exchange;
    exchange->routed = true;
    exchange->status = status;
    exchange->type = type;
    if (!exchange->file)
        exchange->size = exchange->body.size;
    lws_callback_on_writable(link->wsi);
}

void ls_respond_json(ls_link *link, unsigned status, json_t *json) {
    ls_write_json_line(&link->exchange.body, json);
    ls_respond(link, status, "application/json");
}

void ls_respond_error(ls_link *link, unsigned status, const char *format, ...) {
    ls_error error;
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(&error, LS_ERROR_INVALID, format, arguments);
    va_end(arguments);
    ls_respond_json(link, status, json_pack("{so}", "error", ls_text_json(error.message)));
}

// After any other method, a body that we did not read could pass for the next request.
static bool stays_open(const ls_exchange *exchange) {
    return strcmp(exchange->method, "GET") == 0 && exchange->status < 400;
}

static bool write_head(ls_link *link) {
    const ls_exchange *exchange = &link->exchange;
    char version[24];
    snprintf(version, sizeof version, "\"%016" PRIx64 "\"", exchange->version);
    const char *const headers[][2] = {
        {"cache-control:", exchange->version ? "no-cache" : "no-store"},
        {"etag:", exchange->version ? version : NULL},
        {"content-security-policy:", "default-src 'self'; img-src 'self' data: blob:; "
                                     "base-uri 'none'; frame-ancestors 'self'"},
        {"x-content-type-options:", "nosniff"},
        {"referrer-policy:", "no-referrer"}, // A page's address may hold a join token.
        {"www-authenticate:", exchange->status == 401 ? "Bearer" : NULL},
        {"connection:", stays_open(exchange) ? NULL : "close"}};
    uint8_t head[LWS_PRE + HEAD_BYTES];
    uint8_t *start = head + LWS_PRE, *at = start, *end = head + sizeof head;
    int failed = lws_add_http_common_headers(link->wsi, exchange->status, exchange->type,
                                             exchange->size, &at, end);
    for (size_t i = 0; i < LS_COUNT_OF(headers); i++)
        if (headers[i][1])
            failed |= lws_add_http_header_by_name(link->wsi, (const uint8_t *)headers[i][0],
                                                  (const uint8_t *)headers[i][1],
                                                  (int)strlen(headers[i][1]), &at, end);
    return !failed && lws_finalize_write_http_header(link->wsi, start, &at, end) == 0;
}

static bool write_chunk(ls_link *link) {
    ls_exchange *exchange = &link->exchange;
    size_t size = (size_t)ls_min_u64(exchange->size - exchange->sent, CHUNK_BYTES), got = size;
    link->http->frame.size = 0;
    uint8_t *chunk = ls_buffer_extend(&link->http->frame, LWS_PRE + size) + LWS_PRE;
    if (!exchange->file)
        memcpy(chunk, exchange->body.data + exchange->sent, size);
    else if (!ls_file_read_at(exchange->file, exchange->sent, chunk, size, &got, NULL))
        return false;
    exchange->sent += size;
    return got == size &&
           lws_write(link->wsi, chunk, size,
                     exchange->sent == exchange->size ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) >= 0;
}

int ls_exchange_write(ls_link *link) {
    ls_exchange *exchange = &link->exchange;
    if (!exchange->status)
        return 0;
    if (!(exchange->head_sent ? write_chunk(link) : write_head(link)))
        return -1;
    exchange->head_sent = true;
    if (exchange->sent < exchange->size && strcmp(exchange->method, "HEAD") != 0) {
        lws_set_timeout(link->wsi, PENDING_TIMEOUT_HTTP_CONTENT, PATIENCE_S);
        lws_callback_on_writable(link->wsi);
        return 0;
    }
    bool open = stays_open(exchange);
    ls_exchange_clear(exchange);
    return open && lws_http_transaction_completed(link->wsi) == 0 ? 0 : -1;
}
