// The last confirmed ticks of the entities that lag compensation rewinds. A simulating client draws
// those from here, as a thin client does from its mirror.
#ifndef LS_PREDICTION_PAST_H
#define LS_PREDICTION_PAST_H

#include "base/arena.h"
#include "schema/frame.h"
#include "state_mirror/mirror.h"

typedef struct ls_past_tick {
    uint64_t tick;
    const struct ls_past_row *rows; // By rising id.
    uint32_t row_count;
    ls_arena arena;
} ls_past_tick;

// Start from all zeros.
typedef struct ls_past {
    ls_past_tick ticks[LS_MIRROR_HISTORY_UPDATES]; // A ring.
    uint64_t newest;
} ls_past;

// Keeps the visible components of each entity that has one which is LS_REWOUND.
void ls_past_keep(ls_past *past, const ls_frame *confirmed);
// Leaves it empty, and ready for use.
void ls_past_clear(ls_past *past);
// As ls_mirror_sample. It leaves alone the samples of an entity of which it has no value.
void ls_past_sample(const ls_past *past, const ls_entity *group, uint64_t set, double tick,
                    const ls_sampling *what, ls_samples *samples);

#endif
