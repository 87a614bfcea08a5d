#include "secure/noise.h"

#include <sodium.h>

#define NONCE_BYTES crypto_aead_chacha20poly1305_ietf_NPUBBYTES

// A datagram is sealed by the steps of RFC 8439, section 2.8, from libsodium's ChaCha20 and
// Poly1305. Its own AEAD gives the same bytes, but makes the one-time key and the last part of the
// key stream a block at a time, and one block takes over half as long as eight made together.
enum { BLOCK_BYTES = 64, MAX_SHORT_BYTES = 1536 - BLOCK_BYTES, LENGTHS_BYTES = 16 };

typedef struct key_stream {
    uint8_t bytes[BLOCK_BYTES + MAX_SHORT_BYTES]; // The first block has the one-time key.
    size_t size;
} key_stream;

static void make_key_stream(key_stream *stream, const ls_key *key, const uint8_t *nonce,
                            size_t message_bytes) {
    // Without vector instructions, libsodium would make the spare blocks one by one.
    size_t size = BLOCK_BYTES + message_bytes;
    size_t unit = !sodium_runtime_has_avx2() ? 1 : size <= 256 ? 256 : 512;
    stream->size = (size + unit - 1) / unit * unit;
    crypto_stream_chacha20_ietf(stream->bytes, stream->size, nonce, key->bytes);
}

static void apply_key_stream(const key_stream *stream, ls_bytes from, uint8_t *to) {
    for (size_t i = 0; i < from.size; i++)
        to[i] = from.data[i] ^ stream->bytes[BLOCK_BYTES + i];
}

// With no associated data.
static void make_tag(const key_stream *stream, ls_bytes ciphertext, uint8_t *tag) {
    uint8_t input[MAX_SHORT_BYTES + 2 * LENGTHS_BYTES];
    size_t padded = (ciphertext.size + 15) / 16 * 16;
    memcpy(input, ciphertext.data, ciphertext.size);
    memset(input + ciphertext.size, 0, 2 * (size_t)LENGTHS_BYTES);
    ls_store_le(input + padded + 8, ciphertext.size, 8);
    crypto_onetimeauth_poly1305(tag, input, padded + LENGTHS_BYTES, stream->bytes);
}

void ls_noise_encrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes plaintext,
                      uint8_t *out) {
    uint8_t padded[NONCE_BYTES] = {0};
    ls_store_le(padded + 4, nonce, 8);
    if (associated.size || plaintext.size > MAX_SHORT_BYTES) {
        crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plaintext.data, plaintext.size,
                                                  associated.data, associated.size, NULL, padded,
                                                  key->bytes);
        return;
    }
    key_stream stream;
    make_key_stream(&stream, key, padded, plaintext.size);
    apply_key_stream(&stream, plaintext, out);
    make_tag(&stream, (ls_bytes){out, plaintext.size}, out + plaintext.size);
    ls_secure_wipe(stream.bytes, stream.size);
}

bool ls_noise_decrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes ciphertext,
                      uint8_t *out) {
    uint8_t padded[NONCE_BYTES] = {0};
    ls_store_le(padded + 4, nonce, 8);
    ls_bytes body = {ciphertext.data, ciphertext.size - LS_NOISE_TAG_BYTES};
    if (associated.size || ciphertext.size < LS_NOISE_TAG_BYTES || body.size > MAX_SHORT_BYTES)
        return crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, ciphertext.data,
                                                         ciphertext.size, associated.data,
                                                         associated.size, padded, key->bytes) == 0;
    key_stream stream;
    uint8_t tag[LS_NOISE_TAG_BYTES];
    make_key_stream(&stream, key, padded, body.size);
    make_tag(&stream, body, tag);
    bool authentic = crypto_verify_16(tag, body.data + body.size) == 0;
    if (authentic)
        apply_key_stream(&stream, body, out);
    ls_secure_wipe(stream.bytes, stream.size);
    ls_secure_wipe(tag, sizeof tag);
    return authentic;
}

void ls_noise_start(ls_noise_state *state, ls_bytes prologue) {
    static const char name[] = "Noise_NX_25519_ChaChaPoly_SHA256";
    _Static_assert(sizeof name - 1 == LS_KEY_BYTES, "a name of a hash's length is used as it is");
    *state = (ls_noise_state){0};
    memcpy(state->hash.bytes, name, LS_KEY_BYTES);
    state->chaining_key = state->hash;
    ls_noise_mix_hash(state, prologue);
}

void ls_noise_mix_hash(ls_noise_state *state, ls_bytes data) {
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    crypto_hash_sha256_update(&hash, state->hash.bytes, LS_KEY_BYTES);
    crypto_hash_sha256_update(&hash, data.data, data.size);
    crypto_hash_sha256_final(&hash, state->hash.bytes);
}

// HKDF with two outputs. `first` may be the chaining key.
static void derive(const ls_key *chaining_key, ls_bytes material, ls_key *first, ls_key *second) {
    uint8_t extracted[LS_KEY_BYTES];
    uint8_t block[LS_KEY_BYTES + 1] = {1};
    crypto_auth_hmacsha256(extracted, material.data, material.size, chaining_key->bytes);
    crypto_auth_hmacsha256(first->bytes, block, 1, extracted);
    memcpy(block, first->bytes, LS_KEY_BYTES);
    block[LS_KEY_BYTES] = 2;
    crypto_auth_hmacsha256(second->bytes, block, sizeof block, extracted);
    ls_secure_wipe(extracted, sizeof extracted);
    ls_secure_wipe(block, sizeof block);
}

bool ls_noise_mix_exchange(ls_noise_state *state, const ls_key *secret_key,
                           const ls_key *public_key) {
    uint8_t shared[crypto_scalarmult_BYTES];
    if (crypto_scalarmult(shared, secret_key->bytes, public_key->bytes) != 0)
        return false;
    derive(&state->chaining_key, (ls_bytes){shared, sizeof shared}, &state->chaining_key,
           &state->key);
    state->nonce = 0;
    ls_secure_wipe(shared, sizeof shared);
    return true;
}

void ls_noise_encrypt_and_hash(ls_noise_state *state, ls_bytes plaintext, ls_buffer *out) {
    size_t size = plaintext.size + LS_NOISE_TAG_BYTES;
    uint8_t *ciphertext = ls_buffer_extend(out, size);
    ls_noise_encrypt(&state->key, state->nonce++, ls_key_bytes(&state->hash), plaintext,
                     ciphertext);
    ls_noise_mix_hash(state, (ls_bytes){ciphertext, size});
}

bool ls_noise_decrypt_and_hash(ls_noise_state *state, ls_bytes ciphertext, uint8_t *out) {
    if (!ls_noise_decrypt(&state->key, state->nonce++, ls_key_bytes(&state->hash), ciphertext, out))
        return false;
    ls_noise_mix_hash(state, ciphertext);
    return true;
}

void ls_noise_split(ls_noise_state *state, ls_key *from_initiator, ls_key *from_responder) {
    derive(&state->chaining_key, (ls_bytes){0}, from_initiator, from_responder);
    ls_secure_wipe(state, sizeof *state);
}
