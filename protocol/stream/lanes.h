// The codes for a subset of rows, and for one lane's values in some rows.
#ifndef LS_STREAM_LANES_H
#define LS_STREAM_LANES_H

#include "stream/bits.h"
#include "stream/page.h"

// Up to 64 rows of one part that are predicted alike. Each entry points at a row's lanes.
typedef struct ls_row_group {
    uint32_t count, lane_count;
    bool has_base;   // If not, the rows are new to the client.
    uint32_t weight; // How far to extrapolate from `older` through `base`, in 256ths.
    uint32_t *values[LS_PAGE_ROWS], *base[LS_PAGE_ROWS], *older[LS_PAGE_ROWS];
} ls_row_group;

void ls_put_subset(ls_bit_writer *writer, uint64_t subset, uint64_t candidates);
uint64_t ls_get_subset(ls_bit_reader *reader, uint64_t candidates);

// Each covers all lanes of a group that has a row.
void ls_put_lanes(ls_bit_writer *writer, const ls_row_group *group);
void ls_get_lanes(ls_bit_reader *reader, const ls_row_group *group);

#endif
