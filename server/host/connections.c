#include "host/connections.h"

#include "base/hash.h"
#include "base/memory.h"
#include "os/socket.h"
#include <stdio.h>

// The most that one connection may have sent reliably that its room has not read.
#define MAX_UNREAD_BYTES (2 << 20)
// A flood of bad connections must not become a flood of log lines.
#define REFUSAL_LOGS_PER_SECOND 50
// Connections a second. Loading the page takes a few.
#define MIN_RATE_PER_ADDRESS 32

ls_host_connection *ls_connections_find(const ls_connections *connections, uint64_t id) {
    uint32_t slot = id & UINT16_MAX;
    bool open = id && slot < connections->slots_used && connections->slots[slot].id == id;
    return open ? &connections->slots[slot] : NULL;
}

uint32_t ls_connections_count(const ls_connections *connections) {
    return connections->slots_used - connections->free_count;
}

static ls_peer_info info_of(ls_transport *transport, ls_peer peer) {
    ls_peer_info info;
    return ls_transport_info(transport, peer, &info) ? info : (ls_peer_info){0};
}

static uint32_t max_datagram(const ls_host_connection *connection) {
    uint32_t bytes = info_of(connection->transport, connection->peer).datagram_bytes;
    return connection->secure && bytes ? bytes - LS_SECURE_DATAGRAM_OVERHEAD : bytes;
}

void ls_connections_log_refusal(ls_connections *connections, const uint8_t from[16],
                                ls_bye_code code, const char *reason) {
    connections->totals->refusals++;
    if (!ls_rate_limiter_take(&connections->refusal_logs, 1, REFUSAL_LOGS_PER_SECOND, ls_now_ns()))
        return;
    char text[LS_ADDRESS_TEXT_BYTES];
    ls_address_format(from, text);
    ls_log_event(connections->options->logger, "refused",
                 json_pack("{ss ss so}", "address", text, "code", ls_bye_code_name(code), "reason",
                           ls_text_json(reason)),
                 "Refused a client at %s: %s", text, reason);
}

static void log_refusal(ls_connections *connections, ls_transport *transport, ls_peer peer,
                        ls_bye_code code, const char *reason) {
    ls_peer_info info = info_of(transport, peer);
    ls_connections_log_refusal(connections, info.address, code, reason);
}

static void free_slot(ls_connections *connections, ls_host_connection *connection) {
    LS_ASSERT(connection->id); // A slot that was freed twice would be handed to two clients.
    ls_secure_destroy(connection->secure);
    connection->id = 0;
    connection->secure = NULL;
    connection->task = NULL;
    connection->unread_bytes = connection->sent_bytes = connection->queued_bytes = 0;
    connections->free_slots[connections->free_count++] =
        (uint32_t)(connection - connections->slots);
}

void ls_connections_close(ls_connections *connections, ls_host_connection *connection) {
    ls_transport_close(connection->transport, connection->peer);
    free_slot(connections, connection);
}

static void tell_room_gone(const ls_host_connection *connection) {
    if (connection->task)
        ls_room_task_post(connection->task,
                          &(ls_room_message){LS_ROOM_MESSAGE_DISCONNECT, .peer = connection->id});
}

void ls_connections_send(ls_connections *connections, ls_host_connection *connection,
                         ls_channel channel, ls_bytes plaintext) {
    ls_bytes message = plaintext;
    if (connection->secure)
        message = ls_secure_seal(connection->secure, channel, plaintext, &connections->ciphertext);
    // A full queue drops a datagram, and for anything else the transport reports the peer closed.
    ls_transport_send(connection->transport, connection->peer, channel, message);
}

// For a connection without keys: a handshake refusal over ENet, and a bye over WebSocket.
static void refuse_in_clear(ls_connections *connections, ls_transport *transport, ls_peer peer,
                            ls_bye_code code, const char *reason) {
    ls_buffer refusal = {0};
    if (transport == connections->udp)
        ls_secure_write_refusal(LS_PROTOCOL_VERSION, reason, &refusal);
    else
        ls_bye_encode(code, reason, &refusal);
    ls_transport_send(transport, peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&refusal));
    ls_buffer_free(&refusal);
}

// Tells the client why, tells its room, and closes the connection.
static void dismiss(ls_connections *connections, ls_host_connection *connection, ls_bye_code code,
                    const char *reason) {
    if (connection->secure && ls_secure_is_established(connection->secure)) {
        ls_buffer bye = {0};
        ls_bye_encode(code, reason, &bye);
        ls_connections_send(connections, connection, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bye));
        ls_buffer_free(&bye);
    } else {
        refuse_in_clear(connections, connection->transport, connection->peer, code, reason);
    }
    tell_room_gone(connection);
    ls_connections_close(connections, connection);
}

static void refuse(ls_connections *connections, ls_host_connection *connection, ls_bye_code code,
                   const char *reason) {
    if (code != LS_BYE_ENDED)
        log_refusal(connections, connection->transport, connection->peer, code, reason);
    dismiss(connections, connection, code, reason);
}

bool ls_accept_limiter_take(ls_accept_limiter *limiter, const ls_host_limits *limits,
                            const uint8_t from[16]) {
    uint64_t now_ns = ls_now_ns();
    uint64_t key = ls_address_key(from);
    // The address's limiter comes first, so that one address cannot use up everybody's allowance.
    ls_rate_limiter *own =
        &limiter->by_address[ls_hash(&key, sizeof key) % LS_COUNT_OF(limiter->by_address)];
    return ls_rate_limiter_take(own, 1, ls_max_u32(limits->peers_per_address, MIN_RATE_PER_ADDRESS),
                                now_ns) &&
           ls_rate_limiter_take(&limiter->all, 1, limits->handshakes_per_second, now_ns);
}

static void accept_peer(ls_connections *connections, ls_transport *transport, ls_peer peer) {
    const ls_host_limits *limits = &connections->options->limits;
    uint64_t now_ns = ls_now_ns();
    ls_peer_info info = info_of(transport, peer);
    const char *refusal = NULL;
    if (ls_connections_count(connections) == limits->peers)
        refusal = "the server is full";
    else if (!ls_accept_limiter_take(&connections->handshakes, limits, info.address))
        refusal = "too many clients are connecting at once; try again in a moment";
    if (refusal) {
        log_refusal(connections, transport, peer, LS_BYE_LIMIT, refusal);
        refuse_in_clear(connections, transport, peer, LS_BYE_LIMIT, refusal);
        ls_transport_close(transport, peer);
        return;
    }
    uint32_t slot = connections->free_count ? connections->free_slots[--connections->free_count]
                                            : connections->slots_used++;
    ls_host_connection *connection = &connections->slots[slot];
    connection->id = ++connections->next_serial << 16 | slot;
    connection->transport = transport;
    connection->peer = peer;
    connection->join_deadline_ns = now_ns + limits->join_timeout_ms * LS_NS_PER_MS;
    connection->messages = connection->bytes = (ls_rate_limiter){0};
    if (transport == connections->udp)
        connection->secure = ls_secure_server(LS_PROTOCOL_VERSION, &connections->options->keys);
    ls_transport_attach(transport, peer, connection);
}

static void join_room(ls_connections *connections, ls_host_connection *connection, ls_bytes hello) {
    ls_bye_code code = LS_BYE_OTHER;
    ls_error error = {0};
    ls_peer_info info = info_of(connection->transport, connection->peer);
    connection->task = ls_room_registry_join(connections->rooms, connection->id, info.address,
                                             max_datagram(connection), hello, &code, &error);
    // With neither a room nor an error, the peer has just gone, and its close event will follow.
    if (!connection->task && error.status)
        refuse(connections, connection, code, error.message);
}

static void pass_to_room(ls_connections *connections, ls_host_connection *connection,
                         ls_channel channel, ls_bytes plaintext, uint64_t now_ns) {
    bool reliable = ls_channel_is_reliable(channel);
    if (!connection->task) {
        if (reliable)
            join_room(connections, connection, plaintext);
        return;
    }
    if (reliable && connection->unread_bytes > MAX_UNREAD_BYTES) {
        refuse(connections, connection, LS_BYE_UNAVAILABLE, "the room is not keeping up");
        return;
    }
    ls_room_message message = {LS_ROOM_MESSAGE_RECEIVE, (int32_t)channel, connection->id, now_ns,
                               plaintext};
    if (reliable)
        connection->unread_bytes += (uint32_t)ls_room_task_post_size(&message);
    ls_room_task_post(connection->task, &message);
}

static void fail_cipher(ls_connections *connections, ls_host_connection *connection,
                        const ls_error *error) {
    ls_bye_code code = error->status == LS_ERROR_VERSION ? LS_BYE_PROTOCOL : LS_BYE_MALFORMED;
    log_refusal(connections, connection->transport, connection->peer, code, error->message);
    if (connections->plaintext.size)
        ls_transport_send(connection->transport, connection->peer, LS_CHANNEL_CONTROL,
                          ls_buffer_bytes(&connections->plaintext));
    tell_room_gone(connection);
    ls_connections_close(connections, connection);
}

static void receive(ls_connections *connections, ls_host_connection *connection, ls_channel channel,
                    ls_bytes message) {
    const ls_host_limits *limits = &connections->options->limits;
    uint64_t now_ns = ls_now_ns();
    if (!ls_rate_limiter_take(&connection->messages, 1, limits->messages_per_second, now_ns) ||
        !ls_rate_limiter_take(&connection->bytes, (uint32_t)message.size, limits->bytes_per_second,
                              now_ns)) {
        char reason[128];
        snprintf(reason, sizeof reason, "the client sent over %u messages or %u bytes a second",
                 limits->messages_per_second, limits->bytes_per_second);
        refuse(connections, connection, LS_BYE_LIMIT, reason);
        return;
    }
    if (!connection->secure) {
        pass_to_room(connections, connection, channel, message, now_ns);
        return;
    }
    ls_error error;
    switch (
        ls_secure_receive(connection->secure, channel, message, &connections->plaintext, &error)) {
    case LS_SECURE_MESSAGE:
        pass_to_room(connections, connection, channel, ls_buffer_bytes(&connections->plaintext),
                     now_ns);
        break;
    case LS_SECURE_ESTABLISHED:
        ls_transport_send(connection->transport, connection->peer, LS_CHANNEL_CONTROL,
                          ls_buffer_bytes(&connections->plaintext));
        break;
    case LS_SECURE_IGNORED:
        break;
    case LS_SECURE_FAILED:
        fail_cipher(connections, connection, &error);
        break;
    }
}

void ls_connections_handle(ls_connections *connections, ls_transport *transport,
                           const ls_transport_event *event) {
    ls_host_connection *connection = event->user;
    if (event->kind == LS_PEER_CONNECTED) {
        accept_peer(connections, transport, event->peer);
    } else if (connection && event->kind == LS_PEER_MESSAGE) {
        receive(connections, connection, event->channel, event->message);
    } else if (connection) {
        if (event->reason == LS_CLOSE_TOO_LARGE || event->reason == LS_CLOSE_BACKLOG)
            log_refusal(connections, transport, event->peer, LS_BYE_LIMIT,
                        ls_close_reason_text(event->reason));
        tell_room_gone(connection);
        free_slot(connections, connection);
    }
}

void ls_connections_measure_queues(ls_connections *connections) {
    for (ls_host_connection *connection = connections->slots;
         connection < connections->slots + connections->slots_used; connection++) {
        if (!connection->task || !(connection->sent_bytes | connection->queued_bytes))
            continue;
        uint32_t queued = info_of(connection->transport, connection->peer).queued_bytes;
        if (connection->sent_bytes || queued != connection->queued_bytes)
            ls_room_task_post(connection->task,
                              &(ls_room_message){LS_ROOM_MESSAGE_BACKLOG, (int32_t)queued,
                                                 connection->id, .number = connection->sent_bytes});
        connection->sent_bytes = 0;
        connection->queued_bytes = queued;
    }
}

void ls_connections_keep_alive(ls_connections *connections) {
    static const uint8_t nothing = 0;
    for (ls_host_connection *connection = connections->slots;
         connection < connections->slots + connections->slots_used; connection++)
        if (connection->task &&
            ls_room_task_get_status(connection->task).unheard_ms > LS_ROOM_UNHEARD_MS)
            ls_connections_send(connections, connection, LS_CHANNEL_DATAGRAM,
                                (ls_bytes){&nothing, 1});
}

void ls_connections_expire(ls_connections *connections, uint64_t now_ns, bool stopping) {
    for (ls_host_connection *connection = connections->slots;
         connection < connections->slots + connections->slots_used; connection++) {
        if (!connection->id || connection->task)
            continue;
        if (stopping)
            ls_connections_close(connections, connection);
        else if (now_ns > connection->join_deadline_ns)
            refuse(connections, connection, LS_BYE_UNAVAILABLE, "no hello came in time");
    }
}

void ls_connections_detach_room(ls_connections *connections, ls_room_task *task) {
    // The room has failed, or these joined after it last read its messages.
    ls_room_task_status status = ls_room_task_get_status(task);
    for (ls_host_connection *connection = connections->slots;
         connection < connections->slots + connections->slots_used; connection++) {
        if (connection->task != task)
            continue;
        connection->task = NULL;
        dismiss(connections, connection, status.bye, status.bye_reason);
    }
}

void ls_connections_init(ls_connections *connections) {
    uint32_t peers = connections->options->limits.peers;
    connections->slots = ls_allocate(peers, sizeof *connections->slots);
    connections->free_slots = ls_allocate(peers, sizeof *connections->free_slots);
}

void ls_connections_close_all(ls_connections *connections) {
    for (uint32_t i = 0; i < connections->slots_used; i++)
        if (connections->slots[i].id)
            ls_connections_close(connections, &connections->slots[i]);
}

void ls_connections_free(ls_connections *connections) {
    ls_buffer_free(&connections->plaintext);
    ls_buffer_free(&connections->ciphertext);
    free(connections->slots);
    free(connections->free_slots);
}

bool ls_is_loopback_name(const char *name) {
    ls_endpoint endpoint;
    return strcmp(name, "localhost") == 0 ||
           (ls_endpoint_parse(name, 0, &endpoint) && ls_address_is_loopback(endpoint.address));
}
