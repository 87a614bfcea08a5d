// Making the ENet transport's sockets.
#include "base/memory.h"
#include "os/clock.h"
#include "transport/udp_state.h"

#include <errno.h>
#include <fcntl.h>

#define SPARE_SLOTS (ENET_PROTOCOL_MAXIMUM_PEER_ID - LS_UDP_MAX_PEERS)

// ENet needs no enet_initialize on POSIX. NULL with errno set.
static ls_udp *create(const ENetAddress *local, uint32_t slots, ls_transport_limits limits) {
    ENetHost *host = enet_host_create(local, slots, LS_CHANNEL_COUNT, 0, 0);
    if (!host)
        return NULL;
    (void)fcntl(host->socket, F_SETFD, FD_CLOEXEC);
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
    host->intercept = ls_udp_filter;
    host->duplicatePeers = (size_t)ls_min_u32(limits.peers_per_address, slots) + SPARE_SLOTS;
    host->maximumPacketSize = limits.message_bytes;
    // Enough for a whole message, the window behind it, and what one call reads from the socket.
    host->maximumWaitingData = (size_t)limits.message_bytes + ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE +
                               (size_t)256 * LS_UDP_MAX_MTU;
    return udp;
}

static bool resolve(const char *name, uint16_t port, ENetAddress *address, ls_error *error) {
    *address = (ENetAddress){.port = port};
    if (strchr(name, ':'))
        return LS_FAIL(error, LS_ERROR_INVALID, "\"%s\": UDP connections are IPv4 only", name);
    if (enet_address_set_host_ip(address, name) != 0 &&
        (!*name || enet_address_set_host(address, name) != 0))
        return LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" is not an IPv4 address or a known host",
                       name);
    return true;
}

static uint32_t raise_socket_buffers(ENetSocket socket) {
    int bytes = 0;
    socklen_t size = sizeof bytes;
    enet_socket_set_option(socket, ENET_SOCKOPT_SNDBUF, LS_UDP_SOCKET_BUFFER_BYTES);
    enet_socket_set_option(socket, ENET_SOCKOPT_RCVBUF, LS_UDP_SOCKET_BUFFER_BYTES);
    (void)getsockopt(socket, SOL_SOCKET, SO_RCVBUF, &bytes, &size);
    return (uint32_t)bytes / 2; // Linux reports twice what it granted.
}

bool ls_udp_listen(const char *address, uint16_t port, ls_transport_limits limits,
                   ls_udp_listener *listener, ls_error *error) {
    limits = ls_transport_limits_or_defaults(limits);
    if (limits.peers > LS_UDP_MAX_PEERS)
        return LS_FAIL(error, LS_ERROR_LIMIT, "one UDP port takes at most %d peers, not %u",
                       LS_UDP_MAX_PEERS, limits.peers);
    ENetAddress local;
    if (!resolve(address, port, &local, error))
        return false;
    ls_udp *udp = create(&local, limits.peers + SPARE_SLOTS, limits);
    if (!udp && errno == EADDRINUSE)
        return LS_FAIL(error, LS_ERROR_SYSTEM,
                       "UDP port %u on %s is already in use; choose another port, or 0 for any",
                       port, address);
    if (!udp)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot listen on UDP %s:%u: %s", address, port,
                       strerror(errno));
    udp->listening = true;
    *listener = (ls_udp_listener){.transport = &udp->base,
                                  .port = udp->host->address.port,
                                  .socket_buffer_bytes = raise_socket_buffers(udp->host->socket)};
    return true;
}

ls_transport *ls_udp_connect(const char *host, uint16_t port, ls_transport_limits limits,
                             ls_impairment impairment, ls_error *error) {
    ENetAddress server;
    if (!resolve(host, port, &server, error))
        return NULL;
    const ENetAddress loopback = {.host = ENET_HOST_TO_NET_32(INADDR_LOOPBACK)};
    // A server that listens everywhere prints this address, and answers it from loopback.
    if (server.host == ENET_HOST_ANY)
        server.host = loopback.host;
    bool impaired = impairment.lag_ms || impairment.jitter_ms || impairment.loss > 0;
    ls_udp *udp = create(impaired ? &loopback : NULL, 1, ls_transport_limits_or_defaults(limits));
    if (udp && impaired)
        udp->relay = ls_relay_create(impairment, udp->host->address, server, &server);
    if (!udp || (impaired && !udp->relay)) {
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot open a UDP socket: %s", strerror(errno));
        ls_transport_destroy(udp ? &udp->base : NULL);
        return NULL;
    }
    ENetPeer *peer = enet_host_connect(udp->host, &server, LS_CHANNEL_COUNT, 0);
    LS_ASSERT(peer);
    ls_udp_set_phase(peer->data, LS_UDP_CONNECTING);
    ls_transport_flush(&udp->base);
    return &udp->base;
}
