#include "secure/join_token.h"
#include "base/memory.h"

#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define MAX_PART_BYTES 2048
#define MAX_TIME_S 1e15
// A backend's clock may run a little ahead of ours.
#define NOT_BEFORE_LEEWAY_S 60

static void sign(ls_bytes key, const void *text, size_t size,
                 uint8_t signature[crypto_auth_hmacsha256_BYTES]) {
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key.data, key.size);
    crypto_auth_hmacsha256_update(&state, text, size);
    crypto_auth_hmacsha256_final(&state, signature);
    sodium_memzero(&state, sizeof state);
}

static void write_part(ls_buffer *token, const void *bytes, size_t size) {
    size_t capacity = sodium_base64_encoded_len(size, BASE64);
    sodium_bin2base64((char *)ls_buffer_extend(token, capacity), capacity, bytes, size, BASE64);
    token->size--; // The terminator stays, uncounted.
}

void ls_join_token_write(ls_bytes key, const ls_join_claims *claims, ls_buffer *token) {
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    json_t *json =
        json_pack("{ss ss ss sI}", "room", claims->room, "player", claims->player, "role",
                  claims->spectator ? "spectator" : "player", "exp", (json_int_t)claims->expires_s);
    LS_ASSERT(json);
    if (claims->not_before_s)
        json_object_set_new(json, "nbf", json_integer((json_int_t)claims->not_before_s));
    size_t size = json_dumpb(json, NULL, 0, JSON_COMPACT);
    LS_ASSERT(size);
    char *payload = ls_allocate(size, 1);
    json_dumpb(json, payload, size, JSON_COMPACT);
    size_t start = token->size;
    write_part(token, header, strlen(header));
    ls_write_text(token, ".");
    write_part(token, payload, size);
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    sign(key, token->data + start, token->size - start, signature);
    ls_write_text(token, ".");
    write_part(token, signature, sizeof signature);
    ls_free(payload);
    json_decref(json);
}

static json_t *read_part(const char *from, const char *to) {
    uint8_t text[MAX_PART_BYTES];
    size_t size;
    if (sodium_base642bin(text, sizeof text, from, (size_t)(to - from), NULL, &size, NULL, BASE64))
        return NULL;
    return json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES, NULL);
}

static bool is_signed(ls_bytes key, const char *token, const char *last_dot) {
    uint8_t ours[crypto_auth_hmacsha256_BYTES], theirs[crypto_auth_hmacsha256_BYTES];
    size_t size;
    sign(key, token, (size_t)(last_dot - token), ours);
    return sodium_base642bin(theirs, sizeof theirs, last_dot + 1, strlen(last_dot + 1), NULL, &size,
                             NULL, BASE64) == 0 &&
           size == sizeof theirs && sodium_memcmp(ours, theirs, sizeof ours) == 0;
}

static bool read_claims(json_t *payload, ls_join_claims *claims, ls_error *error) {
    const char *room = "", *player = "", *role = "player";
    double expires_s = 0, not_before_s = 0;
    if (json_unpack(payload, "{ss s?s s?s sF s?F}", "room", &room, "player", &player, "role", &role,
                    "exp", &expires_s, "nbf", &not_before_s) != 0 ||
        expires_s < 0 || expires_s > MAX_TIME_S || not_before_s < 0 || not_before_s > MAX_TIME_S)
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "the join token needs \"room\" and \"exp\", with names as text and times in "
                       "seconds");
    if (strlen(room) >= sizeof claims->room || strlen(player) >= sizeof claims->player)
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "a join token's \"room\" has at most %zu bytes, and its \"player\" %zu",
                       sizeof claims->room - 1, sizeof claims->player - 1);
    *claims = (ls_join_claims){.spectator = strcmp(role, "spectator") == 0,
                               .not_before_s = (uint64_t)not_before_s,
                               .expires_s = (uint64_t)expires_s};
    snprintf(claims->room, sizeof claims->room, "%s", room);
    snprintf(claims->player, sizeof claims->player, "%s", player);
    return claims->spectator || strcmp(role, "player") == 0 ||
           LS_FAIL(error, LS_ERROR_REFUSED, "the join token's role is not player or spectator");
}

bool ls_join_token_read(ls_bytes key, const char *token, ls_join_claims *claims, ls_error *error) {
    const char *first_dot = strchr(token, '.'), *last_dot = strrchr(token, '.');
    if (first_dot == last_dot)
        return LS_FAIL(error, LS_ERROR_REFUSED, "the join token is not a JSON Web Token");
    if (!is_signed(key, token, last_dot))
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "the join token is not signed with this server's key");
    json_t *header = read_part(token, first_dot), *payload = read_part(first_dot + 1, last_dot);
    const char *algorithm = json_string_value(json_object_get(header, "alg"));
    bool valid = algorithm && strcmp(algorithm, "HS256") == 0 && !json_object_get(header, "crit")
                     ? read_claims(payload, claims, error)
                     : LS_FAIL(error, LS_ERROR_REFUSED, "the join token's header is not HS256");
    json_decref(header);
    json_decref(payload);
    return valid;
}

bool ls_join_claims_current(const ls_join_claims *claims, uint64_t now_s, ls_error *error) {
    if (now_s >= claims->expires_s)
        return LS_FAIL(error, LS_ERROR_REFUSED, "the join token has expired");
    return now_s + NOT_BEFORE_LEEWAY_S >= claims->not_before_s ||
           LS_FAIL(error, LS_ERROR_REFUSED, "the join token is not valid yet");
}
