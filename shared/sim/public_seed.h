#ifndef LS_SIM_PUBLIC_SEED_H
#define LS_SIM_PUBLIC_SEED_H

#include <stdint.h>

// SipHash-2-4 of the empty message, whose key is the seed in little-endian order and then the
// eight bytes "lockstep". The seed can be found from it only by trying every seed.
uint64_t ls_public_seed_of(uint64_t seed);

#endif
