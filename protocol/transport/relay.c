#include "transport/relay.h"

#include "base/memory.h"
#include "os/clock.h"

#include <enet/enet.h>
#include <lockstep/random.h>

enum { TO_SERVER, TO_CLIENT, DIRECTIONS };

typedef struct delayed {
    uint64_t due_ns;
    int direction;
    uint8_t *bytes;
    size_t size;
} delayed;

struct ls_relay {
    ls_impairment impairment;
    ls_socket socket;
    ls_endpoint destinations[DIRECTIONS];
    // Each direction has its own random sequence, so the seed and a datagram's position decide its
    // loss and delay.
    uint64_t sequences[DIRECTIONS];
    delayed *waiting; // The soonest first.
    uint32_t count, capacity;
};

ls_relay *ls_relay_create(ls_impairment impairment, ls_endpoint client, ls_endpoint server,
                          ls_endpoint *relay_address) {
    bool ipv6 = !ls_address_is_ipv4(server.address);
    ls_endpoint local = {0};
    if (!ipv6)
        local = ls_address_is_loopback(server.address) ? ls_endpoint_loopback(0)
                                                       : ls_endpoint_from_ipv4(0, 0);
    ls_socket socket;
    if (!ls_socket_open(&socket, LS_SOCKET_UDP, ipv6) || !ls_socket_bind(socket, &local)) {
        ls_socket_close(&socket);
        return NULL;
    }
    (void)ls_socket_set_buffers(socket, ENET_HOST_RECEIVE_BUFFER_SIZE);
    *relay_address = ls_endpoint_loopback(local.port);
    ls_relay *relay = LS_NEW(ls_relay);
    *relay = (ls_relay){
        .impairment = impairment,
        .socket = socket,
        .destinations = {[TO_SERVER] = server, [TO_CLIENT] = client},
        .sequences = {ls_mix64(impairment.seed), ls_mix64(~impairment.seed)},
    };
    return relay;
}

static uint32_t next_random(ls_relay *relay, int direction) {
    relay->sequences[direction] += UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(ls_mix64(relay->sequences[direction]) >> 32);
}

static void enqueue(ls_relay *relay, int direction, ls_bytes datagram, uint64_t now_ns) {
    const ls_impairment *impairment = &relay->impairment;
    bool lost = next_random(relay, direction) < impairment->loss * 0x1p32;
    double jitter_ms = next_random(relay, direction) * 0x1p-32 * impairment->jitter_ms;
    if (lost || relay->count == LS_RELAY_MAX_WAITING)
        return;
    delayed item = {
        .due_ns = now_ns + (uint64_t)((impairment->lag_ms / 2.0 + jitter_ms) * LS_NS_PER_MS),
        .direction = direction,
        .bytes = ls_allocate(datagram.size, 1),
        .size = datagram.size,
    };
    memcpy(item.bytes, datagram.data, datagram.size);
    LS_RESERVE(relay->waiting, relay->capacity, relay->count + 1);
    uint32_t at = relay->count++;
    for (; at > 0 && relay->waiting[at - 1].due_ns > item.due_ns; at--)
        relay->waiting[at] = relay->waiting[at - 1];
    relay->waiting[at] = item;
}

static void take_arrivals(ls_relay *relay, uint64_t now_ns) {
    uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
    for (int i = 0; i < LS_RELAY_MAX_WAITING; i++) {
        ls_endpoint from;
        int size = ls_socket_receive(relay->socket, bytes, sizeof bytes, &from);
        if (size < 0)
            return;
        if (size && ls_endpoint_equal(&from, &relay->destinations[TO_CLIENT]))
            enqueue(relay, TO_SERVER, (ls_bytes){bytes, (size_t)size}, now_ns);
        else if (size && ls_endpoint_equal(&from, &relay->destinations[TO_SERVER]))
            enqueue(relay, TO_CLIENT, (ls_bytes){bytes, (size_t)size}, now_ns);
    }
}

uint32_t ls_relay_service(ls_relay *relay, uint64_t now_ns) {
    take_arrivals(relay, now_ns);
    uint32_t sent = 0, to_client = 0;
    for (; sent < relay->count && relay->waiting[sent].due_ns <= now_ns; sent++) {
        delayed *item = &relay->waiting[sent];
        (void)ls_socket_send(relay->socket, (ls_bytes){item->bytes, item->size},
                             &relay->destinations[item->direction]);
        to_client += item->direction == TO_CLIENT;
        ls_free(item->bytes);
    }
    relay->count -= sent;
    if (sent)
        memmove(relay->waiting, relay->waiting + sent, relay->count * sizeof *relay->waiting);
    return to_client;
}

void ls_relay_destroy(ls_relay *relay) {
    relay->impairment.lag_ms = relay->impairment.jitter_ms = 0;
    (void)ls_relay_service(relay, UINT64_MAX);
    ls_socket_close(&relay->socket);
    ls_free(relay->waiting);
    ls_free(relay);
}

intptr_t ls_relay_descriptor(const ls_relay *relay) { return relay->socket.handle; }

uint64_t ls_relay_next_due_ns(const ls_relay *relay) {
    return relay->count ? relay->waiting[0].due_ns : UINT64_MAX;
}
