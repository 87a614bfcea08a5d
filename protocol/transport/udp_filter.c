// Sees each datagram before ENet does. It notes that the sender is alive, frees a slot for a new
// peer, lowers that peer's MTU to ours, and refuses a message whose declared size is too large.
#include "transport/udp_state.h"

// The least that a fragment carries at ENet's smallest MTU, rounded down.
#define LEAST_FRAGMENT_BYTES 512

// Leaves a free slot for ENet to take: an unused one, or else that of the oldest half-open peer.
// So connections that are never completed cannot keep a real client out.
static void free_a_slot(ls_udp *udp) {
    ENetHost *host = udp->host;
    ENetPeer *oldest = NULL;
    uint64_t oldest_ns = UINT64_MAX;
    for (uint32_t slot = 0; slot < udp->slot_count; slot++) {
        ENetPeer *peer = &host->peers[slot];
        ls_udp_connection *connection = &udp->connections[slot];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            host->peerCount = ls_max_size(host->peerCount, (size_t)slot + 1);
            connection->heard_ns = udp->now_ns;
            return;
        }
        if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT &&
            connection->heard_ns < oldest_ns) {
            oldest = peer;
            oldest_ns = connection->heard_ns;
        }
    }
    if (oldest) {
        enet_peer_reset(oldest);
        ((ls_udp_connection *)oldest->data)->heard_ns = udp->now_ns;
    }
}

// ENet 1.3.17 takes whatever MTU a client asks for, and the client then accepts a lower answer.
static void limit_mtu(uint8_t *connect, uint32_t most) {
    uint32_t mtu;
    memcpy(&mtu, connect + offsetof(ENetProtocolConnect, mtu), sizeof mtu);
    mtu = ENET_HOST_TO_NET_32(ls_min_u32(ENET_NET_TO_HOST_32(mtu), most));
    memcpy(connect + offsetof(ENetProtocolConnect, mtu), &mtu, sizeof mtu);
}

// On a disconnect ENet discards the messages that it has read and not yet delivered. For a client
// that has not polled for a while, those may include its resume token, so the close must wait.
static bool postpone_close(ls_udp *udp, ls_udp_connection *connection, const uint8_t *at,
                           size_t left) {
    ENetProtocolDisconnect command;
    if (udp->listening || connection->phase != LS_UDP_OPEN || left < sizeof command ||
        (at[0] & ENET_PROTOCOL_COMMAND_MASK) != ENET_PROTOCOL_COMMAND_DISCONNECT ||
        enet_list_empty(&udp->host->peers[0].dispatchedCommands))
        return false;
    memcpy(&command, at, sizeof command);
    connection->reason = ls_udp_close_reason(ENET_NET_TO_HOST_32(command.data));
    udp->close_pending = true;
    return true;
}

static size_t payload_bytes(const ENetProtocol *command, int kind) {
    switch (kind) {
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
        return ENET_NET_TO_HOST_16(command->sendReliable.dataLength);
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE:
        return ENET_NET_TO_HOST_16(command->sendUnreliable.dataLength);
    case ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED:
        return ENET_NET_TO_HOST_16(command->sendUnsequenced.dataLength);
    case ENET_PROTOCOL_COMMAND_SEND_FRAGMENT:
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT:
        return ENET_NET_TO_HOST_16(command->sendFragment.dataLength);
    default:
        return 0;
    }
}

// ENet ignores a message that is too long, so its sender would wait for a timeout; and 1.3.17
// allocates by a declared fragment count that it does not compare with the length.
static bool sizes_are_allowed(const uint8_t *at, size_t left, uint32_t most) {
    while (left >= sizeof(ENetProtocolCommandHeader)) {
        int kind = at[0] & ENET_PROTOCOL_COMMAND_MASK;
        size_t size = kind < ENET_PROTOCOL_COMMAND_COUNT ? enet_protocol_command_size(at[0]) : 0;
        if (size == 0 || size > left)
            break; // ENet stops here too.
        ENetProtocol command = {0};
        memcpy(&command, at, size);
        size_t payload = payload_bytes(&command, kind);
        if (payload > most)
            return false;
        if (kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT ||
            kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT) {
            uint32_t total = ENET_NET_TO_HOST_32(command.sendFragment.totalLength);
            uint32_t fragments = ENET_NET_TO_HOST_32(command.sendFragment.fragmentCount);
            if (total > most || fragments > total / LEAST_FRAGMENT_BYTES + 1)
                return false;
        }
        size = ls_min_size(size + payload, left);
        at += size;
        left -= size;
    }
    return true;
}

int ls_udp_filter(ENetHost *host, ENetEvent *event LS_UNUSED) {
    ls_udp *udp = ((ls_udp_connection *)host->peers[0].data)->owner;
    uint8_t *data = host->receivedData;
    size_t size = host->receivedDataLength;
    udp->relayed = false;
    if (udp->gateway)
        ls_gateway_note_read(udp->gateway, &host->receivedAddress);
    // A reply to port 0 fails, and a failed send makes ENet skip the peers after it.
    if (size <= sizeof(ENetProtocolHeader) || host->receivedAddress.port == 0)
        return 1;
    unsigned first_word = (unsigned)data[0] << 8 | data[1];
    size_t header_bytes = first_word & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? 4 : 2;
    unsigned slot = first_word & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        if (!udp->listening || size < header_bytes + sizeof(ENetProtocolConnect) ||
            (data[header_bytes] & ENET_PROTOCOL_COMMAND_MASK) != ENET_PROTOCOL_COMMAND_CONNECT)
            return 1;
        limit_mtu(data + header_bytes, udp->limits.mtu);
        free_a_slot(udp);
        return 0;
    }
    if (slot >= host->peerCount || host->peers[slot].address.host != host->receivedAddress.host ||
        host->peers[slot].address.port != host->receivedAddress.port)
        return 1;
    ls_udp_connection *connection = &udp->connections[slot];
    if (connection->phase == LS_UDP_OPEN)
        connection->heard_ns = udp->now_ns;
    if (ls_udp_direct_take(connection, &host->peers[slot], (ls_bytes){data, size}) ||
        postpone_close(udp, connection, data + header_bytes, size - header_bytes))
        return 1;
    if (sizes_are_allowed(data + header_bytes, size - header_bytes, udp->limits.message_bytes))
        return 0;
    if (connection->phase == LS_UDP_OPEN)
        ls_udp_fail(connection, LS_CLOSE_TOO_LARGE);
    return 1;
}
