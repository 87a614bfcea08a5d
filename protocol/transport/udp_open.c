// Making the ENet transport's sockets.
#include "base/memory.h"
#include "os/clock.h"
#include "transport/udp_state.h"

#define SPARE_SLOTS (ENET_PROTOCOL_MAXIMUM_PEER_ID - LS_UDP_MAX_PEERS)

static ls_socket socket_of(const ls_udp *udp) {
    return (ls_socket){.handle = (intptr_t)udp->host->socket};
}

// Its socket is not bound yet. NULL if a socket fails.
static ls_udp *create(uint32_t slots, ls_transport_limits limits) {
    // Ours replaces ENet's, which a child process would inherit. Opening it also starts Winsock,
    // which is all that we would need of enet_initialize.
    ls_socket socket;
    ENetHost *host = ls_socket_open(&socket, LS_SOCKET_UDP, false)
                         ? enet_host_create(NULL, slots, LS_CHANNEL_COUNT, 0, 0)
                         : NULL;
    if (!host) {
        ls_socket_close(&socket);
        return NULL;
    }
    enet_socket_destroy(host->socket);
    host->socket = (ENetSocket)socket.handle;
    ls_udp *udp = LS_NEW(ls_udp);
    *udp = (ls_udp){
        .base = {&ls_udp_calls},
        .host = host,
        .limits = limits,
        .connections = ls_allocate(slots, sizeof *udp->connections),
        .slot_count = slots,
        .in_phase = {[LS_UDP_FREE] = slots},
        .now_ns = ls_now_ns(),
    };
    for (uint32_t slot = 0; slot < slots; slot++) {
        udp->connections[slot] =
            (ls_udp_connection){.owner = udp, .generation = 1, .heard_ns = udp->now_ns};
        host->peers[slot].data = &udp->connections[slot];
    }
    host->peerCount = 1;
    host->peers[0].mtu = host->mtu = limits.mtu; // Releases of ENet differ in which they read.
    host->intercept = ls_udp_filter;
    host->duplicatePeers = (size_t)ls_min_u32(limits.peers_per_address, slots) + SPARE_SLOTS;
    host->maximumPacketSize = limits.message_bytes;
    // Enough for a whole message, the window behind it, and what one call reads from the socket.
    host->maximumWaitingData =
        (size_t)limits.message_bytes + ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE + (size_t)256 * LS_MAX_MTU;
    return udp;
}

static bool check_mtu(uint32_t mtu, ls_error *error) {
    return (mtu >= LS_MIN_MTU && mtu <= LS_MAX_MTU) ||
           LS_FAIL(error, LS_ERROR_INVALID, "the MTU must be %d to %d bytes, not %u", LS_MIN_MTU,
                   LS_MAX_MTU, mtu);
}

static bool bind_listener(ls_udp *udp, ls_endpoint *local) {
    if (ls_address_is_ipv4(local->address) && !ls_address_is_any(local->address))
        return ls_socket_bind(socket_of(udp), local);
    udp->gateway = ls_gateway_create(local, udp->host, LS_UDP_SOCKET_BUFFER_BYTES);
    return udp->gateway;
}

bool ls_udp_listen(const char *address, uint16_t port, ls_transport_limits limits,
                   ls_udp_listener *listener, ls_error *error) {
    limits = ls_transport_limits_or_defaults(limits);
    if (limits.peers > LS_UDP_MAX_PEERS)
        return LS_FAIL(error, LS_ERROR_LIMIT, "one UDP port takes at most %d peers, not %u",
                       LS_UDP_MAX_PEERS, limits.peers);
    ls_endpoints local;
    if (!check_mtu(limits.mtu, error) || !ls_endpoints_look_up(address, port, &local, error))
        return false;
    ls_udp *udp = create(limits.peers + SPARE_SLOTS, limits);
    if (!udp || !bind_listener(udp, local.items)) {
        ls_socket_failure failure = ls_socket_last_failure();
        ls_transport_destroy(udp ? &udp->base : NULL);
        if (failure.address_in_use)
            return LS_FAIL(error, LS_ERROR_SYSTEM,
                           "UDP port %u on %s is already in use; choose another port, or 0 for any",
                           port, address);
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot listen on UDP port %u of %s: %s", port,
                       address, failure.text);
    }
    udp->listening = true;
    *listener = (ls_udp_listener){
        .transport = &udp->base,
        .port = local.items[0].port,
        .socket_buffer_bytes = ls_socket_set_buffers(socket_of(udp), LS_UDP_SOCKET_BUFFER_BYTES)};
    return true;
}

// Replaces `server` with the address of a relay to it.
static bool start_relay(ls_udp *udp, ls_impairment impairment, ls_endpoint *server) {
    ls_endpoint local = ls_endpoint_loopback(0);
    if (ls_socket_bind(socket_of(udp), &local))
        udp->relay = ls_relay_create(impairment, local, *server, server);
    return udp->relay;
}

ls_transport *ls_udp_connect(ls_endpoint server, ls_transport_limits limits,
                             ls_impairment impairment, ls_error *error) {
    limits = ls_transport_limits_or_defaults(limits);
    if (!check_mtu(limits.mtu, error))
        return NULL;
    // A server that listens everywhere prints such an address, and answers it from loopback.
    if (ls_address_is_any(server.address))
        server = ls_endpoint_loopback(server.port);
    bool relayed = impairment.lag_ms || impairment.jitter_ms || impairment.loss > 0 ||
                   !ls_address_is_ipv4(server.address);
    ls_udp *udp = create(1, limits);
    if (!udp || (relayed && !start_relay(udp, impairment, &server))) {
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot open a UDP socket: %s",
                     ls_socket_last_failure().text);
        ls_transport_destroy(udp ? &udp->base : NULL);
        return NULL;
    }
    (void)ls_socket_set_buffers(socket_of(udp), ENET_HOST_RECEIVE_BUFFER_SIZE);
    ENetAddress address = {.host = ls_endpoint_ipv4(&server), .port = server.port};
    ENetPeer *peer = enet_host_connect(udp->host, &address, LS_CHANNEL_COUNT, 0);
    LS_ASSERT(peer);
    ls_udp_set_phase(peer->data, LS_UDP_CONNECTING);
    ls_transport_flush(&udp->base);
    return &udp->base;
}
