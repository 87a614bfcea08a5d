// A server's secrets, the text of the file that keeps them, and resume tokens.
#ifndef LS_SECURE_KEYS_H
#define LS_SECURE_KEYS_H

#include "base/buffer.h"

#define LS_KEY_BYTES 32
#define LS_KEY_TEXT_BYTES (2 * LS_KEY_BYTES + 1)

typedef struct ls_key {
    uint8_t bytes[LS_KEY_BYTES];
} ls_key;

static inline ls_bytes ls_key_bytes(const ls_key *key) {
    return (ls_bytes){key->bytes, LS_KEY_BYTES};
}

typedef struct ls_server_keys {
    ls_key public_key; // What clients pin. It follows from `secret_key`.
    ls_key secret_key;
    ls_key resume_key;
} ls_server_keys;

// From the operating system's generator.
void ls_secure_random(void *bytes, size_t size);
// Zeroes memory that held a secret, in a way that the compiler keeps.
void ls_secure_wipe(void *bytes, size_t size);

// An X25519 pair.
void ls_key_pair_generate(ls_key *secret_key, ls_key *public_key);

// The text's capacity must be over twice the size of the bytes.
void ls_hex_format(ls_bytes bytes, char *text, size_t capacity);
// False unless all of the text is pairs of hex digits, and they fit.
bool ls_hex_parse(const char *text, uint8_t *bytes, size_t capacity, size_t *size);

// 64 hex digits.
void ls_key_format(const ls_key *key, char text[LS_KEY_TEXT_BYTES]);
bool ls_key_parse(const char *text, ls_key *key, ls_error *error);

void ls_server_keys_generate(ls_server_keys *keys);
// Appends the key file's text. The file should be readable by its owner alone.
void ls_server_keys_write(const ls_server_keys *keys, ls_buffer *text);
// An error gives the line, and never quotes the file.
bool ls_server_keys_read(ls_bytes text, ls_server_keys *keys, ls_error *error);

// The seat (u8), its occupancy (u32), and 16 bytes of HMAC-SHA-256 over those and the match.
#define LS_RESUME_TOKEN_BYTES 21

typedef struct ls_resume_claim {
    ls_player seat;
    uint32_t occupancy;
} ls_resume_claim;

// `match` is any bytes that name this match and no other, before and after a restart.
void ls_resume_token_make(const ls_key *resume_key, ls_bytes match, ls_resume_claim claim,
                          uint8_t token[LS_RESUME_TOKEN_BYTES]);
// True if this key made the token for this match. The caller compares the occupancy.
bool ls_resume_token_check(const ls_key *resume_key, ls_bytes match, ls_bytes token,
                           ls_resume_claim *claim);

#endif
