// The transport over ENet, on IPv4 and IPv6. It is not encrypted by itself.
#ifndef LS_TRANSPORT_UDP_H
#define LS_TRANSPORT_UDP_H

#include "os/socket.h"
#include "transport/transport.h"

// ENet has 4,095 slots. The rest are for telling surplus peers why they are refused.
#define LS_UDP_MAX_PEERS 4000
// What a listener asks of the kernel. With less, a burst from thousands of peers is partly lost.
#define LS_UDP_SOCKET_BUFFER_BYTES (4U << 20)

// A bad link, made on purpose. It acts on whole datagrams below ENet. All zeros is a good link.
typedef struct ls_impairment {
    uint32_t lag_ms;    // Added to the round trip, half in each direction.
    uint32_t jitter_ms; // Each datagram waits up to this much more, so some are reordered.
    double loss;        // The share dropped in each direction, from 0 to 1.
    uint64_t seed;
} ls_impairment;

typedef struct ls_udp_listener {
    ls_transport *transport;
    uint16_t port;
    uint32_t socket_buffer_bytes; // Warn if it is below LS_UDP_SOCKET_BUFFER_BYTES.
} ls_udp_listener;

// Port 0 picks a free one. A name stands for its first address, and :: for all of both families.
bool ls_udp_listen(const char *address, uint16_t port, ls_transport_limits limits,
                   ls_udp_listener *listener, ls_error *error);

// A transport with its own socket and one peer, whose first event is LS_PEER_CONNECTED or
// LS_PEER_CLOSED.
ls_transport *ls_udp_connect(ls_endpoint server, ls_transport_limits limits,
                             ls_impairment impairment, ls_error *error);

#endif
