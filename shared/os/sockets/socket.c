// What Berkeley sockets and Winsock both offer.
#include "base/memory.h"
#include "os/clock.h"
#include "os/sockets/system.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define FAILED_WITH(name) (WSAGetLastError() == WSA##name)
#define poll WSAPoll
typedef int byte_count;

static ls_system_socket create(int family, int type) {
    SOCKET handle =
        WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (handle != INVALID_SOCKET)
        (void)ioctlsocket(handle, (long)FIONBIO, &(u_long){1});
    return handle;
}

static void destroy(ls_system_socket handle) {
    int code = WSAGetLastError();
    (void)closesocket(handle);
    WSASetLastError(code);
}

static void describe_failure(char *text, size_t size) {
    (void)snprintf(text, size, "Winsock error %d", WSAGetLastError());
}
#else
#define FAILED_WITH(name) (errno == (name))
typedef size_t byte_count;

static ls_system_socket create(int family, int type) {
#ifdef SOCK_CLOEXEC
    return socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
#else
    int handle = socket(family, type, 0);
    if (handle >= 0) {
        (void)fcntl(handle, F_SETFD, FD_CLOEXEC);
        (void)fcntl(handle, F_SETFL, O_NONBLOCK);
    }
    return handle;
#endif
}

static void destroy(ls_system_socket handle) {
    int code = errno;
    (void)close(handle);
    errno = code;
}

static void describe_failure(char *text, size_t size) {
    (void)snprintf(text, size, "%s", strerror(errno));
}
#endif

static ls_system_socket handle_of(ls_socket socket) { return (ls_system_socket)socket.handle; }

ls_socket_failure ls_socket_last_failure(void) {
    ls_socket_failure failure = {.address_in_use = FAILED_WITH(EADDRINUSE),
                                 .transient = FAILED_WITH(EWOULDBLOCK) || FAILED_WITH(ENOBUFS)};
    describe_failure(failure.text, sizeof failure.text);
    return failure;
}

bool ls_socket_set_option(ls_socket socket, int level, int name, int value) {
    return setsockopt(handle_of(socket), level, name, (const char *)&value, sizeof value) == 0;
}

bool ls_socket_open(ls_socket *socket, ls_socket_kind kind, bool ipv6) {
    LS_START_SOCKETS();
    socket->ipv6 = ipv6;
    socket->handle = (intptr_t)create(ipv6 ? AF_INET6 : AF_INET,
                                      kind == LS_SOCKET_TCP ? SOCK_STREAM : SOCK_DGRAM);
    if (socket->handle != LS_NO_SOCKET && ipv6 &&
        !ls_socket_set_option(*socket, IPPROTO_IPV6, IPV6_V6ONLY, 0))
        ls_socket_close(socket);
    return socket->handle != LS_NO_SOCKET;
}

bool ls_socket_bind(ls_socket socket, ls_endpoint *local) {
    ls_system_address address;
    socklen_t size = ls_system_address_of(local, socket.ipv6, &address);
    if (bind(handle_of(socket), &address.any, size) != 0 ||
        getsockname(handle_of(socket), &address.any, &size) != 0)
        return false;
    local->port = ls_endpoint_of(&address.any).port;
    return true;
}

void ls_socket_close(ls_socket *socket) {
    if (socket->handle != LS_NO_SOCKET)
        destroy(handle_of(*socket));
    socket->handle = LS_NO_SOCKET;
}

uint32_t ls_socket_set_buffers(ls_socket socket, uint32_t bytes) {
    int granted = 0;
    (void)ls_socket_set_option(socket, SOL_SOCKET, SO_SNDBUF, (int)bytes);
    (void)ls_socket_set_option(socket, SOL_SOCKET, SO_RCVBUF, (int)bytes);
    (void)getsockopt(handle_of(socket), SOL_SOCKET, SO_RCVBUF, (char *)&granted,
                     &(socklen_t){sizeof granted});
#ifdef __linux__
    granted /= 2; // It reports twice what it granted.
#endif
    return (uint32_t)granted;
}

bool ls_socket_send(ls_socket socket, ls_bytes datagram, const ls_endpoint *to) {
    ls_system_address address;
    socklen_t size = ls_system_address_of(to, socket.ipv6, &address);
    return sendto(handle_of(socket), (const char *)datagram.data, (byte_count)datagram.size, 0,
                  &address.any, size) >= 0;
}

uint32_t ls_socket_send_many(ls_socket socket, const ls_addressed_datagram *datagrams,
                             uint32_t count) {
    LS_ASSERT(count <= LS_MAX_SEND_BATCH);
#ifdef __linux__
    struct mmsghdr messages[LS_MAX_SEND_BATCH];
    struct iovec parts[LS_MAX_SEND_BATCH];
    ls_system_address addresses[LS_MAX_SEND_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = (struct iovec){(void *)datagrams[i].bytes.data, datagrams[i].bytes.size};
        messages[i].msg_hdr = (struct msghdr){
            .msg_name = &addresses[i],
            .msg_namelen = ls_system_address_of(&datagrams[i].to, socket.ipv6, &addresses[i]),
            .msg_iov = &parts[i],
            .msg_iovlen = 1};
    }
    int sent = sendmmsg(handle_of(socket), messages, count, 0);
    return sent < 0 ? 0 : (uint32_t)sent;
#else
    uint32_t sent = 0;
    while (sent < count && ls_socket_send(socket, datagrams[sent].bytes, &datagrams[sent].to))
        sent++;
    return sent;
#endif
}

int ls_socket_receive(ls_socket socket, uint8_t *buffer, size_t capacity, ls_endpoint *from) {
    ls_system_address address = {0};
    int size = (int)recvfrom(handle_of(socket), (char *)buffer, (byte_count)capacity, 0,
                             &address.any, &(socklen_t){sizeof address});
    *from = ls_endpoint_of(&address.any);
    // Windows reports here that a datagram was too long, or that an earlier one found no listener.
    return size < 0 && (FAILED_WITH(EMSGSIZE) || FAILED_WITH(ECONNRESET)) ? 0 : size;
}

void ls_socket_wait(intptr_t handle, uint32_t most_ms) {
#ifdef _WIN32
    if (handle == LS_NO_SOCKET) { // WSAPoll would fail at once.
        ls_sleep_ns(most_ms * LS_NS_PER_MS);
        return;
    }
#endif
    struct pollfd watch = {.fd = (ls_system_socket)handle, .events = POLLIN};
    (void)poll(&watch, 1, most_ms > INT_MAX ? INT_MAX : (int)most_ms);
}

void ls_sockets_wait(ls_socket_watch *watches, uint32_t count, uint32_t most_ms) {
    struct pollfd *polled = ls_allocate(count, sizeof *polled);
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++)
        if (watches[i].handle != LS_NO_SOCKET)
            polled[used++] =
                (struct pollfd){.fd = (ls_system_socket)watches[i].handle, .events = POLLIN};
    if (used)
        (void)poll(polled, used, most_ms > INT_MAX ? INT_MAX : (int)most_ms);
    else
        ls_socket_wait(LS_NO_SOCKET, most_ms);
    for (uint32_t i = 0, at = 0; i < count; i++)
        watches[i].readable = watches[i].handle != LS_NO_SOCKET && polled[at++].revents;
    ls_free(polled);
}
