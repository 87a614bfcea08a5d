// The table of client connections, with the handshake, the cipher and the limits of each. For the
// event loop's thread.
#ifndef LS_HOST_CONNECTIONS_H
#define LS_HOST_CONNECTIONS_H

#include "host/rate_limiter.h"
#include "host/room_registry.h"
#include "secure/secure.h"
#include "transport/transport.h"

// One connection, over ENet or WebSocket.
typedef struct ls_host_connection {
    uint64_t id; // serial << 16 | slot, or 0 while the slot is free.
    ls_transport *transport;
    ls_peer peer;
    ls_secure *secure;  // NULL over WebSocket, where encryption is left to TLS.
    ls_room_task *task; // NULL until its hello.
    uint64_t join_deadline_ns;
    ls_rate_limiter messages, bytes;
    uint32_t unread_bytes; // Reliable, and kept for its room.
    uint32_t sent_bytes;   // Reliable, from its room, since the room was last told its backlog.
    uint32_t queued_bytes; // In the transport, as the room was last told.
} ls_host_connection;

// The rate of new connections on one port. Addresses share limiters by hash.
typedef struct ls_accept_limiter {
    ls_rate_limiter all, by_address[256];
} ls_accept_limiter;

// The owner sets the first four members, zeroes the rest, and calls ls_connections_init.
typedef struct ls_connections {
    const ls_host_options *options;
    ls_totals *totals;
    ls_room_registry *rooms;
    ls_transport *udp;

    ls_host_connection *slots;
    uint32_t *free_slots;
    uint32_t free_count, slots_used; // The second is the most that have been in use at once.
    uint64_t next_serial;
    ls_accept_limiter handshakes;
    ls_rate_limiter refusal_logs;
    ls_buffer plaintext, ciphertext;
} ls_connections;

void ls_connections_init(ls_connections *connections);
void ls_connections_close_all(ls_connections *connections);
void ls_connections_free(ls_connections *connections);

// NULL if it has closed.
ls_host_connection *ls_connections_find(const ls_connections *connections, uint64_t id);
uint32_t ls_connections_count(const ls_connections *connections);
void ls_connections_handle(ls_connections *connections, ls_transport *transport,
                           const ls_transport_event *event);
void ls_connections_send(ls_connections *connections, ls_host_connection *connection,
                         ls_channel channel, ls_bytes plaintext);
// Closes it without telling the client or its room.
void ls_connections_close(ls_connections *connections, ls_host_connection *connection);
// Refuses the connections that still point at a finished room.
void ls_connections_detach_room(ls_connections *connections, ls_room_task *task);
// Tells rooms how the backlogs of their clients have changed.
void ls_connections_measure_queues(ls_connections *connections);
// Sends a datagram with no meaning to each client whose room is silent, so that it keeps its link.
void ls_connections_keep_alive(ls_connections *connections);
// Closes connections that have sent no hello: those past their deadline, or all if `stopping`.
void ls_connections_expire(ls_connections *connections, uint64_t now_ns, bool stopping);
// Counts a refusal, and logs `refused` at a bounded rate. The address is that of an ls_peer_info.
void ls_connections_log_refusal(ls_connections *connections, const uint8_t from[16],
                                ls_bye_code code, const char *reason);

// Whether one more client may connect from this address now.
bool ls_accept_limiter_take(ls_accept_limiter *limiter, const ls_host_limits *limits,
                            const uint8_t from[16]);

#endif
