#include "transport/relay.h"

#include "base/memory.h"
#include "os/clock.h"

#include <lockstep/random.h>

enum { TO_SERVER, TO_CLIENT, DIRECTIONS };

typedef struct delayed {
    uint64_t due_ns;
    int direction;
    ENetBuffer bytes;
} delayed;

struct ls_relay {
    ls_impairment impairment;
    ENetSocket socket;
    ENetAddress destinations[DIRECTIONS];
    // Each direction has its own random sequence, so the seed and a datagram's position decide its
    // loss and delay.
    uint64_t sequences[DIRECTIONS];
    delayed *waiting; // The soonest first.
    uint32_t count, capacity;
};

ls_relay *ls_relay_create(ls_impairment impairment, ENetAddress client, ENetAddress server,
                          ENetAddress *relay_address) {
    ENetSocket socket = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    if (socket == ENET_SOCKET_NULL)
        return NULL;
    ENetAddress local = {.host = server.host == client.host ? client.host : ENET_HOST_ANY};
    if (enet_socket_bind(socket, &local) != 0 ||
        enet_socket_get_address(socket, relay_address) != 0) {
        enet_socket_destroy(socket);
        return NULL;
    }
    enet_socket_set_option(socket, ENET_SOCKOPT_NONBLOCK, 1);
    enet_socket_set_option(socket, ENET_SOCKOPT_RCVBUF, ENET_HOST_RECEIVE_BUFFER_SIZE);
    relay_address->host = client.host;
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
        .bytes = {.data = ls_allocate(datagram.size, 1), .dataLength = datagram.size},
    };
    memcpy(item.bytes.data, datagram.data, datagram.size);
    LS_RESERVE(relay->waiting, relay->capacity, relay->count + 1);
    uint32_t at = relay->count++;
    for (; at > 0 && relay->waiting[at - 1].due_ns > item.due_ns; at--)
        relay->waiting[at] = relay->waiting[at - 1];
    relay->waiting[at] = item;
}

static bool same_address(ENetAddress a, ENetAddress b) {
    return a.host == b.host && a.port == b.port;
}

static void take_arrivals(ls_relay *relay, uint64_t now_ns) {
    uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
    ENetBuffer buffer = {.data = bytes, .dataLength = sizeof bytes};
    for (int i = 0; i < LS_RELAY_MAX_WAITING; i++) {
        ENetAddress from = {0};
        int size = enet_socket_receive(relay->socket, &from, &buffer, 1);
        if (size <= 0)
            return;
        if (same_address(from, relay->destinations[TO_CLIENT]))
            enqueue(relay, TO_SERVER, (ls_bytes){bytes, (size_t)size}, now_ns);
        else if (same_address(from, relay->destinations[TO_SERVER]))
            enqueue(relay, TO_CLIENT, (ls_bytes){bytes, (size_t)size}, now_ns);
    }
}

static void send_due(ls_relay *relay, uint64_t now_ns) {
    uint32_t sent = 0;
    for (; sent < relay->count && relay->waiting[sent].due_ns <= now_ns; sent++) {
        delayed *item = &relay->waiting[sent];
        enet_socket_send(relay->socket, &relay->destinations[item->direction], &item->bytes, 1);
        free(item->bytes.data);
    }
    relay->count -= sent;
    if (sent)
        memmove(relay->waiting, relay->waiting + sent, relay->count * sizeof *relay->waiting);
}

void ls_relay_service(ls_relay *relay, uint64_t now_ns) {
    take_arrivals(relay, now_ns);
    send_due(relay, now_ns);
}

void ls_relay_destroy(ls_relay *relay) {
    take_arrivals(relay, 0);
    send_due(relay, UINT64_MAX);
    enet_socket_destroy(relay->socket);
    free(relay->waiting);
    free(relay);
}

int ls_relay_fd(const ls_relay *relay) { return relay->socket; }

uint64_t ls_relay_next_due_ns(const ls_relay *relay) {
    return relay->count ? relay->waiting[0].due_ns : UINT64_MAX;
}
