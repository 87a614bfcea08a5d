// A listener and its clients in one thread, each with a record of its events.
#ifndef LS_TESTS_TRANSPORT_ENDS_H
#define LS_TESTS_TRANSPORT_ENDS_H

#include "os/clock.h"
#include "support/test.h"
#include "transport/udp_state.h"

typedef struct end {
    ls_transport *transport;
    bool stalled; // It is not serviced.
    ls_peer peer; // The latest to connect.
    uint32_t connects, closes, messages[LS_CHANNEL_COUNT];
    ls_close_reason reason;
    void *user;
    ls_buffer received[LS_CHANNEL_COUNT]; // All messages, end to end.
} end;

typedef struct network {
    end server, clients[300];
    uint32_t client_count;
    uint16_t port;
    const char *dialled; // The address that the next client dials.
} network;

network *network_open(const char *address, ls_transport_limits limits);
// On loopback, with these limits.
#define OPEN(...) network_open("127.0.0.1", (ls_transport_limits){__VA_ARGS__})
void network_close(network *net);
end *add_client(network *net, ls_transport_limits limits, ls_impairment impairment);
// Returns once both ends know of the connection.
end *connect_client(network *net);
// Drains each end once, and rests briefly if nothing happened.
void service(network *net);
ls_peer_info info_of(const end *self);
bool send_text(const end *self, ls_channel channel, const char *text);
bool send_zeros(const end *self, ls_channel channel, size_t size);

// A plain socket on loopback, for datagrams that no transport would send.
ENetAddress loopback(uint16_t port);
ENetSocket open_socket(ENetAddress *address);
void send_raw(ENetSocket socket, ENetAddress to, void *bytes, size_t size);

#define SERVICE_UNTIL(net, condition)                                                              \
    for (uint64_t deadline_ns = ls_now_ns() + 60 * LS_NS_PER_S; !(condition); service(net))        \
        if (ls_now_ns() > deadline_ns)                                                             \
    fail_msg("never came true: %s", #condition)

#endif
