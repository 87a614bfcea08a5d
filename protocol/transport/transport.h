// Messages to and from peers, whatever carries them. Nothing here blocks, and a transport belongs
// to one thread at a time.
#ifndef LS_TRANSPORT_TRANSPORT_H
#define LS_TRANSPORT_TRANSPORT_H

#include "base/buffer.h"
#include "base/channel.h"

// One connection of one transport. Calls on a peer that has gone do nothing.
typedef uint64_t ls_peer;
#define LS_NO_PEER UINT64_C(0)

// ENet carries these numbers as the data of its disconnect command.
typedef enum ls_close_reason {
    LS_CLOSE_NORMAL,
    LS_CLOSE_FULL,
    LS_CLOSE_ADDRESS_LIMIT,
    LS_CLOSE_BACKLOG,
    LS_CLOSE_TOO_LARGE,
    LS_CLOSE_TIMEOUT,
    LS_CLOSE_UNREACHABLE, // A connection that we began was never answered.
    LS_CLOSE_REASONS
} ls_close_reason;

const char *ls_close_reason_text(ls_close_reason reason);

typedef enum ls_transport_event_kind {
    LS_PEER_CONNECTED,
    LS_PEER_MESSAGE,
    LS_PEER_CLOSED // The peer's last event. There is none for a peer that the caller closed.
} ls_transport_event_kind;

typedef struct ls_transport_event {
    ls_transport_event_kind kind;
    ls_peer peer;
    void *user; // What ls_transport_attach gave the peer, or NULL.
    ls_channel channel;
    ls_bytes message; // Lasts until the next ls_transport_next.
    ls_close_reason reason;
} ls_transport_event;

// With the headers of IPv6 and UDP, the default fits the 1,280 bytes that every IPv6 path carries.
#define LS_DEFAULT_MTU 1200
#define LS_MIN_MTU 576
#define LS_MAX_MTU 1400

// A zero takes the default.
typedef struct ls_transport_limits {
    uint32_t peers;             // 1,024.
    uint32_t peers_per_address; // 256.
    uint32_t message_bytes;     // The longest message accepted from a peer: 1 MiB.
    uint32_t queued_bytes;      // Unsent or unacknowledged, for each peer: 4 MiB.
    uint32_t timeout_ms;        // Of silence, and for a closing peer to take the rest: 10 s.
    uint32_t mtu;               // The most UDP payload in a datagram: LS_DEFAULT_MTU.
} ls_transport_limits;

ls_transport_limits ls_transport_limits_or_defaults(ls_transport_limits limits);

typedef struct ls_peer_info {
    uint32_t datagram_bytes; // The longest message that LS_CHANNEL_DATAGRAM takes.
    uint32_t queued_bytes;
    uint8_t address[16]; // IPv6, or IPv4 mapped into it.
    uint16_t port;
} ls_peer_info;

typedef struct ls_transport_status {
    intptr_t descriptor;        // Poll it for reading. -1 if there is none.
    intptr_t second_descriptor; // The same, for a listener that has two sockets.
    uint32_t timeout_ms;        // Call ls_transport_next within this time, even if nothing arrives.
    // Each drain visits every peer, so with many of them, ignore the descriptor for this long
    // after a drain and let datagrams gather.
    uint32_t rest_ms;
    uint32_t peers;
    uint32_t closing; // Closed peers that have yet to take their last messages.
    uint64_t bytes_sent, bytes_received, datagrams_sent, datagrams_received; // For UDP, payload.
} ls_transport_status;

// An implementation's own struct starts with this.
typedef struct ls_transport {
    const struct ls_transport_calls *calls;
} ls_transport;

typedef struct ls_transport_calls {
    bool (*next)(ls_transport *transport, ls_transport_event *event);
    bool (*send)(ls_transport *transport, ls_peer peer, ls_channel channel, ls_bytes message);
    void (*flush)(ls_transport *transport);
    void (*attach)(ls_transport *transport, ls_peer peer, void *user);
    void (*close)(ls_transport *transport, ls_peer peer);
    bool (*info)(ls_transport *transport, ls_peer peer, ls_peer_info *info);
    ls_transport_status (*status)(ls_transport *transport);
    void (*destroy)(ls_transport *transport);
} ls_transport_calls;

// Returns the next event. Call it until it is false; that is one drain, and a flood cannot make it
// last long.
static inline bool ls_transport_next(ls_transport *transport, ls_transport_event *event) {
    return transport->calls->next(transport, event);
}

// Queues a copy. False if the peer is not connected, a datagram is too long, or the queue is full.
// A reliable message that finds the queue full ends the connection, with LS_CLOSE_BACKLOG.
static inline bool ls_transport_send(ls_transport *transport, ls_peer peer, ls_channel channel,
                                     ls_bytes message) {
    return transport->calls->send(transport, peer, channel, message);
}

// Sends what is queued. It visits every peer: call it once after a batch of sends.
static inline void ls_transport_flush(ls_transport *transport) {
    transport->calls->flush(transport);
}

static inline void ls_transport_attach(ls_transport *transport, ls_peer peer, void *user) {
    transport->calls->attach(transport, peer, user);
}

// Forgets the peer at once. Its queued reliable messages are still delivered before it is told.
static inline void ls_transport_close(ls_transport *transport, ls_peer peer) {
    transport->calls->close(transport, peer);
}

// False if the peer is not connected.
static inline bool ls_transport_info(ls_transport *transport, ls_peer peer, ls_peer_info *info) {
    return transport->calls->info(transport, peer, info);
}

static inline ls_transport_status ls_transport_status_of(ls_transport *transport) {
    return transport->calls->status(transport);
}

// Peers are told once, and may lose what was queued. For a clean end, close them and drain until
// `closing` is zero. Takes NULL.
static inline void ls_transport_destroy(ls_transport *transport) {
    if (transport)
        transport->calls->destroy(transport);
}

#endif
