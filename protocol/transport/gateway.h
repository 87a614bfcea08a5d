// Serves the clients that ENet's own socket cannot: those on IPv6, and on a listener for all
// addresses, those that must be answered from another address than ENet's.
//
//     client <-> the front socket | the back socket <-> ENet's socket
//
// A route joins a client's endpoint to the local address that it dialled. Each route has an address
// in 127.64.0.0/16, from and to which the back socket talks to ENet, so ENet sees an ordinary IPv4
// peer. A listener for all addresses binds ENet's socket to the machine's first IPv4 address, on
// the same port as the front socket, and the clients that dial that address bypass the gateway.
#ifndef LS_TRANSPORT_GATEWAY_H
#define LS_TRANSPORT_GATEWAY_H

#include "os/socket.h"

#include <enet/enet.h>

typedef struct ls_gateway ls_gateway;

// Listens on `local`, whose port 0 is replaced, and binds the host's socket. NULL if a socket
// fails.
ls_gateway *ls_gateway_create(ls_endpoint *local, ENetHost *host, uint32_t buffer_bytes);
void ls_gateway_destroy(ls_gateway *gateway);

intptr_t ls_gateway_descriptor(const ls_gateway *gateway);
// The client behind one of ENet's peers, or NULL for a peer that bypasses the gateway.
const ls_endpoint *ls_gateway_client(const ls_gateway *gateway, ENetAddress peer);

// Passes arrivals to ENet, but no more than its socket holds. False if some may be left.
bool ls_gateway_pass_in(ls_gateway *gateway);
// Says that ENet has read a datagram from this peer, or for NULL, all that its socket held.
void ls_gateway_note_read(ls_gateway *gateway, const ENetAddress *peer);
// Sends a datagram that ENet has not seen. False for a peer that bypasses the gateway.
bool ls_gateway_send(const ls_gateway *gateway, ENetAddress peer, ls_bytes datagram);
// Passes on what ENet has sent.
void ls_gateway_pass_out(ls_gateway *gateway);

#endif
