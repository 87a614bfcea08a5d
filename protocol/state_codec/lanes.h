// The codes for a subset of rows, and for one lane's values in some rows.
#ifndef LS_STATE_CODEC_LANES_H
#define LS_STATE_CODEC_LANES_H

#include "state_codec/bits.h"
#include "state_codec/page.h"

// What one lane is predicted from, in 1 to 64 rows that all have a baseline or all lack one.
typedef struct ls_lane_bases {
    uint32_t count;
    uint32_t weight;              // How far to extrapolate from `older` through `base`, in 256ths.
    const uint32_t *base, *older; // Both are NULL for rows that are new to the client.
} ls_lane_bases;

void ls_put_subset(ls_bit_writer *writer, uint64_t subset, uint64_t candidates);
uint64_t ls_get_subset(ls_bit_reader *reader, uint64_t candidates);

// These code what follows the bit which says that a lane has changed.
void ls_put_lane(ls_bit_writer *writer, const ls_lane_bases *bases, const uint32_t *values);
void ls_get_lane(ls_bit_reader *reader, const ls_lane_bases *bases, uint32_t *values);

#endif
