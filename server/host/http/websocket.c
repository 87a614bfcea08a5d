// WebSocket as a transport. Each binary message is a channel's number and then its plaintext.
// Events go straight to the host as they happen, so there is never one to fetch.
#include "host/http/internal.h"
#include "os/socket.h"
#include <stdio.h>

#define DATAGRAM_BYTES 16000
// TCP never drops, so state would only grow stale in a queue. Past this we drop it ourselves.
#define MAX_BYTES_BEFORE_DATAGRAM (256 << 10)
#define FRAMES_PER_CALL 64
#define CLOSING_S 5

static size_t queued_bytes(const ls_http_connection *connection) {
    return connection->outgoing.size - connection->outgoing_sent;
}

static void report(ls_http_connection *connection, ls_transport_event event) {
    event.peer = connection->id;
    event.user = connection->user;
    ls_connections_handle(connection->http->host.connections, &connection->http->transport, &event);
}

static void start_closing(ls_http_connection *connection) {
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_CLOSE_SEND, CLOSING_S);
    lws_callback_on_writable(connection->wsi);
}

// A page that reaches a loopback server by any other name has had its DNS pointed here.
static bool is_own_origin(const ls_http_host *host, const char *origin, const char *authority) {
    const char *after_scheme = strstr(origin, "://");
    if (!after_scheme || strcasecmp(after_scheme + 3, authority) != 0)
        return false;
    char name[256];
    size_t length = *authority == '[' ? strcspn(authority, "]") + 1 : strcspn(authority, ":");
    snprintf(name, sizeof name, "%.*s", (int)length, authority);
    return !ls_is_loopback_name(host->options->bind) || ls_is_loopback_name(name);
}

static bool is_allowed_origin(const ls_http_connection *connection) {
    const ls_http_host *host = &connection->http->host;
    char origin[256] = "", authority[256] = "";
    // Only browsers send one, and only they act for a user who did not ask.
    if (lws_hdr_total_length(connection->wsi, WSI_TOKEN_ORIGIN) == 0)
        return true;
    lws_hdr_copy(connection->wsi, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    lws_hdr_copy(connection->wsi, authority, sizeof authority, WSI_TOKEN_HOST);
    for (uint32_t i = 0; i < host->options->http.origin_count; i++) {
        const char *allowed = host->options->http.origins[i];
        if (strcmp(allowed, "*") == 0 || strcasecmp(allowed, origin) == 0)
            return true;
    }
    if (is_own_origin(host, origin, authority))
        return true;
    char reason[384];
    snprintf(reason, sizeof reason, "a page from %s may not connect without --allow-origin",
             origin);
    ls_connections_log_refusal(connection->http->host.connections, connection->address,
                               LS_BYE_FORBIDDEN, reason);
    return false;
}

// Its other connections are kept for pages and probes, which may come through the same proxy.
static bool address_is_full(const ls_http_connection *connection) {
    const ls_http *http = connection->http;
    const ls_host_limits *limits = &http->host.options->limits;
    if (limits->peers_per_address >= limits->peers)
        return false;
    uint64_t key = ls_address_key(connection->address);
    uint32_t open = 0;
    for (uint32_t i = 0; i < http->connection_capacity; i++) {
        const ls_http_connection *other = http->connections[i];
        open += other && other->phase == LS_WEBSOCKET_OPEN && ls_address_key(other->address) == key;
    }
    if (open < limits->peers_per_address)
        return false;
    ls_connections_log_refusal(http->host.connections, connection->address, LS_BYE_LIMIT,
                               "this address has reached its limit of connections");
    return true;
}

int ls_websocket_filter(ls_http_connection *connection) {
    char path[8] = "";
    lws_hdr_copy(connection->wsi, path, sizeof path, WSI_TOKEN_GET_URI);
    const char *status = strcmp(path, "/ws") != 0         ? "404 Not Found"
                         : !is_allowed_origin(connection) ? "403 Forbidden"
                         : address_is_full(connection)    ? "503 Service Unavailable"
                                                          : NULL;
    if (!status)
        return 0;
    // The library's own refusal would say HTTP/1.0 here, which some clients cannot read.
    uint8_t head[LWS_PRE + 96];
    int size = snprintf((char *)head + LWS_PRE, sizeof head - LWS_PRE,
                        "HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
    lws_write(connection->wsi, head + LWS_PRE, (size_t)size, LWS_WRITE_HTTP_HEADERS);
    return -1;
}

int ls_websocket_open(ls_http_connection *connection) {
    connection->phase = LS_WEBSOCKET_OPEN;
    lws_dll2_remove(&connection->place);
    ls_buffer_free(&connection->request_line);
    connection->http->totals.peers++;
    report(connection, (ls_transport_event){.kind = LS_PEER_CONNECTED});
    return 0;
}

static int refuse_frame(ls_http_connection *connection, enum lws_close_status status,
                        const char *why) {
    ls_connections_log_refusal(connection->http->host.connections, connection->address,
                               LS_BYE_MALFORMED, why);
    lws_close_reason(connection->wsi, status, (uint8_t *)why, strlen(why));
    return -1;
}

int ls_websocket_read(ls_http_connection *connection, ls_bytes part) {
    ls_buffer *message = &connection->incoming;
    if (connection->phase != LS_WEBSOCKET_OPEN)
        return 0;
    if (message->size + part.size > 1 + LS_MAX_CLIENT_MESSAGE_BYTES)
        return refuse_frame(connection, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                            "the message is too long");
    ls_write_bytes(message, part.data, part.size);
    connection->http->totals.bytes_received += part.size;
    if (!lws_is_final_fragment(connection->wsi) || lws_remaining_packet_payload(connection->wsi))
        return 0;
    if (!lws_frame_is_binary(connection->wsi) || !message->size ||
        message->data[0] >= LS_CHANNEL_COUNT)
        return refuse_frame(connection, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE,
                            "a message must be binary, and start with a channel's number");
    connection->http->totals.datagrams_received++;
    report(connection, (ls_transport_event){.kind = LS_PEER_MESSAGE,
                                            .channel = (ls_channel)message->data[0],
                                            .message = {message->data + 1, message->size - 1}});
    message->size = 0;
    return 0;
}

// The queue holds, for each message, its size, the space that the library wants for a header, and
// the message.
static bool write_frame(ls_http_connection *connection) {
    uint8_t *entry = connection->outgoing.data + connection->outgoing_sent;
    size_t size = (size_t)ls_load_le(entry, 4);
    connection->outgoing_sent += 4 + LWS_PRE + size;
    connection->http->totals.bytes_sent += size;
    connection->http->totals.datagrams_sent++;
    return lws_write(connection->wsi, entry + 4 + LWS_PRE, size, LWS_WRITE_BINARY) >= 0;
}

// As raw bytes: on libuv, Debian's build of the library drops the socket before it has sent a close
// frame that was asked for while writing. The peer's own close frame then ends the connection.
static bool write_close_frame(ls_http_connection *connection) {
    uint8_t frame[LWS_PRE + 4] = {
        [LWS_PRE] = 0x88, 2, LWS_CLOSE_STATUS_NORMAL >> 8, LWS_CLOSE_STATUS_NORMAL & 0xff};
    return lws_write(connection->wsi, frame + LWS_PRE, 4, LWS_WRITE_HTTP) >= 0;
}

int ls_websocket_write(ls_http_connection *connection) {
    if (connection->phase == LS_WEBSOCKET_FAILED)
        return -1;
    for (int i = 0; queued_bytes(connection) && i < FRAMES_PER_CALL; i++) {
        if (i && lws_send_pipe_choked(connection->wsi))
            break;
        if (!write_frame(connection))
            return -1;
    }
    size_t left = queued_bytes(connection);
    if (connection->outgoing_sent > left) {
        memmove(connection->outgoing.data, connection->outgoing.data + connection->outgoing_sent,
                left);
        connection->outgoing.size = left;
        connection->outgoing_sent = 0;
    }
    if (left) {
        lws_callback_on_writable(connection->wsi);
    } else if (connection->phase == LS_WEBSOCKET_CLOSING && !connection->sent_close_frame) {
        connection->sent_close_frame = true;
        return write_close_frame(connection) ? 0 : -1;
    }
    return 0;
}

void ls_websocket_closed(ls_http_connection *connection) {
    if (connection->phase == LS_WEBSOCKET_CLOSING) {
        connection->http->totals.closing--;
    } else if (connection->phase != LS_WEBSOCKET_NONE) {
        connection->http->totals.peers--;
        report(connection,
               (ls_transport_event){.kind = LS_PEER_CLOSED, .reason = connection->reason});
    }
}

static ls_http_connection *connection_of(ls_transport *transport, ls_peer peer) {
    ls_http_connection *connection = ls_http_connection_find((ls_http *)transport, peer);
    return connection && connection->phase != LS_WEBSOCKET_CLOSING ? connection : NULL;
}

static bool websocket_send(ls_transport *transport, ls_peer peer, ls_channel channel,
                           ls_bytes message) {
    ls_http_connection *connection = connection_of(transport, peer);
    if (!connection || connection->phase != LS_WEBSOCKET_OPEN)
        return false;
    if (!ls_channel_is_reliable(channel) && queued_bytes(connection) > MAX_BYTES_BEFORE_DATAGRAM)
        return false;
    if (queued_bytes(connection) + message.size >
        connection->http->host.options->limits.queued_bytes) {
        connection->phase = LS_WEBSOCKET_FAILED;
        connection->reason = LS_CLOSE_BACKLOG;
        start_closing(connection);
        return false;
    }
    ls_write_u32(&connection->outgoing, (uint32_t)message.size + 1);
    ls_buffer_extend(&connection->outgoing, LWS_PRE);
    ls_write_u8(&connection->outgoing, (uint8_t)channel);
    ls_write_bytes(&connection->outgoing, message.data, message.size);
    lws_callback_on_writable(connection->wsi);
    return true;
}

static void websocket_attach(ls_transport *transport, ls_peer peer, void *user) {
    ls_http_connection *connection = connection_of(transport, peer);
    if (connection)
        connection->user = user;
}

static void websocket_close(ls_transport *transport, ls_peer peer) {
    ls_http_connection *connection = connection_of(transport, peer);
    if (!connection)
        return;
    connection->phase = LS_WEBSOCKET_CLOSING;
    connection->http->totals.peers--;
    connection->http->totals.closing++;
    ls_http_connection_renew(connection);
    start_closing(connection);
}

static bool websocket_info(ls_transport *transport, ls_peer peer, ls_peer_info *info) {
    const ls_http_connection *connection = connection_of(transport, peer);
    if (!connection)
        return false;
    *info = (ls_peer_info){.datagram_bytes = DATAGRAM_BYTES,
                           .queued_bytes = (uint32_t)queued_bytes(connection),
                           .port = connection->port};
    memcpy(info->address, connection->address, sizeof info->address);
    return true;
}

static ls_transport_status websocket_status(ls_transport *transport) {
    ls_transport_status status = ((ls_http *)transport)->totals;
    status.descriptor = status.second_descriptor = -1;
    return status;
}

static bool websocket_next(ls_transport *transport LS_UNUSED, ls_transport_event *event LS_UNUSED) {
    return false;
}

// The loop sends as each socket can take more, and the listener owns the memory.
static void nothing_to_do(ls_transport *transport LS_UNUSED) {}

const ls_transport_calls ls_websocket_calls = {.next = websocket_next,
                                               .send = websocket_send,
                                               .flush = nothing_to_do,
                                               .attach = websocket_attach,
                                               .close = websocket_close,
                                               .info = websocket_info,
                                               .status = websocket_status,
                                               .destroy = nothing_to_do};
