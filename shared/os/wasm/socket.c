// What the client library asks of sockets outside its link. JavaScript looks up names and waits.
#include "os/socket.h"

bool ls_endpoints_look_up(const char *host LS_UNUSED, uint16_t port LS_UNUSED, ls_endpoints *found,
                          ls_error *error LS_UNUSED) {
    found->count = 0;
    return true;
}

void ls_lookup_release(ls_lookup *lookup LS_UNUSED) {}

void ls_socket_wait(intptr_t handle LS_UNUSED, uint32_t most_ms LS_UNUSED) {}
