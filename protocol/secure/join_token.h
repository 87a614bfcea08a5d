// Join tokens: JSON Web Tokens (RFC 7519) signed with HS256, which a backend in any language can
// mint. docs/operating.md lists the claims.
#ifndef LS_SECURE_JOIN_TOKEN_H
#define LS_SECURE_JOIN_TOKEN_H

#include "base/buffer.h"

// RFC 7518 asks for a key as long as the hash.
#define LS_MIN_JOIN_KEY_BYTES 32
// OpenID Connect's limit on `sub`.
#define LS_MAX_ACCOUNT_BYTES 255
#define LS_MAX_JOIN_JSON_BYTES 2047

// What a token tells a room about its holder. All zeros says nothing. It holds no pointers.
typedef struct ls_join_grant {
    char account[LS_MAX_ACCOUNT_BYTES + 1];
    bool has_seat, has_team;
    uint8_t seat, team;
    char value[LS_MAX_JOIN_JSON_BYTES + 1]; // The game's join value as a JSON object, or empty.
    bool only_returning; // Set by a host that is draining: the account may not take a new seat.
} ls_join_grant;

typedef struct ls_join_claims {
    char room[LS_MAX_NAME_BYTES + 1];
    char player[LS_MAX_PLAYER_NAME_BYTES + 1];
    bool spectator;
    uint64_t not_before_s, expires_s; // Unix time.
    ls_join_grant grant;
} ls_join_claims;

// Sets the grant's value from JSON text, which must be an object.
bool ls_join_grant_set_value(ls_join_grant *grant, const char *json, ls_error *error);

// Appends the token as text. All text must be UTF-8. `audience` may be NULL.
void ls_join_token_write(ls_bytes key, const char *audience, const ls_join_claims *claims,
                         ls_buffer *token);
// Checks the signature before it parses the claims. Unless `audience` is NULL, "aud" must name it.
// An error quotes nothing of the token but the name of an algorithm.
bool ls_join_token_read(ls_bytes key, const char *audience, const char *token,
                        ls_join_claims *claims, ls_error *error);
bool ls_join_claims_current(const ls_join_claims *claims, uint64_t now_s, ls_error *error);

#endif
