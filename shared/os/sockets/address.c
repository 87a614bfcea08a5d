#include "base/error.h"
#include "os/sockets/system.h"
#include <stdio.h>
#include <string.h>

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, [11] = 0xff};

ls_endpoint ls_endpoint_from_ipv4(uint32_t address, uint16_t port) {
    ls_endpoint endpoint = {.port = port};
    memcpy(endpoint.address, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(endpoint.address + sizeof ipv4_prefix, &address, sizeof address);
    return endpoint;
}

uint32_t ls_endpoint_ipv4(const ls_endpoint *endpoint) {
    uint32_t address;
    memcpy(&address, endpoint->address + sizeof ipv4_prefix, sizeof address);
    return address;
}

ls_endpoint ls_endpoint_loopback(uint16_t port) {
    return ls_endpoint_from_ipv4(htonl(INADDR_LOOPBACK), port);
}

bool ls_endpoint_equal(const ls_endpoint *a, const ls_endpoint *b) {
    return a->port == b->port && memcmp(a->address, b->address, sizeof a->address) == 0;
}

bool ls_address_is_ipv4(const uint8_t address[16]) {
    return memcmp(address, ipv4_prefix, sizeof ipv4_prefix) == 0;
}

bool ls_address_is_any(const uint8_t address[16]) {
    static const uint8_t zeros[16];
    size_t start = ls_address_is_ipv4(address) ? sizeof ipv4_prefix : 0;
    return memcmp(address + start, zeros, sizeof zeros - start) == 0;
}

bool ls_address_is_loopback(const uint8_t address[16]) {
    static const uint8_t one[16] = {[15] = 1};
    return ls_address_is_ipv4(address) ? address[12] == 127 : memcmp(address, one, sizeof one) == 0;
}

void ls_address_format(const uint8_t address[16], char text[LS_ADDRESS_TEXT_BYTES]) {
    bool ipv4 = ls_address_is_ipv4(address);
    (void)inet_ntop(ipv4 ? AF_INET : AF_INET6, address + (ipv4 ? sizeof ipv4_prefix : 0), text,
                    LS_ADDRESS_TEXT_BYTES);
}

// The keys of IPv4 addresses lie in ::/8, which is reserved, so no subscriber's /64 has one.
uint64_t ls_address_key(const uint8_t address[16]) {
    const uint8_t *half = address + (ls_address_is_ipv4(address) ? 8 : 0);
    uint64_t key = 0;
    for (int i = 0; i < 8; i++)
        key = key << 8 | half[i];
    return key;
}

socklen_t ls_system_address_of(const ls_endpoint *endpoint, bool ipv6, ls_system_address *address) {
    memset(address, 0, sizeof *address);
    if (!ipv6) {
        address->ipv4.sin_family = AF_INET;
        address->ipv4.sin_port = htons(endpoint->port);
        address->ipv4.sin_addr.s_addr = ls_endpoint_ipv4(endpoint);
        return sizeof address->ipv4;
    }
    address->ipv6.sin6_family = AF_INET6;
    address->ipv6.sin6_port = htons(endpoint->port);
    address->ipv6.sin6_scope_id = endpoint->scope;
    memcpy(&address->ipv6.sin6_addr, endpoint->address, sizeof endpoint->address);
    return sizeof address->ipv6;
}

ls_endpoint ls_endpoint_of(const struct sockaddr *address) {
    ls_system_address copy;
    if (address->sa_family != AF_INET6) {
        memcpy(&copy, address, sizeof copy.ipv4);
        return ls_endpoint_from_ipv4(copy.ipv4.sin_addr.s_addr, ntohs(copy.ipv4.sin_port));
    }
    memcpy(&copy, address, sizeof copy.ipv6);
    ls_endpoint endpoint = {.port = ntohs(copy.ipv6.sin6_port), .scope = copy.ipv6.sin6_scope_id};
    memcpy(endpoint.address, &copy.ipv6.sin6_addr, sizeof endpoint.address);
    return endpoint;
}

// Adds the next address of one family, unless it is a repeat, and returns the entry after it.
static const struct addrinfo *take_next(const struct addrinfo *entry, int family, uint16_t port,
                                        ls_endpoints *found) {
    while (entry && entry->ai_family != family)
        entry = entry->ai_next;
    if (!entry || found->count == LS_MAX_HOST_ADDRESSES)
        return NULL;
    ls_endpoint *added = &found->items[found->count];
    *added = ls_endpoint_of(entry->ai_addr);
    added->port = port;
    const ls_endpoint *same = found->items;
    while (!ls_endpoint_equal(same, added))
        same++;
    found->count += same == added;
    return entry->ai_next;
}

static bool look_up(const char *host, uint16_t port, int flags, ls_endpoints *found) {
    char bare[256];
    size_t length = strlen(host);
    bool bracketed = length > 2 && host[0] == '[' && host[length - 1] == ']';
    found->count = 0;
    if (!length || length >= sizeof bare)
        return false;
    (void)snprintf(bare, sizeof bare, "%.*s", (int)length - 2 * bracketed, host + bracketed);
    struct addrinfo *list, hints = {.ai_flags = bracketed ? AI_NUMERICHOST : flags,
                                    .ai_family = bracketed ? AF_INET6 : AF_UNSPEC,
                                    .ai_socktype = SOCK_DGRAM};
    LS_START_SOCKETS();
    if (getaddrinfo(bare, NULL, &hints, &list) != 0)
        return false;
    for (const struct addrinfo *ipv4 = list, *ipv6 = list; ipv4 || ipv6;) {
        ipv4 = take_next(ipv4, AF_INET, port, found);
        ipv6 = take_next(ipv6, AF_INET6, port, found);
    }
    freeaddrinfo(list);
    return found->count > 0;
}

bool ls_endpoint_parse(const char *host, uint16_t port, ls_endpoint *endpoint) {
    ls_endpoints found;
    if (!look_up(host, port, AI_NUMERICHOST, &found))
        return false;
    *endpoint = found.items[0];
    return true;
}

bool ls_endpoints_look_up(const char *host, uint16_t port, ls_endpoints *found, ls_error *error) {
    return look_up(host, port, 0, found) ||
           LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" is not an IP address or a known host", host);
}
