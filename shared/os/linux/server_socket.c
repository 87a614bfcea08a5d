#include "os/server_socket.h"

#include "os/sockets/system.h"
#include <ifaddrs.h>
#include <linux/filter.h>
#include <net/if.h>
#include <string.h>

typedef union control_bytes {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} control_bytes;

bool ls_socket_report_destinations(ls_socket socket) {
    return socket.ipv6 ? ls_socket_set_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1)
                       : ls_socket_set_option(socket, IPPROTO_IP, IP_PKTINFO, 1);
}

int ls_socket_receive_at(ls_socket socket, uint8_t *buffer, size_t capacity, ls_endpoint *from,
                         ls_endpoint *destination) {
    ls_system_address address = {0};
    control_bytes control;
    struct iovec part = {buffer, capacity};
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = sizeof address,
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int size = (int)recvmsg((int)socket.handle, &message, 0);
    if (size < 0)
        return -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (!header || message.msg_flags & MSG_TRUNC)
        return 0;
    *from = ls_endpoint_of(&address.any);
    if (socket.ipv6) {
        *destination = (ls_endpoint){0};
        memcpy(destination->address, CMSG_DATA(header), sizeof destination->address);
    } else {
        struct in_pktinfo info;
        memcpy(&info, CMSG_DATA(header), sizeof info);
        *destination = ls_endpoint_from_ipv4(info.ipi_addr.s_addr, 0);
    }
    return size;
}

bool ls_socket_send_from(ls_socket socket, ls_bytes datagram, const ls_endpoint *to,
                         const ls_endpoint *source) {
    struct in_pktinfo ipv4 = {.ipi_spec_dst = {ls_endpoint_ipv4(source)}};
    struct in6_pktinfo ipv6 = {0};
    memcpy(&ipv6.ipi6_addr, source->address, sizeof source->address);
    size_t size = socket.ipv6 ? sizeof ipv6 : sizeof ipv4;
    control_bytes control = {.bytes = {0}};
    control.aligned.cmsg_len = CMSG_LEN(size);
    control.aligned.cmsg_level = socket.ipv6 ? IPPROTO_IPV6 : IPPROTO_IP;
    control.aligned.cmsg_type = socket.ipv6 ? IPV6_PKTINFO : IP_PKTINFO;
    memcpy(control.bytes + CMSG_LEN(0), socket.ipv6 ? (const void *)&ipv6 : &ipv4, size);
    ls_system_address address;
    struct iovec part = {(void *)datagram.data, datagram.size};
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = ls_system_address_of(to, socket.ipv6, &address),
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(size)};
    return sendmsg((int)socket.handle, &message, 0) >= 0;
}

bool ls_socket_keep_to_loopback(ls_socket socket) {
    enum { DESTINATION_OFFSET = 16 }; // In an IPv4 header.
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, (uint32_t)(SKF_NET_OFF + DESTINATION_OFFSET)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IN_LOOPBACKNET, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT16_MAX), BPF_STMT(BPF_RET | BPF_K, 0)};
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return setsockopt((int)socket.handle, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) ==
           0;
}

static bool share_port(ls_socket socket, bool on) {
    return ls_socket_set_option(socket, SOL_SOCKET, SO_REUSEADDR, on);
}

bool ls_socket_bind_beside(ls_socket socket, ls_socket wildcard, ls_endpoint *local) {
    bool bound =
        share_port(wildcard, true) && share_port(socket, true) && ls_socket_bind(socket, local);
    (void)share_port(wildcard, false);
    (void)share_port(socket, false);
    return bound;
}

bool ls_socket_replace(ls_socket socket, ls_socket replacement) {
    return dup3((int)replacement.handle, (int)socket.handle, O_CLOEXEC) >= 0;
}

bool ls_first_interface(ls_endpoint *endpoint) {
    struct ifaddrs *list, *entry;
    if (getifaddrs(&list) != 0)
        return false;
    for (entry = list; entry; entry = entry->ifa_next)
        if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
            (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING)
            break;
    bool found = entry != NULL;
    if (found)
        *endpoint = ls_endpoint_of(entry->ifa_addr);
    freeifaddrs(list);
    return found;
}

bool ls_socket_listen(ls_socket *socket, ls_endpoint *local) {
    return ls_socket_open(socket, LS_SOCKET_TCP, !ls_address_is_ipv4(local->address)) &&
           share_port(*socket, true) && ls_socket_bind(*socket, local) &&
           listen((int)socket->handle, SOMAXCONN) == 0;
}

int ls_socket_accept(int listener, ls_endpoint *from) {
    ls_system_address address = {0};
    int accepted =
        accept4(listener, &address.any, &(socklen_t){sizeof address}, SOCK_NONBLOCK | SOCK_CLOEXEC);
    *from = ls_endpoint_of(&address.any);
    return accepted;
}
