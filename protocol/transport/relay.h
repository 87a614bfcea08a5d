// A UDP socket that passes datagrams between a local client and a server. It carries ENet, which
// knows only IPv4, to an IPv6 server, and it simulates a bad link by delaying or dropping some.
#ifndef LS_TRANSPORT_RELAY_H
#define LS_TRANSPORT_RELAY_H

#include "transport/udp.h"

// Like a router's queue, it drops what comes while this many datagrams wait.
#define LS_RELAY_MAX_WAITING 4096

typedef struct ls_relay ls_relay;

// The client, whose socket is bound to `client`, sends to `relay_address` in place of `server`.
// NULL if there is no socket to be had.
ls_relay *ls_relay_create(ls_impairment impairment, ls_endpoint client, ls_endpoint server,
                          ls_endpoint *relay_address);
// What still waits is sent at once, so that a goodbye is not lost.
void ls_relay_destroy(ls_relay *relay);

// Takes in what has arrived, and passes on what is due. Returns how many went to the client.
uint32_t ls_relay_service(ls_relay *relay, uint64_t now_ns);
intptr_t ls_relay_descriptor(const ls_relay *relay);
// UINT64_MAX when nothing waits.
uint64_t ls_relay_next_due_ns(const ls_relay *relay);

#endif
