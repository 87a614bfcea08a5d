// A listener sends and reads most unreliable messages itself, in ENet's format. ENet would make
// three allocations for each, and a system call for each that it sends. A message still goes
// through ENet while that holds others of the same peer, so that it overtakes none of them.
#include "transport/udp_state.h"

// The peer's number and session, with no time, and one command.
#define PEER_WORD_BYTES 2
#define HEAD_BYTES (PEER_WORD_BYTES + sizeof(ENetProtocolSendUnsequenced))
#define COMMAND                                                                                    \
    ((int)ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED | ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED)

// Each is followed by its message. ENet reads at most 256 in a round, and then they are delivered.
typedef struct arrival {
    ls_peer peer;
    size_t size;
} arrival;

void ls_udp_direct_flush(ls_udp *udp) {
    ls_udp_direct *direct = &udp->direct;
    ls_socket socket = {.handle = (intptr_t)udp->host->socket};
    for (uint32_t at = 0; at < direct->count; at++) { // Each turn drops one that failed.
        uint32_t end = at + ls_socket_send_many(socket, direct->batch + at, direct->count - at);
        for (; at < end; at++) {
            udp->totals.datagrams_sent++;
            udp->totals.bytes_sent += direct->batch[at].bytes.size;
        }
    }
    direct->count = 0;
    direct->unsent.size = 0;
}

bool ls_udp_direct_send(ls_udp_connection *connection, ENetPeer *peer, ls_bytes message) {
    ls_udp *udp = connection->owner;
    ls_udp_direct *direct = &udp->direct;
    if (!udp->listening || connection->queued_bytes || peer->state != ENET_PEER_STATE_CONNECTED ||
        peer->outgoingPeerID >= ENET_PROTOCOL_MAXIMUM_PEER_ID)
        return false;
    if (!direct->count) // So that the batch's bytes never move.
        ls_buffer_reserve(&direct->unsent, (size_t)LS_MAX_SEND_BATCH * LS_MAX_MTU);
    LS_ASSERT(HEAD_BYTES + message.size <= LS_MAX_MTU);
    uint16_t word = (uint16_t)(peer->outgoingPeerID | peer->outgoingSessionID
                                                          << ENET_PROTOCOL_HEADER_SESSION_SHIFT);
    word = ENET_HOST_TO_NET_16(word);
    uint16_t group = ++peer->outgoingUnsequencedGroup;
    ENetProtocolSendUnsequenced command = {{COMMAND, LS_CHANNEL_DATAGRAM, 0},
                                           ENET_HOST_TO_NET_16(group),
                                           ENET_HOST_TO_NET_16((uint16_t)message.size)};
    ls_bytes datagram = {direct->unsent.data + direct->unsent.size, HEAD_BYTES + message.size};
    ls_write_bytes(&direct->unsent, &word, sizeof word);
    ls_write_bytes(&direct->unsent, &command, sizeof command);
    ls_write_bytes(&direct->unsent, message.data, message.size);
    if (udp->gateway && ls_gateway_send(udp->gateway, peer->address, datagram)) {
        direct->unsent.size -= datagram.size;
        udp->totals.datagrams_sent++;
        udp->totals.bytes_sent += datagram.size;
        return true;
    }
    direct->batch[direct->count++] = (ls_addressed_datagram){
        datagram, ls_endpoint_from_ipv4(peer->address.host, peer->address.port)};
    if (direct->count == LS_MAX_SEND_BATCH)
        ls_udp_direct_flush(udp);
    return true;
}

// ENet drops a message whose number is far ahead of the last that it saw. It also drops repeats,
// which here is left to the cipher.
static void advance_window(ENetPeer *peer, uint16_t group) {
    enum { SIZE = ENET_PEER_UNSEQUENCED_WINDOW_SIZE };
    uint16_t ahead = (uint16_t)(group / SIZE * SIZE - peer->incomingUnsequencedGroup);
    if (ahead && ahead < ENET_PEER_FREE_UNSEQUENCED_WINDOWS * SIZE) {
        peer->incomingUnsequencedGroup = (uint16_t)(peer->incomingUnsequencedGroup + ahead);
        memset(peer->unsequencedWindow, 0, sizeof peer->unsequencedWindow);
    }
}

bool ls_udp_direct_take(ls_udp_connection *connection, ENetPeer *peer, ls_bytes datagram) {
    ls_udp *udp = connection->owner;
    if (!udp->listening || connection->phase != LS_UDP_OPEN || datagram.size < HEAD_BYTES ||
        peer->state != ENET_PEER_STATE_CONNECTED || peer->channelCount <= LS_CHANNEL_DATAGRAM ||
        !enet_list_empty(&peer->dispatchedCommands))
        return false;
    unsigned word = (unsigned)datagram.data[0] << 8 | datagram.data[1];
    ENetProtocolSendUnsequenced command;
    memcpy(&command, datagram.data + PEER_WORD_BYTES, sizeof command);
    arrival head = {ls_udp_id_of(connection), datagram.size - HEAD_BYTES};
    // The header's flags lie above the session, so this wants none of them.
    if (word >> ENET_PROTOCOL_HEADER_SESSION_SHIFT != peer->incomingSessionID ||
        command.header.command != COMMAND || command.header.channelID != LS_CHANNEL_DATAGRAM ||
        ENET_NET_TO_HOST_16(command.dataLength) != head.size ||
        head.size > udp->limits.message_bytes)
        return false;
    advance_window(peer, ENET_NET_TO_HOST_16(command.unsequencedGroup));
    ls_write_bytes(&udp->direct.arrivals, &head, sizeof head);
    ls_write_bytes(&udp->direct.arrivals, datagram.data + HEAD_BYTES, head.size);
    return true;
}

bool ls_udp_direct_next(ls_udp *udp, ls_transport_event *event) {
    ls_udp_direct *direct = &udp->direct;
    while (direct->read < direct->arrivals.size) {
        arrival head;
        memcpy(&head, direct->arrivals.data + direct->read, sizeof head);
        ls_bytes message = {direct->arrivals.data + direct->read + sizeof head, head.size};
        direct->read += sizeof head + head.size;
        const ls_udp_connection *connection = &udp->connections[(uint32_t)head.peer];
        if (connection->phase == LS_UDP_OPEN && ls_udp_id_of(connection) == head.peer) {
            *event = (ls_transport_event){LS_PEER_MESSAGE, head.peer, connection->user,
                                          LS_CHANNEL_DATAGRAM, .message = message};
            return true;
        }
    }
    direct->read = direct->arrivals.size = 0;
    return false;
}

void ls_udp_direct_free(ls_udp *udp) {
    ls_buffer_free(&udp->direct.unsent);
    ls_buffer_free(&udp->direct.arrivals);
}
