#include "replay/notes.h"

#include <errno.h>
#include <sys/socket.h>

static void send_all(int socket, const uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        if (sent > 0) {
            bytes += sent;
            size -= (size_t)sent;
        }
    }
}

static bool read_all(int socket, uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t got = recv(socket, bytes, size, 0);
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

void ls_note_send(int socket, ls_note note, const void *body, size_t size) {
    // Most notes are small, and one write wakes the reader once.
    uint8_t whole[LS_NOTE_HEAD_BYTES + SMALL_BYTES] = {(uint8_t)note};
    ls_store_le(whole + 1, size, 8);
    size_t joined = size <= SMALL_BYTES ? size : 0;
    if (joined)
        memcpy(whole + LS_NOTE_HEAD_BYTES, body, joined);
    send_all(socket, whole, LS_NOTE_HEAD_BYTES + joined);
    send_all(socket, body, size - joined);
}

ls_note ls_note_read(int socket, ls_buffer *body) {
    uint8_t head[LS_NOTE_HEAD_BYTES];
    body->size = 0;
    if (!read_all(socket, head, sizeof head) || head[0] > LS_NOTE_EXPLANATION)
        return LS_NOTE_CLOSED;
    size_t size = (size_t)ls_load_le(head + 1, 8);
    return read_all(socket, ls_buffer_extend(body, size), size) ? (ls_note)head[0] : LS_NOTE_CLOSED;
}
