// One end of an encrypted connection: Noise_NX_25519_ChaChaPoly_SHA256, bytes in and bytes out.
//
//   hello     "LKST", version (u16), Noise message 1. The first six bytes are Noise's prologue.
//   answer    0, Noise message 2;  or 1, the server's version (u16), the reason in UTF-8
//   reliable  ciphertext, tag
//   datagram  the counter's low 24 bits, ciphertext, tag
//
// Integers are little-endian. Noise's nonce is channel * 2^56 + counter, and each channel counts
// from 0 in each direction. Handshake payloads and associated data are empty.
#ifndef LS_SECURE_SECURE_H
#define LS_SECURE_SECURE_H

#include "base/channel.h"
#include "secure/keys.h"

#define LS_SECURE_RELIABLE_OVERHEAD 16
#define LS_SECURE_DATAGRAM_OVERHEAD 19
// A datagram this far behind the newest one is ignored.
#define LS_SECURE_REPLAY_WINDOW 1024

typedef struct ls_secure ls_secure;

// Appends the hello, to be sent on LS_CHANNEL_CONTROL. With `pinned` NULL any server is accepted,
// and so is anyone who sits between the two.
ls_secure *ls_secure_client(uint16_t version, const ls_key *pinned, ls_buffer *hello);
// It takes clients of this version and of earlier ones. `keys` must last until the handshake is
// over.
ls_secure *ls_secure_server(uint16_t version, const ls_server_keys *keys);
void ls_secure_destroy(ls_secure *secure); // Takes NULL.

typedef enum ls_secure_result {
    LS_SECURE_MESSAGE,     // `out` is the plaintext.
    LS_SECURE_ESTABLISHED, // Send `out` on LS_CHANNEL_CONTROL unless it is empty. Sealing may
                           // begin.
    LS_SECURE_IGNORED,     // A datagram that is repeated, too old, or ahead of the handshake.
    LS_SECURE_FAILED       // Send `out` unless it is empty, then close. See `error`.
} ls_secure_result;

// Takes every message from the other end, the handshake included. Replaces what `out` held.
// A failure is final. It is LS_ERROR_VERSION for an unknown protocol version, LS_ERROR_REFUSED for
// the server's refusal or a key that is not the pinned one, and otherwise LS_ERROR_INVALID.
ls_secure_result ls_secure_receive(ls_secure *secure, ls_channel channel, ls_bytes message,
                                   ls_buffer *out, ls_error *error);

bool ls_secure_is_established(const ls_secure *secure);
// The key that the server proved it holds. Only once established.
const ls_key *ls_secure_server_key(const ls_secure *secure);

// Replaces what `out` held with the message to send, and returns it. Only once established.
// Messages of a reliable channel must all be sent, in the order in which they were sealed.
ls_bytes ls_secure_seal(ls_secure *secure, ls_channel channel, ls_bytes plaintext, ls_buffer *out);

// Appends an answer that turns a client away at no cost in cryptography, as for a rate limit.
void ls_secure_write_refusal(uint16_t version, const char *reason, ls_buffer *answer);

#endif
