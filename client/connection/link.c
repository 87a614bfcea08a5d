// The client's link to the server: one ENet connection at a time, with encryption over it.
#include "connection/internal.h"
#include "os/clock.h"

// How long one of several addresses has to answer. It doubles each time that all have been tried.
#define FIRST_TRY_NS (500 * LS_NS_PER_MS)
#define MAX_TRY_DOUBLINGS 3

void ls_link_hang_up(void *self) {
    ls_client *client = self;
    if (!client->transport)
        return;
    ls_transport_flush(client->transport);
    ls_transport_status status = ls_transport_status_of(client->transport);
    client->earlier_bytes_received += status.bytes_received;
    client->earlier_bytes_sent += status.bytes_sent;
    ls_transport_destroy(client->transport);
    ls_secure_destroy(client->secure);
    client->transport = NULL;
    client->secure = NULL;
}

static void dial_endpoint(ls_client *client) {
    ls_link_hang_up(client);
    const ls_client_impairment *wanted = &client->options.impairment;
    ls_impairment impairment = {wanted->lag_ms, wanted->jitter_ms, wanted->loss,
                                wanted->seed + ((uint64_t)client->dials++ << 32)};
    ls_transport_limits limits = {.message_bytes =
                                      LS_MAX_SERVER_MESSAGE_BYTES + LS_SECURE_RELIABLE_OVERHEAD,
                                  .mtu = client->options.mtu};
    uint32_t count = client->endpoints.count;
    LS_ASSERT(count > 0);
    // A machine may have no sockets at all of one family.
    for (uint32_t left = count; left && !client->transport; left--) {
        client->endpoint = (client->endpoint + (client->tries++ > 0)) % count;
        client->transport = ls_udp_connect(client->endpoints.items[client->endpoint], limits,
                                           impairment, &client->dial_failure);
    }
    if (client->transport)
        client->dial_failure.status = LS_OK;
    uint32_t rounds = ls_min_u32((client->tries - 1) / count, MAX_TRY_DOUBLINGS);
    client->next_try_ns = count > 1 ? ls_now_ns() + (FIRST_TRY_NS << rounds) : UINT64_MAX;
}

// A server that restarts may come back at another address. A lookup can take seconds, so it runs
// beside the dials, which use the last addresses found. True if the one in use has gone.
static bool take_lookup(ls_client *client) {
    ls_endpoints found;
    if (!client->lookup || !ls_lookup_result(client->lookup, &found))
        return false;
    ls_lookup_release(client->lookup);
    client->lookup = NULL;
    if (!found.count)
        return false;
    // Name servers shuffle their answers, so the address in use keeps its turn if it is still
    // there.
    ls_endpoint dialled = client->endpoints.items[client->endpoint];
    client->endpoints = found;
    for (client->endpoint = 0; client->endpoint < found.count; client->endpoint++)
        if (ls_endpoint_equal(&found.items[client->endpoint], &dialled))
            return false;
    client->endpoint = client->tries = 0;
    return true;
}

void ls_link_dial(void *self) {
    ls_client *client = self;
    const ls_address *address = &client->address;
    (void)take_lookup(client);
    if (client->dials && !client->lookup &&
        !ls_endpoint_parse(address->host, address->port, &(ls_endpoint){0}))
        client->lookup = ls_lookup_start(address->host, address->port);
    dial_endpoint(client);
}

static void send_raw(ls_client *client, ls_channel channel, ls_bytes message) {
    client->unflushed |= ls_transport_send(client->transport, client->peer, channel, message);
}

void ls_link_send(void *self, ls_channel channel, ls_bytes bytes) {
    ls_client *client = self;
    if (client->secure && ls_secure_is_established(client->secure))
        send_raw(client, channel,
                 ls_secure_seal(client->secure, channel, bytes, &client->ciphertext));
}

static void lose(ls_client *client, const char *why) {
    ls_link_hang_up(client);
    ls_session_link_down(client->session, why, ls_now_ns());
}

// A refusal ends a client that has never joined. One that has a seat to get back goes on trying,
// and so does one that has stalled, since the server may only have tired of waiting for it.
static void take_refusal(ls_client *client, const ls_error *error) {
    if (ls_session_get_status(client->session)->state != LS_SESSION_CONNECTING || client->stalled) {
        lose(client, error->message);
        return;
    }
    ls_link_hang_up(client);
    ls_session_fail(client->session, error);
}

static void begin_handshake(ls_client *client, ls_peer peer) {
    client->peer = peer;
    client->ciphertext.size = 0;
    client->secure = ls_secure_client(
        LS_PROTOCOL_VERSION, client->pinned ? &client->server_key : NULL, &client->ciphertext);
    send_raw(client, LS_CHANNEL_CONTROL, ls_buffer_bytes(&client->ciphertext));
}

static void finish_handshake(ls_client *client) {
    client->tries = 0;
    client->pinned = true;
    client->server_key = *ls_secure_server_key(client->secure);
    ls_key_format(&client->server_key, client->server_key_text);
    ls_peer_info info;
    if (ls_transport_info(client->transport, client->peer, &info))
        ls_session_link_up(client->session, info.datagram_bytes - LS_SECURE_DATAGRAM_OVERHEAD,
                           ls_now_ns());
}

static void take_message(ls_client *client, ls_channel channel, ls_bytes message) {
    ls_error error;
    switch (ls_secure_receive(client->secure, channel, message, &client->plaintext, &error)) {
    case LS_SECURE_MESSAGE:
        client->entities_current = false;
        ls_session_receive(client->session, channel, ls_buffer_bytes(&client->plaintext),
                           ls_now_ns());
        break;
    case LS_SECURE_ESTABLISHED:
        finish_handshake(client);
        break;
    case LS_SECURE_IGNORED:
        break;
    case LS_SECURE_FAILED:
        take_refusal(client, &error);
        break;
    }
}

static void take_close(ls_client *client, ls_close_reason reason) {
    ls_error error;
    ls_error_set(&error, LS_ERROR_REFUSED, "%s", ls_close_reason_text(reason));
    if (reason == LS_CLOSE_FULL || reason == LS_CLOSE_ADDRESS_LIMIT)
        take_refusal(client, &error);
    else
        lose(client, error.message);
}

void ls_link_receive(ls_client *client) {
    if (client->dial_failure.status != LS_OK) {
        ls_error failure = client->dial_failure;
        client->dial_failure.status = LS_OK;
        lose(client, failure.message);
    }
    for (ls_transport_event event;
         client->transport && ls_transport_next(client->transport, &event);) {
        if (event.kind == LS_PEER_CONNECTED)
            begin_handshake(client, event.peer);
        else if (event.kind == LS_PEER_MESSAGE)
            take_message(client, event.channel, event.message);
        else
            take_close(client, event.reason);
    }
    bool unanswered = client->transport && !client->secure;
    if (unanswered && (take_lookup(client) || ls_now_ns() >= client->next_try_ns))
        dial_endpoint(client);
}
