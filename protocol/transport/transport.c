#include "transport/transport.h"

const char *ls_close_reason_text(ls_close_reason reason) {
    switch (reason) {
    case LS_CLOSE_FULL:
        return "the server has no room for another connection";
    case LS_CLOSE_ADDRESS_LIMIT:
        return "the server has too many connections from this address";
    case LS_CLOSE_BACKLOG:
        return "the connection could not keep up with what was sent";
    case LS_CLOSE_TOO_LARGE:
        return "a message was over the size limit";
    case LS_CLOSE_TIMEOUT:
        return "the other end stopped answering";
    case LS_CLOSE_UNREACHABLE:
        return "no server answered";
    default:
        return "the other end closed the connection";
    }
}

static uint32_t or_default(uint32_t value, uint32_t fallback) { return value ? value : fallback; }

ls_transport_limits ls_transport_limits_or_defaults(ls_transport_limits limits) {
    return (ls_transport_limits){
        .peers = or_default(limits.peers, 1024),
        .peers_per_address = or_default(limits.peers_per_address, 256),
        .message_bytes = or_default(limits.message_bytes, 1U << 20),
        .queued_bytes = or_default(limits.queued_bytes, 4U << 20),
        .timeout_ms = or_default(limits.timeout_ms, 10000),
        .mtu = or_default(limits.mtu, LS_DEFAULT_MTU),
    };
}
