// Connections: the handshake, the cipher, and the limits on each.
#include "base/hash.h"
#include "host/internal.h"
#include <arpa/inet.h>
#include <stdio.h>

// What one visitor may have waiting for a room that is slow to read it.
#define MAX_UNREAD_BYTES (2 << 20)
// A flood of bad connections must not become a flood of log lines.
#define COMPLAINTS_PER_SECOND 50
// Connections a second. Loading the page takes a few.
#define LEAST_RATE_AN_ADDRESS 32

ls_visitor *ls_visitor_find(const ls_host *host, uint64_t id) {
    ls_visitor *visitor = ls_visitor_slot(host, id);
    return visitor->id == id ? visitor : NULL;
}

uint32_t ls_visitor_count(const ls_host *host) { return host->slots_used - host->free_count; }

static ls_peer_info info_of(ls_transport *transport, ls_peer peer) {
    ls_peer_info info;
    return ls_transport_info(transport, peer, &info) ? info : (ls_peer_info){0};
}

uint32_t ls_visitor_max_datagram(const ls_visitor *visitor) {
    uint32_t bytes = info_of(visitor->transport, visitor->peer).datagram_bytes;
    return visitor->secure && bytes ? bytes - LS_SECURE_DATAGRAM_OVERHEAD : bytes;
}

void ls_visitors_complain(ls_host *host, const uint8_t from[16], ls_bye_code code,
                          const char *reason) {
    ls_total_add(&host->totals.refusals, 1);
    if (!ls_meter_take(&host->complaints, 1, COMPLAINTS_PER_SECOND, ls_now_ns()))
        return;
    struct in6_addr address;
    memcpy(&address, from, sizeof address);
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, from + 12, text, sizeof text);
    else
        inet_ntop(AF_INET6, &address, text, sizeof text);
    ls_log_event(host->options.logger, "refused",
                 json_pack("{ss ss so}", "address", text, "code", ls_bye_code_name(code), "reason",
                           ls_text_json(reason)),
                 "Refused a client at %s: %s", text, reason);
}

static void complain(ls_host *host, ls_transport *transport, ls_peer peer, ls_bye_code code,
                     const char *reason) {
    ls_peer_info info = info_of(transport, peer);
    ls_visitors_complain(host, info.address, code, reason);
}

static void forget(ls_host *host, ls_visitor *visitor) {
    ls_secure_destroy(visitor->secure);
    visitor->id = 0;
    visitor->secure = NULL;
    visitor->venue = NULL;
    atomic_store(&visitor->queued_bytes, 0);
    host->free_slots[host->free_count++] = (uint32_t)(visitor - host->visitors);
}

void ls_visitor_close(ls_host *host, ls_visitor *visitor) {
    ls_transport_close(visitor->transport, visitor->peer);
    forget(host, visitor);
}

static void tell_room_gone(const ls_visitor *visitor) {
    if (visitor->venue)
        ls_venue_post(visitor->venue, &(ls_letter){LS_LETTER_DISCONNECT, .peer = visitor->id},
                      true);
}

void ls_visitor_send(ls_host *host, ls_visitor *visitor, ls_channel channel, ls_bytes plaintext) {
    ls_bytes message = plaintext;
    if (visitor->secure)
        message = ls_secure_seal(visitor->secure, channel, plaintext, &host->ciphertext);
    // A full queue drops a datagram, and for anything else the transport reports the peer closed.
    if (ls_transport_send(visitor->transport, visitor->peer, channel, message) &&
        ls_channel_is_reliable(channel))
        atomic_fetch_add(&visitor->queued_bytes, (unsigned)message.size);
}

// Before there are keys, in the handshake's own form for ENet and as a bye for WebSocket.
static void refuse_in_clear(ls_host *host, ls_transport *transport, ls_peer peer, ls_bye_code code,
                            const char *reason) {
    ls_buffer refusal = {0};
    if (transport == host->udp)
        ls_secure_write_refusal(LS_PROTOCOL_VERSION, reason, &refusal);
    else
        ls_bye_encode(code, reason, &refusal);
    ls_transport_send(transport, peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&refusal));
    ls_buffer_free(&refusal);
}

void ls_visitor_refuse(ls_host *host, ls_visitor *visitor, ls_bye_code code, const char *reason) {
    if (code != LS_BYE_ENDED)
        complain(host, visitor->transport, visitor->peer, code, reason);
    if (visitor->secure && ls_secure_is_established(visitor->secure)) {
        ls_buffer bye = {0};
        ls_bye_encode(code, reason, &bye);
        ls_visitor_send(host, visitor, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bye));
        ls_buffer_free(&bye);
    } else {
        refuse_in_clear(host, visitor->transport, visitor->peer, code, reason);
    }
    tell_room_gone(visitor);
    ls_visitor_close(host, visitor);
}

bool ls_turnstile_pass(ls_turnstile *turnstile, const ls_host_limits *limits,
                       const uint8_t from[16]) {
    uint64_t now_ns = ls_now_ns();
    // Its own meter comes first, so that one address cannot use up everybody's allowance.
    ls_meter *own = &turnstile->by_address[ls_hash(from, 16) % LS_COUNT_OF(turnstile->by_address)];
    return ls_meter_take(own, 1, ls_max_u32(limits->peers_per_address, LEAST_RATE_AN_ADDRESS),
                         now_ns) &&
           ls_meter_take(&turnstile->all, 1, limits->handshakes_per_second, now_ns);
}

static void welcome(ls_host *host, ls_transport *transport, ls_peer peer) {
    const ls_host_limits *limits = &host->options.limits;
    uint64_t now_ns = ls_now_ns();
    ls_peer_info info = info_of(transport, peer);
    const char *refusal = NULL;
    if (ls_visitor_count(host) == limits->peers)
        refusal = "the server is full";
    else if (!ls_turnstile_pass(&host->handshakes, limits, info.address))
        refusal = "too many clients are connecting at once; try again in a moment";
    if (refusal) {
        complain(host, transport, peer, LS_BYE_LIMIT, refusal);
        refuse_in_clear(host, transport, peer, LS_BYE_LIMIT, refusal);
        ls_transport_close(transport, peer);
        return;
    }
    uint32_t slot = host->free_count ? host->free_slots[--host->free_count] : host->slots_used++;
    ls_visitor *visitor = &host->visitors[slot];
    visitor->id = ++host->next_serial << 16 | slot;
    visitor->transport = transport;
    visitor->peer = peer;
    visitor->join_deadline_ns = now_ns + limits->join_timeout_ms * LS_NS_PER_MS;
    visitor->messages = visitor->bytes = (ls_meter){0};
    if (transport == host->udp)
        visitor->secure = ls_secure_server(LS_PROTOCOL_VERSION, &host->options.keys);
    ls_transport_attach(transport, peer, visitor);
}

static void pass_to_room(ls_host *host, ls_visitor *visitor, ls_channel channel, ls_bytes plaintext,
                         uint64_t now_ns) {
    bool reliable = ls_channel_is_reliable(channel);
    if (!visitor->venue) {
        if (reliable)
            ls_lobby_greet(host, visitor, plaintext);
        return;
    }
    // Datagrams stop at half, so that they cannot cost an honest client its connection.
    if (atomic_load(&visitor->unread_bytes) >
        (reliable ? MAX_UNREAD_BYTES : MAX_UNREAD_BYTES / 2)) {
        if (reliable)
            ls_visitor_refuse(host, visitor, LS_BYE_UNAVAILABLE, "the room is not keeping up");
        return;
    }
    ls_letter letter = {LS_LETTER_RECEIVE, (int32_t)channel, visitor->id, now_ns, plaintext};
    atomic_fetch_add(&visitor->unread_bytes, (unsigned)(sizeof letter + plaintext.size));
    ls_venue_post(visitor->venue, &letter, reliable || host->options.room.wait_for_inputs);
}

static void fail_cipher(ls_host *host, ls_visitor *visitor, const ls_error *error) {
    ls_bye_code code = error->status == LS_ERROR_VERSION ? LS_BYE_PROTOCOL : LS_BYE_MALFORMED;
    complain(host, visitor->transport, visitor->peer, code, error->message);
    if (host->plaintext.size)
        ls_transport_send(visitor->transport, visitor->peer, LS_CHANNEL_CONTROL,
                          ls_buffer_bytes(&host->plaintext));
    tell_room_gone(visitor);
    ls_visitor_close(host, visitor);
}

static void receive(ls_host *host, ls_visitor *visitor, ls_channel channel, ls_bytes message) {
    const ls_host_limits *limits = &host->options.limits;
    uint64_t now_ns = ls_now_ns();
    if (!ls_meter_take(&visitor->messages, 1, limits->messages_per_second, now_ns) ||
        !ls_meter_take(&visitor->bytes, (uint32_t)message.size, limits->bytes_per_second, now_ns)) {
        char reason[128];
        snprintf(reason, sizeof reason, "the client sent over %u messages or %u bytes a second",
                 limits->messages_per_second, limits->bytes_per_second);
        ls_visitor_refuse(host, visitor, LS_BYE_LIMIT, reason);
        return;
    }
    if (!visitor->secure) {
        pass_to_room(host, visitor, channel, message, now_ns);
        return;
    }
    ls_error error;
    switch (ls_secure_receive(visitor->secure, channel, message, &host->plaintext, &error)) {
    case LS_SECURE_MESSAGE:
        pass_to_room(host, visitor, channel, ls_buffer_bytes(&host->plaintext), now_ns);
        break;
    case LS_SECURE_ESTABLISHED:
        ls_transport_send(visitor->transport, visitor->peer, LS_CHANNEL_CONTROL,
                          ls_buffer_bytes(&host->plaintext));
        break;
    case LS_SECURE_IGNORED:
        break;
    case LS_SECURE_FAILED:
        fail_cipher(host, visitor, &error);
        break;
    }
}

void ls_visitors_handle(ls_host *host, ls_transport *transport, const ls_transport_event *event) {
    ls_visitor *visitor = event->user;
    if (event->kind == LS_PEER_CONNECTED) {
        welcome(host, transport, event->peer);
    } else if (visitor && event->kind == LS_PEER_MESSAGE) {
        receive(host, visitor, event->channel, event->message);
    } else if (visitor) {
        if (event->reason == LS_CLOSE_TOO_LARGE || event->reason == LS_CLOSE_BACKLOG)
            complain(host, transport, event->peer, LS_BYE_LIMIT,
                     ls_close_reason_text(event->reason));
        tell_room_gone(visitor);
        forget(host, visitor);
    }
}

void ls_visitors_measure_queues(ls_host *host) {
    for (ls_visitor *visitor = host->visitors; visitor < host->visitors + host->slots_used;
         visitor++)
        if (visitor->id && atomic_load_explicit(&visitor->queued_bytes, memory_order_relaxed))
            atomic_store(&visitor->queued_bytes,
                         info_of(visitor->transport, visitor->peer).queued_bytes);
}

void ls_visitors_expire(ls_host *host, uint64_t now_ns) {
    for (ls_visitor *visitor = host->visitors; visitor < host->visitors + host->slots_used;
         visitor++) {
        if (!visitor->id || visitor->venue)
            continue;
        if (host->phase == LS_HOST_PARTING)
            ls_visitor_close(host, visitor);
        else if (now_ns > visitor->join_deadline_ns)
            ls_visitor_refuse(host, visitor, LS_BYE_UNAVAILABLE, "no hello came in time");
    }
}
