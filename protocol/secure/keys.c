#include "secure/keys.h"

#include "base/reader.h"

#include <sodium.h>

#define RESUME_CLAIM_BYTES 5
#define RESUME_MAC_BYTES (LS_RESUME_TOKEN_BYTES - RESUME_CLAIM_BYTES)

// It also picks the fastest code for this CPU. Any thread may call it, any number of times.
static void start_sodium(void) { LS_ASSERT(sodium_init() >= 0); }

void ls_secure_random(void *bytes, size_t size) {
    start_sodium();
    randombytes_buf(bytes, size);
}

void ls_secure_wipe(void *bytes, size_t size) {
    if (size)
        sodium_memzero(bytes, size);
}

void ls_key_pair_generate(ls_key *secret_key, ls_key *public_key) {
    ls_secure_random(secret_key->bytes, LS_KEY_BYTES);
    crypto_scalarmult_base(public_key->bytes, secret_key->bytes);
}

void ls_hex_format(ls_bytes bytes, char *text, size_t capacity) {
    sodium_bin2hex(text, capacity, bytes.data, bytes.size);
}

bool ls_hex_parse(const char *text, uint8_t *bytes, size_t capacity, size_t *size) {
    return sodium_hex2bin(bytes, capacity, text, strlen(text), NULL, size, NULL) == 0;
}

void ls_key_format(const ls_key *key, char text[LS_KEY_TEXT_BYTES]) {
    sodium_bin2hex(text, LS_KEY_TEXT_BYTES, key->bytes, LS_KEY_BYTES);
}

static bool parse_hex(const char *text, size_t size, ls_key *key) {
    size_t parsed = 0;
    return size == LS_KEY_TEXT_BYTES - 1 &&
           sodium_hex2bin(key->bytes, LS_KEY_BYTES, text, size, NULL, &parsed, NULL) == 0 &&
           parsed == LS_KEY_BYTES;
}

bool ls_key_parse(const char *text, ls_key *key, ls_error *error) {
    return parse_hex(text, strlen(text), key) ||
           LS_FAIL(error, LS_ERROR_INVALID, "a key is 64 hex digits");
}

void ls_server_keys_generate(ls_server_keys *keys) {
    ls_key_pair_generate(&keys->secret_key, &keys->public_key);
    ls_secure_random(keys->resume_key.bytes, LS_KEY_BYTES);
}

static void write_key_line(ls_buffer *text, const char *label, const ls_key *key) {
    char hex[LS_KEY_TEXT_BYTES];
    ls_key_format(key, hex);
    ls_write_format(text, "%s %s\n", label, hex);
    ls_secure_wipe(hex, sizeof hex);
}

void ls_server_keys_write(const ls_server_keys *keys, ls_buffer *text) {
    write_key_line(text, "noise-secret", &keys->secret_key);
    write_key_line(text, "resume-secret", &keys->resume_key);
}

static void skip_blanks(ls_reader *reader) {
    while (ls_reader_left(reader) && reader->data[reader->offset] &&
           strchr(" \t\r\n", reader->data[reader->offset]))
        reader->offset++;
}

static bool read_key_line(ls_reader *reader, const char *label, ls_key *key) {
    const uint8_t *found = ls_read_bytes(reader, strlen(label));
    skip_blanks(reader);
    const char *hex = (const char *)ls_read_bytes(reader, LS_KEY_TEXT_BYTES - 1);
    skip_blanks(reader);
    return found && hex && memcmp(found, label, strlen(label)) == 0 &&
           parse_hex(hex, LS_KEY_TEXT_BYTES - 1, key);
}

bool ls_server_keys_read(ls_bytes text, ls_server_keys *keys, ls_error *error) {
    ls_reader reader = ls_reader_of(text.data, text.size);
    const char *expected = NULL;
    if (!read_key_line(&reader, "noise-secret", &keys->secret_key))
        expected = "line 1 should be \"noise-secret\" and 64 hex digits";
    else if (!read_key_line(&reader, "resume-secret", &keys->resume_key))
        expected = "line 2 should be \"resume-secret\" and 64 hex digits";
    else if (!ls_reader_finished(&reader))
        expected = "line 2 should be the last";
    if (expected) {
        ls_secure_wipe(keys, sizeof *keys);
        return LS_FAIL(error, LS_ERROR_INVALID, "not a server key file: %s", expected);
    }
    start_sodium();
    crypto_scalarmult_base(keys->public_key.bytes, keys->secret_key.bytes);
    return true;
}

void ls_resume_token_make(const ls_key *resume_key, ls_bytes match, ls_resume_claim claim,
                          uint8_t token[LS_RESUME_TOKEN_BYTES]) {
    token[0] = claim.seat;
    ls_store_le(token + 1, claim.occupancy, 4);
    crypto_auth_hmacsha256_state state;
    uint8_t mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, resume_key->bytes, LS_KEY_BYTES);
    crypto_auth_hmacsha256_update(&state, token, RESUME_CLAIM_BYTES);
    crypto_auth_hmacsha256_update(&state, match.data, match.size);
    crypto_auth_hmacsha256_final(&state, mac);
    memcpy(token + RESUME_CLAIM_BYTES, mac, RESUME_MAC_BYTES);
}

bool ls_resume_token_check(const ls_key *resume_key, ls_bytes match, ls_bytes token,
                           ls_resume_claim *claim) {
    if (token.size != LS_RESUME_TOKEN_BYTES)
        return false;
    ls_resume_claim claimed = {token.data[0], (uint32_t)ls_load_le(token.data + 1, 4)};
    uint8_t expected[LS_RESUME_TOKEN_BYTES];
    ls_resume_token_make(resume_key, match, claimed, expected);
    if (sodium_memcmp(expected, token.data, sizeof expected) != 0)
        return false;
    *claim = claimed;
    return true;
}
