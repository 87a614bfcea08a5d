// The Noise framework's cipher and symmetric state (revision 34, section 5), over libsodium, with
// 25519, ChaChaPoly and SHA256.
#ifndef LS_SECURE_NOISE_H
#define LS_SECURE_NOISE_H

#include "secure/keys.h"

#define LS_NOISE_TAG_BYTES 16

// Writes plaintext.size + LS_NOISE_TAG_BYTES bytes.
void ls_noise_encrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes plaintext,
                      uint8_t *out);
// Writes ciphertext.size - LS_NOISE_TAG_BYTES bytes.
bool ls_noise_decrypt(const ls_key *key, uint64_t nonce, ls_bytes associated, ls_bytes ciphertext,
                      uint8_t *out);

typedef struct ls_noise_state {
    ls_key chaining_key, hash, key;
    uint64_t nonce;
} ls_noise_state;

void ls_noise_start(ls_noise_state *state, ls_bytes prologue);
void ls_noise_mix_hash(ls_noise_state *state, ls_bytes data);
// MixKey(DH(secret, public)). False for a public key of low order.
bool ls_noise_mix_exchange(ls_noise_state *state, const ls_key *secret_key,
                           const ls_key *public_key);
// These two need a key: call ls_noise_mix_exchange first.
void ls_noise_encrypt_and_hash(ls_noise_state *state, ls_bytes plaintext, ls_buffer *out);
bool ls_noise_decrypt_and_hash(ls_noise_state *state, ls_bytes ciphertext, uint8_t *out);
// Gives the keys of the two directions, and wipes the state.
void ls_noise_split(ls_noise_state *state, ls_key *from_initiator, ls_key *from_responder);

#endif
