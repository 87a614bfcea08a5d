// What the files of the ENet transport share.
#ifndef LS_TRANSPORT_UDP_STATE_H
#define LS_TRANSPORT_UDP_STATE_H

#include "transport/gateway.h"
#include "transport/relay.h"

typedef enum ls_udp_phase {
    LS_UDP_FREE, // Or half open: the caller has not heard of it.
    LS_UDP_CONNECTING,
    LS_UDP_OPEN,
    LS_UDP_FAILED, // The caller has yet to be told.
    LS_UDP_CLOSING
} ls_udp_phase;

// Our state for one of ENet's peer slots, whose `data` points here.
typedef struct ls_udp_connection {
    struct ls_udp *owner;
    void *user;
    // When the peer was last heard. It advances only while the connection is open, so every other
    // phase times out.
    uint64_t heard_ns;
    uint32_t generation, queued_bytes;
    ls_udp_phase phase;
    ls_close_reason reason;
} ls_udp_connection;

// The unreliable messages that a listener moves without ENet.
typedef struct ls_udp_direct {
    ls_addressed_datagram batch[LS_MAX_SEND_BATCH];
    uint32_t count;
    ls_buffer unsent; // The batch's bytes.
    ls_buffer arrivals;
    size_t read;
} ls_udp_direct;

typedef struct ls_udp {
    ls_transport base;
    ENetHost *host;
    ls_relay *relay;     // A client's, or NULL.
    ls_gateway *gateway; // A listener's, or NULL.
    ls_transport_limits limits;
    ls_udp_connection *connections;
    // ENet visits host->peerCount slots on every call, so that is kept to the slots in use.
    uint32_t slot_count;
    uint32_t in_phase[LS_UDP_CLOSING + 1];
    ENetPacket *delivered; // Holds the bytes of the latest event.
    ENetEvent found;       // The event that ended the last round, until it is reported.
    bool listening;
    bool unflushed; // ENet has been given something to send since it last sent.
    bool relayed;   // The relay has passed ENet a datagram, and ENet has read none since.
    // The server has closed a client's connection, whose last messages are still to be delivered.
    bool close_pending;
    // Whether this drain has emptied the socket, and whether the last one stopped before it had.
    bool socket_empty, cut_short;
    uint32_t rounds;
    uint64_t now_ns, serviced_ns, swept_ns;
    ls_transport_status totals;
    ls_udp_direct direct;
} ls_udp;

extern const ls_transport_calls ls_udp_calls;

// Call it before any function of ENet that sends or reads. See udp_clock.c.
void ls_udp_steady_clock(void);

// From the data of ENet's disconnect command.
static inline ls_close_reason ls_udp_close_reason(uint32_t data) {
    return data < LS_CLOSE_REASONS ? (ls_close_reason)data : LS_CLOSE_NORMAL;
}

static inline ls_peer ls_udp_id_of(const ls_udp_connection *connection) {
    return (uint64_t)connection->generation << 32 |
           (uint32_t)(connection - connection->owner->connections);
}

void ls_udp_set_phase(ls_udp_connection *connection, ls_udp_phase phase);
// Ends an open connection. The next event tells the caller, and the peer is told then too.
void ls_udp_fail(ls_udp_connection *connection, ls_close_reason reason);

// These two return false where the message must go through ENet.
bool ls_udp_direct_send(ls_udp_connection *connection, ENetPeer *peer, ls_bytes message);
bool ls_udp_direct_take(ls_udp_connection *connection, ENetPeer *peer, ls_bytes datagram);
// Call it before ENet sends, since what ENet holds for a peer is newer.
void ls_udp_direct_flush(ls_udp *udp);
// Gives the next message that was taken. They are older than the same peer's events in ENet.
bool ls_udp_direct_next(ls_udp *udp, ls_transport_event *event);
void ls_udp_direct_free(ls_udp *udp);

// ENet's `intercept`: sees each datagram before ENet does, and returns 1 to drop it.
int ls_udp_filter(ENetHost *host, ENetEvent *event);

#endif
