// Join tokens: JSON Web Tokens (RFC 7519) signed with HS256, which a backend in any language can
// mint. The claims are "room", "player", "role" ("player" or "spectator"), "exp", and "nbf".
#ifndef LS_SECURE_JOIN_TOKEN_H
#define LS_SECURE_JOIN_TOKEN_H

#include "base/buffer.h"

// RFC 7518 asks for a key as long as the hash.
#define LS_MIN_JOIN_KEY_BYTES 32

typedef struct ls_join_claims {
    char room[LS_MAX_NAME_BYTES + 1];
    char player[LS_MAX_PLAYER_NAME_BYTES + 1];
    bool spectator;
    uint64_t not_before_s, expires_s; // Unix time.
} ls_join_claims;

// Appends the token as text. The names must be UTF-8.
void ls_join_token_write(ls_bytes key, const ls_join_claims *claims, ls_buffer *token);
// Checks the signature before it parses anything. An error never quotes the token.
bool ls_join_token_read(ls_bytes key, const char *token, ls_join_claims *claims, ls_error *error);
bool ls_join_claims_current(const ls_join_claims *claims, uint64_t now_s, ls_error *error);

#endif
