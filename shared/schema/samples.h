// Reading the same single columns of many entities. The entities come in groups of up to 64 ids,
// and a set of them is a u64 with a bit for each place in the group.
#ifndef LS_SCHEMA_SAMPLES_H
#define LS_SCHEMA_SAMPLES_H

#include "schema/schema.h"

#define LS_GROUP_SIZE 64

// One column's values by place, each as ls_scalar_load gives it.
typedef int64_t ls_scalars[LS_GROUP_SIZE];

typedef struct ls_sampling {
    const ls_layout *component;
    const uint32_t *columns;
    uint32_t column_count;
    bool newest_enabled; // Only the newest values are wanted, and a disabled component is missing.
} ls_sampling;

static inline uint64_t ls_place_bit(uint32_t place) { return UINT64_C(1) << place; }

// The first `count` places, or all of them.
static inline uint64_t ls_first_places(uint32_t count) {
    return count >= LS_GROUP_SIZE ? UINT64_MAX : ls_place_bit(count) - 1;
}

static inline uint32_t ls_lowest_place(uint64_t set) {
    return set ? (uint32_t)__builtin_ctzll(set) : 0;
}

#define LS_FOR_EACH_PLACE(place, set)                                                              \
    for (uint64_t place##_left = (set), place;                                                     \
         place##_left && ((place) = (uint64_t)__builtin_ctzll(place##_left), true);                \
         place##_left &= place##_left - 1)

#endif
