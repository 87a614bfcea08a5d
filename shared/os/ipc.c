#include "os/ipc.h"

#include <errno.h>
#include <sys/socket.h>

static void send_all(ls_ipc_channel channel, const uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t sent = send(channel, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        if (sent > 0) {
            bytes += sent;
            size -= (size_t)sent;
        }
    }
}

static bool read_all(ls_ipc_channel channel, uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t got = recv(channel, bytes, size, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        if (got > 0) {
            bytes += got;
            size -= (size_t)got;
        }
    }
    return true;
}

enum { SMALL_BYTES = 128 };

void ls_ipc_send(ls_ipc_channel channel, uint8_t kind, const void *body, size_t size) {
    // Most messages are small, and one write wakes the reader once.
    uint8_t whole[LS_IPC_HEAD_BYTES + SMALL_BYTES] = {kind};
    ls_store_le(whole + 1, size, 8);
    size_t joined = size <= SMALL_BYTES ? size : 0;
    if (joined)
        memcpy(whole + LS_IPC_HEAD_BYTES, body, joined);
    send_all(channel, whole, LS_IPC_HEAD_BYTES + joined);
    send_all(channel, body, size - joined);
}

uint8_t ls_ipc_read(ls_ipc_channel channel, ls_buffer *body) {
    uint8_t head[LS_IPC_HEAD_BYTES];
    body->size = 0;
    if (!read_all(channel, head, sizeof head))
        return LS_IPC_CLOSED;
    size_t size = (size_t)ls_load_le(head + 1, 8);
    return read_all(channel, ls_buffer_extend(body, size), size) ? head[0] : LS_IPC_CLOSED;
}
