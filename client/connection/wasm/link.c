// The client's link in WebAssembly: a WebSocket that JavaScript owns. It carries plaintext, since
// TLS does the work of the handshake there.
#include "connection/internal.h"
#include "connection/wasm/imports.h"
#include "os/clock.h"

#define DATAGRAM_BYTES 16000

void ls_link_dial(void *self) { ls_js_dial(((ls_client *)self)->options.user); }

void ls_link_hang_up(void *self) { ls_js_hang_up(((ls_client *)self)->options.user); }

void ls_link_send(void *self, ls_channel channel, ls_bytes bytes) {
    ls_client *client = self;
    if (ls_js_send(client->options.user, (int)channel, bytes.data, bytes.size))
        client->earlier_bytes_sent += 1 + bytes.size;
}

// JavaScript passes on each of the socket's events as it happens, and then polls.
void ls_link_receive(ls_client *client LS_UNUSED) {}

LS_API void ls_js_link_opened(ls_client *client) {
    ls_session_link_up(client->session, DATAGRAM_BYTES, ls_now_ns());
}

LS_API void ls_js_link_closed(ls_client *client, const char *why) {
    ls_link_hang_up(client);
    ls_session_link_down(client->session, why, ls_now_ns());
}

// A message is its channel's number, and then the plaintext.
LS_API void ls_js_link_message(ls_client *client, const uint8_t *bytes, size_t size) {
    if (!size || size > 1 + LS_MAX_SERVER_MESSAGE_BYTES || bytes[0] >= LS_CHANNEL_COUNT) {
        ls_js_link_closed(client, "the server sent a message with no channel, or too long a one");
        return;
    }
    client->earlier_bytes_received += size;
    client->entities_current = false;
    ls_session_receive(client->session, (ls_channel)bytes[0], (ls_bytes){bytes + 1, size - 1},
                       ls_now_ns());
}
