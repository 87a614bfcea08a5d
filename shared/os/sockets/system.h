// The system's socket headers, and its form of an address.
#ifndef LS_OS_SOCKETS_SYSTEM_H
#define LS_OS_SOCKETS_SYSTEM_H

#include "os/socket.h"

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
typedef SOCKET ls_system_socket;
// Winsock counts these calls, and any call after the first is cheap.
#define LS_START_SOCKETS() ((void)WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}))
#else
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
typedef int ls_system_socket;
#define LS_START_SOCKETS() ((void)0)
#endif

typedef union ls_system_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} ls_system_address;

// Returns its size.
socklen_t ls_system_address_of(const ls_endpoint *endpoint, bool ipv6, ls_system_address *address);
ls_endpoint ls_endpoint_of(const struct sockaddr *address);
bool ls_socket_set_option(ls_socket socket, int level, int name, int value);

#endif
