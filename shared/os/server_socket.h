// What a server needs of its sockets besides socket.h. Only Linux has it.
#ifndef LS_OS_SERVER_SOCKET_H
#define LS_OS_SERVER_SOCKET_H

#include "os/socket.h"

// ---- UDP on more than one local address.

bool ls_socket_report_destinations(ls_socket socket);
// As ls_socket_receive, for a socket that reports destinations. `destination` gets the address that
// the datagram was sent to, and port 0.
int ls_socket_receive_at(ls_socket socket, uint8_t *buffer, size_t capacity, ls_endpoint *from,
                         ls_endpoint *destination);
// As ls_socket_send, from the local address of `source`.
bool ls_socket_send_from(ls_socket socket, ls_bytes datagram, const ls_endpoint *to,
                         const ls_endpoint *source);
// Makes an IPv4 socket drop what was sent to any address outside 127.0.0.0/8.
bool ls_socket_keep_to_loopback(ls_socket socket);
// Binds `socket` to one address on the port of `wildcard`, and so takes over that address's
// datagrams. No third socket can join them afterwards.
bool ls_socket_bind_beside(ls_socket socket, ls_socket wildcard, ls_endpoint *local);
// Closes `socket`, whose handle then refers to the same socket as that of `replacement`.
bool ls_socket_replace(ls_socket socket, ls_socket replacement);
// The IPv4 address of the first running interface besides loopback. False if there is none.
bool ls_first_interface(ls_endpoint *endpoint);

// ---- TCP.

// Opens and binds it too. Close it even after a failure.
bool ls_socket_listen(ls_socket *socket, ls_endpoint *local);
// A new connection's file descriptor, or -1 with errno set.
int ls_socket_accept(int listener, ls_endpoint *from);

#endif
