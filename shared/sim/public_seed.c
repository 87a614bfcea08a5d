// The engine's other mixers can be inverted, and it links no cryptographic library. A test compares
// this with libsodium.
#include "sim/public_seed.h"

static uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

static void run_rounds(uint64_t v[4], int count) {
    while (count--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

uint64_t ls_public_seed_of(uint64_t seed) {
    const uint64_t label = UINT64_C(0x706574736b636f6c);
    uint64_t v[4] = {seed ^ UINT64_C(0x736f6d6570736575), label ^ UINT64_C(0x646f72616e646f6d),
                     seed ^ UINT64_C(0x6c7967656e657261), label ^ UINT64_C(0x7465646279746573)};
    run_rounds(v, 2); // The empty message's one block is 0, so nothing is mixed in.
    v[2] ^= 0xff;
    run_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
