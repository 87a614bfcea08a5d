#include "os/ipc.h"

#include "os/native.h"

static void send_all(ls_ipc_channel channel, const uint8_t *bytes, size_t size) {
    for (size_t sent; size && (sent = ls_native_send(channel, bytes, size)); size -= sent)
        bytes += sent;
}

static bool read_all(ls_ipc_channel channel, uint8_t *bytes, size_t size) {
    for (size_t got; size && (got = ls_native_receive(channel, bytes, size)); size -= got)
        bytes += got;
    return !size;
}

enum { SMALL_BYTES = 128, FIRST_PART_BYTES = 1 << 20 };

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
    // The head may be damaged, so the buffer grows only as bytes arrive.
    uint64_t size = ls_load_le(head + 1, 8);
    do {
        size_t part = (size_t)ls_min_u64(size - body->size, body->size + FIRST_PART_BYTES);
        if (!read_all(channel, ls_buffer_extend(body, part), part))
            return LS_IPC_CLOSED;
    } while (body->size < size);
    return head[0];
}
