// IP addresses, and sockets that never block and that no child process inherits.
#ifndef LS_OS_SOCKET_H
#define LS_OS_SOCKET_H

#include "base/buffer.h"

// ---- Addresses.

#define LS_ADDRESS_TEXT_BYTES 46
#define LS_MAX_HOST_ADDRESSES 8

typedef struct ls_endpoint {
    uint8_t address[16]; // IPv6, or IPv4 mapped into it.
    uint16_t port;
    uint32_t scope; // The interface of a link-local IPv6 address.
} ls_endpoint;

typedef struct ls_endpoints {
    ls_endpoint items[LS_MAX_HOST_ADDRESSES];
    uint32_t count;
} ls_endpoints;

// `address` is in network byte order.
ls_endpoint ls_endpoint_from_ipv4(uint32_t address, uint16_t port);
uint32_t ls_endpoint_ipv4(const ls_endpoint *endpoint);
ls_endpoint ls_endpoint_loopback(uint16_t port); // 127.0.0.1
bool ls_endpoint_equal(const ls_endpoint *a, const ls_endpoint *b);

bool ls_address_is_ipv4(const uint8_t address[16]);
bool ls_address_is_any(const uint8_t address[16]); // 0.0.0.0 or ::
bool ls_address_is_loopback(const uint8_t address[16]);
void ls_address_format(const uint8_t address[16], char text[LS_ADDRESS_TEXT_BYTES]);

// What limits by address count. An IPv6 subscriber owns a whole /64, so that has one key.
uint64_t ls_address_key(const uint8_t address[16]);

// An address in digits, where IPv6 may stand in brackets. False for a name.
bool ls_endpoint_parse(const char *host, uint16_t port, ls_endpoint *endpoint);
// The addresses of such digits or of a name, for which it blocks. The families alternate, and IPv4
// comes first.
bool ls_endpoints_look_up(const char *host, uint16_t port, ls_endpoints *found, ls_error *error);

// The same on a thread of its own. NULL if none will start.
typedef struct ls_lookup ls_lookup;
ls_lookup *ls_lookup_start(const char *host, uint16_t port);
// False while it runs. A lookup that failed has found no address.
bool ls_lookup_result(const ls_lookup *lookup, ls_endpoints *found);
// Does not wait for the thread. Takes NULL.
void ls_lookup_release(ls_lookup *lookup);

// ---- Sockets. After a failure, ls_socket_last_failure gives the cause.

#define LS_NO_SOCKET ((intptr_t)(-1))

typedef struct ls_socket {
    intptr_t handle; // A file descriptor, or a SOCKET of Windows.
    bool ipv6;       // It then reaches IPv4 too.
} ls_socket;

typedef enum ls_socket_kind { LS_SOCKET_UDP, LS_SOCKET_TCP } ls_socket_kind;

bool ls_socket_open(ls_socket *socket, ls_socket_kind kind, bool ipv6);
// Port 0 is replaced by the one that the system picks.
bool ls_socket_bind(ls_socket socket, ls_endpoint *local);
// Does nothing to LS_NO_SOCKET, and keeps the cause of an earlier failure.
void ls_socket_close(ls_socket *socket);
// Asks for buffers of this size each way, and returns what the system granted for receiving.
uint32_t ls_socket_set_buffers(ls_socket socket, uint32_t bytes);

typedef struct ls_socket_failure {
    bool address_in_use;
    bool transient; // The system had no room for the datagram.
    char text[128];
} ls_socket_failure;

ls_socket_failure ls_socket_last_failure(void);

bool ls_socket_send(ls_socket socket, ls_bytes datagram, const ls_endpoint *to);

#define LS_MAX_SEND_BATCH 32

typedef struct ls_addressed_datagram {
    ls_bytes bytes;
    ls_endpoint to;
} ls_addressed_datagram;

// Sends at most LS_MAX_SEND_BATCH, with one call where the system has one. Returns how many went
// before the first that failed.
uint32_t ls_socket_send_many(ls_socket socket, const ls_addressed_datagram *datagrams,
                             uint32_t count);
// The datagram's size, 0 for one that is unusable, or -1 when none waits.
int ls_socket_receive(ls_socket socket, uint8_t *buffer, size_t capacity, ls_endpoint *from);
// Sleeps until there is something to read, a signal arrives or the time is up. Takes LS_NO_SOCKET.
void ls_socket_wait(intptr_t handle, uint32_t most_ms);

typedef struct ls_socket_watch {
    intptr_t handle; // May be LS_NO_SOCKET.
    bool readable;
} ls_socket_watch;

// The same for any of several sockets. It sets each one's `readable`.
void ls_sockets_wait(ls_socket_watch *watches, uint32_t count, uint32_t most_ms);

#endif
