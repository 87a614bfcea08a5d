#include "secure/noise.h"

#include <sodium.h>

#define NONCE_BYTES crypto_aead_chacha20poly1305_ietf_NPUBBYTES

void ls_noise_encrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes plaintext,
                      uint8_t *out) {
    uint8_t padded[NONCE_BYTES] = {0};
    ls_store_le(padded + 4, nonce, 8);
    crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plaintext.data, plaintext.size,
                                              associated.data, associated.size, NULL, padded,
                                              key->bytes);
}

bool ls_noise_decrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes ciphertext,
                      uint8_t *out) {
    uint8_t padded[NONCE_BYTES] = {0};
    ls_store_le(padded + 4, nonce, 8);
    return crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, ciphertext.data,
                                                     ciphertext.size, associated.data,
                                                     associated.size, padded, key->bytes) == 0;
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
