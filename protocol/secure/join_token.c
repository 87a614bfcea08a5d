#include "secure/join_token.h"
#include "base/memory.h"
#include "schema/json.h"

#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define MAX_PART_BYTES 2048
// The year 33658 in seconds, and 2001 in milliseconds.
#define MAX_TIME_S 1e12
// Our own claims are inside this one, where they cannot clash with those of a backend.
#define OWN_CLAIM "lockstep"
#define MAX_ALGORITHM_BYTES 16
// A backend's clock may run a little ahead of ours.
#define NOT_BEFORE_LEEWAY_S 60

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_REFUSED, __VA_ARGS__)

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

static bool set_value(ls_join_grant *grant, const json_t *value, ls_error *error) {
    if (!json_is_object(value))
        return REFUSE(error, "the join value must be a JSON object of the game's fields");
    size_t size = json_dumpb(value, grant->value, LS_MAX_JOIN_JSON_BYTES, JSON_COMPACT);
    bool fits = size && size <= LS_MAX_JOIN_JSON_BYTES;
    grant->value[fits ? size : 0] = 0;
    return fits || REFUSE(error, "the join value has over %d bytes", LS_MAX_JOIN_JSON_BYTES);
}

bool ls_join_grant_set_value(ls_join_grant *grant, const char *json, ls_error *error) {
    json_t *value = json_loads(json, JSON_REJECT_DUPLICATES, NULL);
    bool set = set_value(grant, value, error);
    json_decref(value);
    if (!set && error)
        error->status = LS_ERROR_INVALID; // It is the caller's own text, not a client's.
    return set;
}

static void write_grant(const ls_join_grant *grant, json_t *payload) {
    json_t *own = json_object();
    if (*grant->account)
        json_object_set_new(payload, "sub", json_string(grant->account));
    if (grant->has_seat)
        json_object_set_new(own, "seat", json_integer(grant->seat));
    if (grant->has_team)
        json_object_set_new(own, "team", json_integer(grant->team));
    if (*grant->value)
        json_object_set_new(own, "value", json_loads(grant->value, 0, NULL));
    if (json_object_size(own))
        json_object_set(payload, OWN_CLAIM, own);
    json_decref(own);
}

void ls_join_token_write(ls_bytes key, const char *audience, const ls_join_claims *claims,
                         ls_buffer *token) {
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    json_t *json =
        json_pack("{ss ss ss sI}", "room", claims->room, "player", claims->player, "role",
                  claims->spectator ? "spectator" : "player", "exp", (json_int_t)claims->expires_s);
    LS_ASSERT(json);
    if (claims->not_before_s)
        json_object_set_new(json, "nbf", json_integer((json_int_t)claims->not_before_s));
    if (audience)
        json_object_set_new(json, "aud", json_string(audience));
    write_grant(&claims->grant, json);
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

// Many libraries write a claim that has no value as null.
static json_t *claim(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

// Leaves `text` alone if the claim is absent.
static bool read_text(const json_t *payload, const char *name, char *text, size_t capacity,
                      ls_error *error) {
    const json_t *value = claim(payload, name);
    if (value && (!json_is_string(value) || json_string_length(value) >= capacity))
        return REFUSE(error, "the join token's \"%s\" must be text of at most %zu bytes", name,
                      capacity - 1);
    if (value)
        memcpy(text, json_string_value(value), json_string_length(value) + 1);
    return true;
}

static bool read_time(const json_t *payload, const char *name, uint64_t *time_s, ls_error *error) {
    const json_t *value = claim(payload, name);
    double number = json_number_value(value);
    if (value && (!json_is_number(value) || number < 0))
        return REFUSE(error, "the join token's \"%s\" must be a number of seconds since 1970",
                      name);
    if (number >= MAX_TIME_S)
        return REFUSE(error, "the join token's \"%s\" is in milliseconds, and must be in seconds",
                      name);
    *time_s = (uint64_t)number;
    return true;
}

static bool read_index(const json_t *own, const char *name, bool *present, uint8_t *index,
                       ls_error *error) {
    const json_t *value = claim(own, name);
    uint64_t number = 0;
    if (value && !ls_json_read_unsigned(value, LS_MAX_PLAYERS - 1, &number, NULL))
        return REFUSE(error, "the join token's \"%s\" must be a whole number from 0 to %d", name,
                      LS_MAX_PLAYERS - 1);
    *present = value != NULL;
    *index = (uint8_t)number;
    return true;
}

static bool read_grant(const json_t *payload, ls_join_grant *grant, ls_error *error) {
    // The standard asks for text, but a database's number is common and has only one meaning.
    const json_t *account = claim(payload, "sub"), *own = claim(payload, OWN_CLAIM);
    if (json_is_integer(account))
        snprintf(grant->account, sizeof grant->account, "%lld", json_integer_value(account));
    else if (!read_text(payload, "sub", grant->account, sizeof grant->account, error))
        return false;
    int known = !!json_object_get(own, "seat") + !!json_object_get(own, "team") +
                !!json_object_get(own, "value");
    if (own && (!json_is_object(own) || json_object_size(own) != (size_t)known))
        return REFUSE(error, "the join token's \"" OWN_CLAIM "\" must be an object with no keys "
                             "but \"seat\", \"team\" and \"value\"");
    const json_t *value = claim(own, "value");
    return read_index(own, "seat", &grant->has_seat, &grant->seat, error) &&
           read_index(own, "team", &grant->has_team, &grant->team, error) &&
           (!value || set_value(grant, value, error));
}

static bool read_claims(const json_t *payload, ls_join_claims *claims, ls_error *error) {
    if (!claim(payload, "room") || !claim(payload, "exp"))
        return REFUSE(error, "the join token needs \"room\" and \"exp\"");
    *claims = (ls_join_claims){0};
    char role[LS_MAX_NAME_BYTES + 1] = "player";
    if (!read_text(payload, "room", claims->room, sizeof claims->room, error) ||
        !read_text(payload, "player", claims->player, sizeof claims->player, error) ||
        !read_text(payload, "role", role, sizeof role, error) ||
        !read_time(payload, "exp", &claims->expires_s, error) ||
        !read_time(payload, "nbf", &claims->not_before_s, error) ||
        !read_grant(payload, &claims->grant, error))
        return false;
    claims->spectator = strcmp(role, "spectator") == 0;
    return claims->spectator || strcmp(role, "player") == 0 ||
           REFUSE(error, "the join token's role is not player or spectator");
}

static bool is_text(const json_t *json, const char *text) {
    return json_is_string(json) && strcmp(json_string_value(json), text) == 0;
}

static bool check_audience(const json_t *payload, const char *audience, ls_error *error) {
    const json_t *named = claim(payload, "aud");
    if (!audience || is_text(named, audience))
        return true;
    for (size_t i = 0; i < json_array_size(named); i++)
        if (is_text(json_array_get(named, i), audience))
            return true;
    return REFUSE(error, named ? "the join token's \"aud\" does not name this server's audience"
                               : "the join token has no \"aud\", which this server requires");
}

static bool check_header(const json_t *header, ls_error *error) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-";
    const char *algorithm = json_string_value(json_object_get(header, "alg"));
    // Nothing is verified yet, so only what looks like an algorithm's name is quoted.
    size_t size = algorithm ? strspn(algorithm, letters) : 0;
    if (!size || size > MAX_ALGORITHM_BYTES || algorithm[size])
        return REFUSE(error, "the join token is not a JSON Web Token: it names no algorithm");
    if (strcmp(algorithm, "HS256") != 0)
        return REFUSE(error, "the join token is not signed with HS256: its algorithm is %s",
                      algorithm);
    return !claim(header, "crit") ||
           REFUSE(error, "the join token's header has \"crit\", and no extension is supported");
}

bool ls_join_token_read(ls_bytes key, const char *audience, const char *token,
                        ls_join_claims *claims, ls_error *error) {
    const char *first_dot = strchr(token, '.'), *last_dot = strrchr(token, '.');
    if (first_dot == last_dot)
        return REFUSE(error, "the join token is not a JSON Web Token");
    json_t *header = read_part(token, first_dot);
    bool supported = check_header(header, error);
    json_decref(header);
    if (!supported)
        return false;
    if (!is_signed(key, token, last_dot))
        return REFUSE(error, "the join token is not signed with this server's key");
    json_t *payload = read_part(first_dot + 1, last_dot);
    bool valid = read_claims(payload, claims, error) && check_audience(payload, audience, error);
    json_decref(payload);
    return valid;
}

bool ls_join_claims_current(const ls_join_claims *claims, uint64_t now_s, ls_error *error) {
    if (now_s >= claims->expires_s)
        return REFUSE(error, "the join token has expired");
    return now_s + NOT_BEFORE_LEEWAY_S >= claims->not_before_s ||
           REFUSE(error, "the join token is not valid yet");
}
