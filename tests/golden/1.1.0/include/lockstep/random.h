// Keyed random numbers. A draw is a function of the match seed, the tick, the substep, the
// system's name, an entity and a key. Nothing counts draws, so their order never matters, and
// the same arguments give the same number: use another key for each decision.
// They are not secure: a player who is shown all 64 bits of one draw can work out the seed.
#ifndef LOCKSTEP_RANDOM_H
#define LOCKSTEP_RANDOM_H

#include <lockstep/context.h>

// A bijection in which each input bit reaches every output bit (SplitMix64's finaliser).
LS_INLINE uint64_t ls_mix64(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

LS_INLINE uint64_t ls_mix_in(uint64_t state, uint64_t word) {
    return ls_mix64((state ^ word) + UINT64_C(0x9e3779b97f4a7c15));
}

LS_INLINE uint64_t ls_random(const ls_context *cx, ls_entity entity, uint64_t key) {
    return ls_mix_in(ls_mix_in(cx->random_key, entity), key);
}

// Stands for `cx` in the draws of this file, which then come from the public seed. A predicting
// thin client has only that seed, so a (predicted) system draws like this, and players can foresee
// it:
//     ls_random_below(ls_public_random(cx), self, 0, 6)
// The pointer lasts for the call.
LS_INLINE const ls_context *ls_public_random(ls_context *cx) { return cx->api->public_random(cx); }

// From 0 to `bound` - 1, and 0 for a bound of 0. Each value's chance is within 2^-32 of even.
LS_INLINE uint32_t ls_random_below(const ls_context *cx, ls_entity entity, uint64_t key,
                                   uint32_t bound) {
    return (uint32_t)(((ls_random(cx, entity, key) >> 32) * bound) >> 32);
}

// From `least` to `most`, both included. It serves fixed-point values too.
LS_INLINE int32_t ls_random_between(const ls_context *cx, ls_entity entity, uint64_t key,
                                    int32_t least, int32_t most) {
    uint64_t span = (uint64_t)((uint32_t)most - (uint32_t)least) + 1;
    return (int32_t)((uint32_t)least +
                     (uint32_t)(((ls_random(cx, entity, key) >> 32) * span) >> 32));
}

LS_INLINE void ls_shuffle(const ls_context *cx, ls_entity entity, uint64_t key, void *items,
                          uint32_t count, size_t item_size) {
    for (uint8_t *bytes = (uint8_t *)items; count > 1; count--) {
        uint8_t *last = bytes + (count - 1) * item_size;
        uint8_t *picked =
            bytes + ls_random_below(cx, entity, ls_mix_in(key, count), count) * item_size;
        uint8_t spare[64];
        for (size_t at = 0; at < item_size; at += sizeof spare) {
            size_t size = item_size - at < sizeof spare ? item_size - at : sizeof spare;
            memcpy(spare, last + at, size);
            memmove(last + at, picked + at, size);
            memcpy(picked + at, spare, size);
        }
    }
}

#define LS_SHUFFLE(cx, entity, key, list)                                                          \
    ls_shuffle(cx, entity, key, (list).items, (list).count, sizeof *(list).items)

#endif
