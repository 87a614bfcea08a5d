// The transport over ENet. Each of ENet's peer slots has an ls_udp_connection beside it, with a
// phase and a generation. An ls_peer is the slot's index and that generation, so a stale one never
// reaches the slot's next user.
//
// The caller drains the transport by calling ls_transport_next until it returns false. A drain
// reports failed connections, then ENet's queued events, and then services the socket for at most
// MAX_ROUNDS rounds, so that a flood cannot hold the caller. Every SWEEP_MS it also visits each
// slot, to time out silent peers and to cap ENet's wait before a resend. udp_filter.c sees each
// datagram before ENet does, and udp_direct.c moves most unreliable messages without it.
#include "base/memory.h"
#include "os/clock.h"
#include "transport/udp_state.h"

#define TIMER_MS 20 // ENet resends and pings only when it is called.
#define SWEEP_MS 100
#define HALF_OPEN_MS 5000
#define PROBE_AFTER_MS 500
#define LISTENER_PING_MS 2000
#define MAX_BACKOFF_MS 250
#define DATAGRAMS_A_ROUND 256 // ENet reads no more in one call.
#define MAX_ROUNDS 64
#define PEERS_A_REST_MS 64
#define MAX_REST_MS 2

static ls_udp *udp_of(ls_transport *transport) { return (ls_udp *)transport; }

static ENetPeer *slot_of(const ls_udp_connection *connection) {
    return &connection->owner->host->peers[connection - connection->owner->connections];
}

// NULL once the caller has closed the peer or been told that it is closed.
static ls_udp_connection *connection_of(ls_transport *transport, ls_peer peer) {
    ls_udp *udp = udp_of(transport);
    uint32_t slot = (uint32_t)peer;
    if (slot >= udp->slot_count)
        return NULL;
    ls_udp_connection *connection = &udp->connections[slot];
    bool known = connection->phase != LS_UDP_FREE && connection->phase != LS_UDP_CLOSING;
    return known && ls_udp_id_of(connection) == peer ? connection : NULL;
}

void ls_udp_set_phase(ls_udp_connection *connection, ls_udp_phase phase) {
    connection->owner->in_phase[connection->phase]--;
    connection->owner->in_phase[phase]++;
    connection->phase = phase;
    if (phase == LS_UDP_FREE) {
        connection->generation = connection->generation % UINT32_MAX + 1;
        connection->user = NULL;
    }
}

void ls_udp_fail(ls_udp_connection *connection, ls_close_reason reason) {
    connection->reason = reason;
    ls_udp_set_phase(connection, LS_UDP_FAILED);
}

// Lets the relay or the gateway pass on what ENet has sent.
static void pass_on(ls_udp *udp) {
    if (udp->relay && ls_relay_service(udp->relay, ls_now_ns()))
        udp->relayed = true;
    if (udp->gateway)
        ls_gateway_pass_out(udp->gateway);
}

static ls_endpoint endpoint_of(const ls_udp *udp, const ENetPeer *peer) {
    const ls_endpoint *client =
        udp->gateway ? ls_gateway_client(udp->gateway, peer->address) : NULL;
    return client ? *client : ls_endpoint_from_ipv4(peer->address.host, peer->address.port);
}

static uint64_t address_key(const ls_udp *udp, const ENetPeer *peer) {
    ls_endpoint endpoint = endpoint_of(udp, peer);
    return ls_address_key(endpoint.address);
}

static void drop(ls_udp_connection *connection, ls_close_reason reason) {
    ls_udp_direct_flush(connection->owner);
    ls_udp_steady_clock();
    enet_peer_disconnect_now(slot_of(connection), reason);
    pass_on(connection->owner);
    ls_udp_set_phase(connection, LS_UDP_FREE);
}

// Call it after asking ENet to disconnect. ENet confirms with an event later, unless it has freed
// the slot at once.
static void linger(ls_udp_connection *connection) {
    connection->owner->unflushed = true;
    connection->heard_ns = ls_now_ns();
    bool freed = slot_of(connection)->state == ENET_PEER_STATE_DISCONNECTED;
    ls_udp_set_phase(connection, freed ? LS_UDP_FREE : LS_UDP_CLOSING);
}

static ls_transport_event event_of(const ls_udp_connection *connection,
                                   ls_transport_event_kind kind) {
    return (ls_transport_event){
        .kind = kind, .peer = ls_udp_id_of(connection), .user = connection->user};
}

static bool report_failure(ls_udp *udp, ls_transport_event *event) {
    if (udp->in_phase[LS_UDP_FAILED] == 0)
        return false;
    ls_udp_connection *connection = udp->connections;
    while (connection->phase != LS_UDP_FAILED)
        connection++;
    *event = event_of(connection, LS_PEER_CLOSED);
    event->reason = connection->reason;
    drop(connection, connection->reason);
    return true;
}

static ls_close_reason reason_to_refuse(const ls_udp *udp, const ENetPeer *newcomer) {
    if (udp->in_phase[LS_UDP_OPEN] >= udp->limits.peers)
        return LS_CLOSE_FULL;
    uint32_t neighbours = 0;
    uint64_t key = address_key(udp, newcomer);
    for (size_t slot = 0; slot < udp->host->peerCount; slot++)
        neighbours += udp->connections[slot].phase == LS_UDP_OPEN &&
                      address_key(udp, &udp->host->peers[slot]) == key;
    return neighbours >= udp->limits.peers_per_address ? LS_CLOSE_ADDRESS_LIMIT : LS_CLOSE_NORMAL;
}

static bool accept_peer(ls_udp *udp, ls_udp_connection *connection, ls_transport_event *event) {
    ENetPeer *peer = slot_of(connection);
    ls_close_reason refusal = reason_to_refuse(udp, peer);
    if (refusal != LS_CLOSE_NORMAL) {
        enet_peer_disconnect(peer, refusal);
        linger(connection);
        return false;
    }
    // With no deceleration the throttle never drops a datagram: senders pace themselves.
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                 ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
    // ENet's own timeout measures how long a resend goes unacknowledged, and so ends lossy links
    // that still work. We time out on silence instead, and keep ENet's only for a peer that sends
    // but never acknowledges.
    uint32_t patience_ms = 6 * ls_min_u32(udp->limits.timeout_ms, UINT32_MAX / 6);
    enet_peer_timeout(peer, 0, patience_ms, patience_ms);
    // Clients ping too, and a silent one is probed, so a listener's pings only time the round trip.
    if (udp->listening)
        enet_peer_ping_interval(peer, LISTENER_PING_MS);
    connection->heard_ns = udp->now_ns;
    ls_udp_set_phase(connection, LS_UDP_OPEN);
    *event = event_of(connection, LS_PEER_CONNECTED);
    return true;
}

static bool report_disconnect(ls_udp_connection *connection, uint32_t data,
                              ls_transport_event *event) {
    bool known = connection->phase != LS_UDP_FREE && connection->phase != LS_UDP_CLOSING;
    *event = event_of(connection, LS_PEER_CLOSED);
    event->reason = ls_udp_close_reason(data);
    if (connection->phase == LS_UDP_CONNECTING && data == 0)
        event->reason = LS_CLOSE_UNREACHABLE;
    ls_udp_set_phase(connection, LS_UDP_FREE);
    return known;
}

// Turns an ENet event into ours. False for one that the caller should not hear of.
static bool translate(ls_udp *udp, const ENetEvent *from, ls_transport_event *event) {
    ls_udp_connection *connection = from->peer->data;
    if (from->type == ENET_EVENT_TYPE_CONNECT)
        return accept_peer(udp, connection, event);
    if (from->type == ENET_EVENT_TYPE_DISCONNECT)
        return report_disconnect(connection, from->data, event);
    if (connection->phase != LS_UDP_OPEN) {
        enet_packet_destroy(from->packet);
        return false;
    }
    udp->delivered = from->packet;
    *event = event_of(connection, LS_PEER_MESSAGE);
    event->channel = (ls_channel)from->channelID;
    event->message = (ls_bytes){from->packet->data, from->packet->dataLength};
    return true;
}

static void check_silence(ls_udp *udp, ls_udp_connection *connection) {
    uint64_t silent_ms =
        (udp->now_ns - ls_min_u64(connection->heard_ns, udp->now_ns)) / LS_NS_PER_MS;
    bool expired = silent_ms >= udp->limits.timeout_ms;
    ENetPeer *peer = slot_of(connection);
    if (connection->phase == LS_UDP_FREE) {
        if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT &&
            (expired || silent_ms >= HALF_OPEN_MS))
            enet_peer_reset(peer);
    } else if (expired && connection->phase == LS_UDP_CLOSING) {
        drop(connection, LS_CLOSE_NORMAL);
    } else if (expired) {
        ls_udp_fail(connection,
                    connection->phase == LS_UDP_OPEN ? LS_CLOSE_TIMEOUT : LS_CLOSE_UNREACHABLE);
    } else if (silent_ms >= PROBE_AFTER_MS && silent_ms % PROBE_AFTER_MS < SWEEP_MS) {
        enet_peer_ping(peer); // ENet sends none of its own while a resend is waiting.
    }
}

// ENet doubles the wait before each resend without end, so on a lossy link one message in a few
// hundred would hold up its channel for tens of seconds. ENet has no setting for this, so we edit
// its queue of sent commands, which unlike its other queues is the same in 1.3.17 and 1.3.18.
static void limit_backoff(ENetPeer *peer) {
    uint32_t most_ms = peer->roundTripTime + 4 * peer->roundTripTimeVariance + MAX_BACKOFF_MS;
    ENetList *sent = &peer->sentReliableCommands;
    for (ENetListIterator at = enet_list_begin(sent); at != enet_list_end(sent);
         at = enet_list_next(at)) {
        ENetOutgoingCommand *command = (ENetOutgoingCommand *)at;
        if (command->roundTripTimeout > most_ms) {
            command->roundTripTimeout = most_ms;
            peer->nextTimeout = peer->host->serviceTime;
        }
    }
}

static void sweep(ls_udp *udp) {
    ENetHost *host = udp->host;
    udp->swept_ns = udp->now_ns;
    for (size_t slot = 0; slot < host->peerCount; slot++) {
        check_silence(udp, &udp->connections[slot]);
        limit_backoff(&host->peers[slot]);
    }
    while (host->peerCount > 1 &&
           host->peers[host->peerCount - 1].state == ENET_PEER_STATE_DISCONNECTED)
        host->peerCount--;
}

// ENet's counters have 32 bits.
static void collect_totals(ls_udp *udp) {
    ENetHost *host = udp->host;
    udp->totals.bytes_sent += host->totalSentData;
    udp->totals.bytes_received += host->totalReceivedData;
    udp->totals.datagrams_sent += host->totalSentPackets;
    udp->totals.datagrams_received += host->totalReceivedPackets;
    host->totalSentData = host->totalReceivedData = 0;
    host->totalSentPackets = host->totalReceivedPackets = 0;
}

// One round of sending and reading, which visits every slot twice.
static void service(ls_udp *udp) {
    ENetEvent *event = &udp->found;
    ls_udp_direct_flush(udp);
    udp->serviced_ns = udp->now_ns = ls_now_ns();
    udp->rounds++;
    if (udp->relay)
        pass_on(udp);
    bool gateway_empty = !udp->gateway || ls_gateway_pass_in(udp->gateway);
    ls_udp_steady_clock();
    // A negative result is one bad datagram or one failed send, and the next round goes on.
    int result = enet_host_service(udp->host, event, 0);
    pass_on(udp);
    // A connect or a disconnect makes ENet return before it has read all.
    bool read_all = result == 0 || (result > 0 && event->type == ENET_EVENT_TYPE_RECEIVE);
    udp->unflushed &= !read_all;
    read_all &= udp->host->totalReceivedPackets < DATAGRAMS_A_ROUND;
    if (read_all && udp->gateway)
        ls_gateway_note_read(udp->gateway, NULL);
    udp->socket_empty = read_all && gateway_empty;
    collect_totals(udp);
    if (result <= 0)
        event->type = ENET_EVENT_TYPE_NONE;
}

static void release_delivered(ls_udp *udp) {
    if (udp->delivered)
        enet_packet_destroy(udp->delivered);
    udp->delivered = NULL;
}

static bool udp_next(ls_transport *transport, ls_transport_event *event) {
    ls_udp *udp = udp_of(transport);
    release_delivered(udp);
    for (;;) {
        if (ls_udp_direct_next(udp, event))
            return true;
        ENetEvent found = udp->found;
        if (!found.type && report_failure(udp, event))
            return true;
        udp->found.type = ENET_EVENT_TYPE_NONE;
        if (found.type || enet_host_check_events(udp->host, &found) > 0) {
            if (translate(udp, &found, event))
                return true;
        } else if (udp->close_pending) {
            udp->close_pending = false;
            if (udp->connections->phase == LS_UDP_OPEN)
                ls_udp_fail(udp->connections, udp->connections->reason);
        } else if (!udp->socket_empty && udp->rounds < MAX_ROUNDS) {
            service(udp);
        } else if (udp->now_ns - udp->swept_ns >= SWEEP_MS * LS_NS_PER_MS) {
            sweep(udp); // After reading, so that our own stall is not taken for a peer's silence.
        } else {
            udp->cut_short = !udp->socket_empty;
            udp->socket_empty = false;
            udp->rounds = 0;
            return false;
        }
    }
}

// Above this ENet splits a message and sends it reliably.
static uint32_t datagram_bytes(const ENetPeer *peer) {
    return peer->mtu - (uint32_t)(sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendFragment));
}

static void uncount_packet(ENetPacket *packet) {
    ((ls_udp_connection *)packet->userData)->queued_bytes -= (uint32_t)packet->dataLength;
}

static bool udp_send(ls_transport *transport, ls_peer peer, ls_channel channel, ls_bytes message) {
    ls_udp *udp = udp_of(transport);
    ls_udp_connection *connection = connection_of(transport, peer);
    bool reliable = ls_channel_is_reliable(channel);
    if (!connection || connection->phase != LS_UDP_OPEN ||
        (size_t)channel >= slot_of(connection)->channelCount ||
        (!reliable && message.size > datagram_bytes(slot_of(connection))))
        return false;
    if (message.size > udp->limits.queued_bytes - connection->queued_bytes) {
        if (reliable)
            ls_udp_fail(connection, LS_CLOSE_BACKLOG);
        return false;
    }
    if (!reliable && ls_udp_direct_send(connection, slot_of(connection), message))
        return true;
    udp->unflushed = true;
    // Unsequenced, since ENet would drop a sequenced datagram that a later one overtook.
    ENetPacket *packet =
        enet_packet_create(message.data, message.size,
                           reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED);
    LS_ASSERT(packet);
    packet->userData = connection;
    packet->freeCallback = uncount_packet;
    connection->queued_bytes += (uint32_t)message.size;
    // ENet has one limit for both directions, and ours is for what peers send.
    udp->host->maximumPacketSize = message.size;
    bool queued = enet_peer_send(slot_of(connection), (uint8_t)channel, packet) == 0;
    udp->host->maximumPacketSize = udp->limits.message_bytes;
    if (!queued)
        enet_packet_destroy(packet);
    return queued;
}

static void udp_flush(ls_transport *transport) {
    ls_udp *udp = udp_of(transport);
    ls_udp_direct_flush(udp);
    // ENet would visit every peer. What it has queued by itself goes with the next drain.
    if (udp->listening && !udp->unflushed)
        return;
    udp->unflushed = false;
    ls_udp_steady_clock();
    enet_host_flush(udp->host);
    pass_on(udp);
}

static void udp_attach(ls_transport *transport, ls_peer peer, void *user) {
    ls_udp_connection *connection = connection_of(transport, peer);
    if (connection)
        connection->user = user;
}

static void udp_close(ls_transport *transport, ls_peer peer) {
    ls_udp_connection *connection = connection_of(transport, peer);
    if (connection && connection->phase == LS_UDP_OPEN) {
        enet_peer_disconnect_later(slot_of(connection), LS_CLOSE_NORMAL);
        linger(connection);
    } else if (connection) {
        drop(connection, connection->phase == LS_UDP_FAILED ? connection->reason : LS_CLOSE_NORMAL);
    }
}

static bool udp_info(ls_transport *transport, ls_peer peer, ls_peer_info *info) {
    const ls_udp_connection *connection = connection_of(transport, peer);
    if (!connection || connection->phase != LS_UDP_OPEN)
        return false;
    const ENetPeer *slot = slot_of(connection);
    ls_endpoint endpoint = endpoint_of(connection->owner, slot);
    *info = (ls_peer_info){
        .datagram_bytes = datagram_bytes(slot),
        .queued_bytes = connection->queued_bytes,
        .port = endpoint.port,
    };
    memcpy(info->address, endpoint.address, sizeof info->address);
    return true;
}

static uint32_t timeout_ms(const ls_udp *udp) {
    if (udp->cut_short || udp->rounds || udp->in_phase[LS_UDP_FAILED])
        return 0;
    bool idle =
        udp->host->peerCount == 1 && udp->host->peers[0].state == ENET_PEER_STATE_DISCONNECTED;
    uint64_t due_ns = udp->serviced_ns + (idle ? LS_NS_PER_S : TIMER_MS * LS_NS_PER_MS);
    // The caller watches only the relay's socket, and on macOS loopback does not deliver at once.
    if (udp->relayed)
        due_ns = udp->serviced_ns + LS_NS_PER_MS;
    if (udp->relay)
        due_ns = ls_min_u64(due_ns, ls_relay_next_due_ns(udp->relay));
    uint64_t now_ns = ls_now_ns();
    return due_ns <= now_ns ? 0 : (uint32_t)((due_ns - now_ns + LS_NS_PER_MS - 1) / LS_NS_PER_MS);
}

static ls_transport_status udp_status(ls_transport *transport) {
    ls_udp *udp = udp_of(transport);
    collect_totals(udp);
    ls_transport_status status = udp->totals;
    status.descriptor = udp->relay ? ls_relay_descriptor(udp->relay) : (intptr_t)udp->host->socket;
    status.second_descriptor = udp->gateway ? ls_gateway_descriptor(udp->gateway) : LS_NO_SOCKET;
    status.timeout_ms = timeout_ms(udp);
    status.peers = udp->in_phase[LS_UDP_OPEN];
    status.closing = udp->in_phase[LS_UDP_CLOSING];
    status.rest_ms = udp->cut_short ? 0 : ls_min_u32(status.peers / PEERS_A_REST_MS, MAX_REST_MS);
    return status;
}

static void udp_destroy(ls_transport *transport) {
    ls_udp *udp = udp_of(transport);
    release_delivered(udp);
    if (udp->found.type == ENET_EVENT_TYPE_RECEIVE)
        enet_packet_destroy(udp->found.packet);
    ls_udp_direct_free(udp);
    ls_udp_steady_clock();
    for (size_t slot = 0; slot < udp->host->peerCount; slot++)
        enet_peer_disconnect_now(&udp->host->peers[slot], LS_CLOSE_NORMAL);
    if (udp->relay)
        ls_relay_destroy(udp->relay);
    if (udp->gateway)
        ls_gateway_destroy(udp->gateway);
    enet_host_destroy(udp->host);
    ls_free(udp->connections);
    ls_free(udp);
}

const ls_transport_calls ls_udp_calls = {
    .next = udp_next,
    .send = udp_send,
    .flush = udp_flush,
    .attach = udp_attach,
    .close = udp_close,
    .info = udp_info,
    .status = udp_status,
    .destroy = udp_destroy,
};
