// Servers run only on Linux. Elsewhere a listener takes one IPv4 address, which is enough for
// tests.
#include "transport/gateway.h"

ls_gateway *ls_gateway_create(ls_endpoint *local LS_UNUSED, ENetHost *host LS_UNUSED,
                              uint32_t buffer_bytes LS_UNUSED) {
    return NULL;
}

const ls_endpoint *ls_gateway_client(const ls_gateway *gateway LS_UNUSED,
                                     ENetAddress peer LS_UNUSED) {
    return NULL;
}

bool ls_gateway_send(const ls_gateway *gateway LS_UNUSED, ENetAddress peer LS_UNUSED,
                     ls_bytes datagram LS_UNUSED) {
    return false;
}

void ls_gateway_destroy(ls_gateway *gateway LS_UNUSED) {}
intptr_t ls_gateway_descriptor(const ls_gateway *gateway LS_UNUSED) { return LS_NO_SOCKET; }
bool ls_gateway_pass_in(ls_gateway *gateway LS_UNUSED) { return true; }
void ls_gateway_note_read(ls_gateway *gateway LS_UNUSED, const ENetAddress *peer LS_UNUSED) {}
void ls_gateway_pass_out(ls_gateway *gateway LS_UNUSED) {}
