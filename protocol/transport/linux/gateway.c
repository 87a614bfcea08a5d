#include "transport/gateway.h"

#include "base/memory.h"
#include "os/server_socket.h"

#define FIRST_ROUTE_ADDRESS UINT32_C(0x7f400000)
// So many datagrams fit the smallest buffer that Linux grants by default.
#define BATCH 128
// Routes are reused in turn, so with these spare, none changes hands while ENet has yet to read it.
#define SPARE_ROUTES (4 * BATCH)

typedef struct route {
    ls_endpoint client, dialled;
    uint64_t search; // The last search for a free route that found this one in use.
} route;

struct ls_gateway {
    ENetHost *host;
    ls_socket front, back;
    ls_endpoint enet; // Where ENet's socket is bound.
    uint16_t back_port;
    uint32_t buffer_bytes;
    route *routes;
    uint32_t route_count, next_route;
    uint64_t searches;
    uint32_t unread, unpassed; // At most this many wait in ENet's socket, and in the back socket.
    bool used;                 // Any client has come this way.
};

static ls_socket enet_socket_of(const ls_gateway *gateway) {
    return (ls_socket){.handle = gateway->host->socket};
}

static route *route_at(const ls_gateway *gateway, uint32_t address) {
    uint32_t index = ENET_NET_TO_HOST_32(address) - FIRST_ROUTE_ADDRESS;
    return index < gateway->route_count ? &gateway->routes[index] : NULL;
}

// No other local program can send from the back socket's port, so this cannot be feigned.
static route *route_of(const ls_gateway *gateway, ENetAddress peer) {
    return peer.port == gateway->back_port ? route_at(gateway, peer.host) : NULL;
}

const ls_endpoint *ls_gateway_client(const ls_gateway *gateway, ENetAddress peer) {
    const route *found = route_of(gateway, peer);
    return found ? &found->client : NULL;
}

// A route that one of ENet's peers uses is never taken, so a flood of requests harms no client.
static route *route_for_newcomer(ls_gateway *gateway, const route *wanted) {
    for (route *known = gateway->routes; known < gateway->routes + gateway->route_count; known++)
        if (ls_endpoint_equal(&known->client, &wanted->client) &&
            ls_endpoint_equal(&known->dialled, &wanted->dialled))
            return known;
    gateway->searches++;
    for (size_t slot = 0; slot < gateway->host->peerCount; slot++) {
        const ENetPeer *peer = &gateway->host->peers[slot];
        route *taken = route_of(gateway, peer->address);
        if (taken && peer->state != ENET_PEER_STATE_DISCONNECTED)
            taken->search = gateway->searches;
    }
    route *unused;
    do {
        unused = &gateway->routes[gateway->next_route];
        gateway->next_route = (gateway->next_route + 1) % gateway->route_count;
    } while (unused->search == gateway->searches);
    *unused = *wanted;
    gateway->used = true;
    return unused;
}

// A datagram starts with the number of the slot that it is for, so no table of addresses is needed.
static route *route_for(ls_gateway *gateway, const uint8_t *datagram, const route *wanted) {
    unsigned slot = ((unsigned)datagram[0] << 8 | datagram[1]) & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID)
        return route_for_newcomer(gateway, wanted);
    route *known = slot < gateway->host->peerCount
                       ? route_of(gateway, gateway->host->peers[slot].address)
                       : NULL;
    return known && ls_endpoint_equal(&known->client, &wanted->client) ? known : NULL;
}

// For when the machine has lost the address of ENet's socket. The peers that dialled that address
// can no longer be reached, and one failed send would make ENet skip every later peer.
static void move_enet_to_loopback(ls_gateway *gateway) {
    ls_socket socket;
    ls_endpoint local = ls_endpoint_loopback(0);
    if (ls_socket_open(&socket, LS_SOCKET_UDP, false) && ls_socket_bind(socket, &local) &&
        ls_socket_replace(enet_socket_of(gateway), socket)) {
        (void)ls_socket_set_buffers(socket, gateway->buffer_bytes);
        gateway->enet = local;
        // Until they time out, what is sent to them goes to the back socket, which drops it.
        for (size_t slot = 0; slot < gateway->host->peerCount; slot++)
            if (!route_of(gateway, gateway->host->peers[slot].address))
                gateway->host->peers[slot].address =
                    (ENetAddress){ls_endpoint_ipv4(&local), gateway->back_port};
    }
    ls_socket_close(&socket);
}

bool ls_gateway_pass_in(ls_gateway *gateway) {
    uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
    for (uint32_t count = 0; count < BATCH && gateway->unread < BATCH; count++) {
        route wanted = {0};
        int size = ls_socket_receive_at(gateway->front, bytes, sizeof bytes, &wanted.client,
                                        &wanted.dialled);
        if (size < 0)
            return true;
        const route *found =
            (size_t)size > sizeof(ENetProtocolHeader) ? route_for(gateway, bytes, &wanted) : NULL;
        if (!found)
            continue;
        uint32_t address = FIRST_ROUTE_ADDRESS + (uint32_t)(found - gateway->routes);
        ls_endpoint source = ls_endpoint_from_ipv4(ENET_HOST_TO_NET_32(address), 0);
        if (ls_socket_send_from(gateway->back, (ls_bytes){bytes, (size_t)size}, &gateway->enet,
                                &source))
            gateway->unread++;
        else if (!ls_socket_last_failure().transient &&
                 !ls_address_is_loopback(gateway->enet.address))
            move_enet_to_loopback(gateway);
    }
    return false;
}

void ls_gateway_note_read(ls_gateway *gateway, const ENetAddress *peer) {
    if (!peer)
        gateway->unread = 0;
    else if (gateway->unread && route_of(gateway, *peer))
        gateway->unread--;
}

bool ls_gateway_send(const ls_gateway *gateway, ENetAddress peer, ls_bytes datagram) {
    const route *found = route_of(gateway, peer);
    if (found)
        (void)ls_socket_send_from(gateway->front, datagram, &found->client, &found->dialled);
    return found;
}

void ls_gateway_pass_out(ls_gateway *gateway) {
    uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
    gateway->unpassed = 0;
    for (uint32_t count = 0; gateway->used && count < 4 * BATCH; count++) {
        ls_endpoint from = {0}, to = {0};
        int size = ls_socket_receive_at(gateway->back, bytes, sizeof bytes, &from, &to);
        if (size < 0)
            return;
        const route *found = route_at(gateway, ls_endpoint_ipv4(&to));
        if (size && found && ls_endpoint_equal(&from, &gateway->enet))
            (void)ls_socket_send_from(gateway->front, (ls_bytes){bytes, (size_t)size},
                                      &found->client, &found->dialled);
    }
}

// One call of ENet may send thousands of datagrams, which would overflow the back socket. It calls
// its compressor before each, so we install one that empties the socket and compresses nothing.
static size_t before_send(void *self, const ENetBuffer *parts LS_UNUSED, size_t count LS_UNUSED,
                          size_t size LS_UNUSED, enet_uint8 *out LS_UNUSED,
                          size_t capacity LS_UNUSED) {
    ls_gateway *gateway = self;
    if (gateway->unpassed == BATCH)
        ls_gateway_pass_out(gateway);
    gateway->unpassed++;
    return 0;
}

static bool open_socket(const ls_gateway *gateway, ls_socket *socket, ls_endpoint *local) {
    if (!ls_socket_open(socket, LS_SOCKET_UDP, !ls_address_is_ipv4(local->address)))
        return false;
    (void)ls_socket_set_buffers(*socket, gateway->buffer_bytes);
    return ls_socket_report_destinations(*socket) && ls_socket_bind(*socket, local);
}

static bool bind_enet(ls_gateway *gateway, const ls_endpoint *local) {
    if (ls_address_is_any(local->address) && ls_first_interface(&gateway->enet)) {
        gateway->enet.port = local->port;
        if (ls_socket_bind_beside(enet_socket_of(gateway), gateway->front, &gateway->enet))
            return true;
    }
    gateway->enet = ls_endpoint_loopback(0);
    return ls_socket_bind(enet_socket_of(gateway), &gateway->enet);
}

ls_gateway *ls_gateway_create(ls_endpoint *local, ENetHost *host, uint32_t buffer_bytes) {
    ls_gateway *gateway = LS_NEW(ls_gateway);
    *gateway = (ls_gateway){.host = host,
                            .front = {.handle = LS_NO_SOCKET},
                            .back = {.handle = LS_NO_SOCKET},
                            .buffer_bytes = buffer_bytes,
                            .route_count = ENET_PROTOCOL_MAXIMUM_PEER_ID + SPARE_ROUTES};
    gateway->routes = ls_allocate(gateway->route_count, sizeof *gateway->routes);
    ls_endpoint back = ls_endpoint_from_ipv4(ENET_HOST_ANY, 0);
    if (!open_socket(gateway, &gateway->front, local) ||
        !open_socket(gateway, &gateway->back, &back) || !bind_enet(gateway, local)) {
        ls_gateway_destroy(gateway);
        return NULL;
    }
    // A sandbox may refuse the filter. ls_gateway_pass_out ignores strangers in any case.
    (void)ls_socket_keep_to_loopback(gateway->back);
    gateway->back_port = back.port;
    enet_host_compress(host, &(ENetCompressor){.context = gateway, .compress = before_send});
    return gateway;
}

void ls_gateway_destroy(ls_gateway *gateway) {
    ls_gateway_pass_out(gateway);
    enet_host_compress(gateway->host, NULL);
    ls_socket_close(&gateway->front);
    ls_socket_close(&gateway->back);
    ls_free(gateway->routes);
    ls_free(gateway);
}

intptr_t ls_gateway_descriptor(const ls_gateway *gateway) { return gateway->front.handle; }
