// The match is played twice, each time by the real room and the real client in simulated time. The
// first run measures errors and time. The second traces the entities of the largest corrections
// through each stage of each tick, which would have spoiled the timing.
#ifndef LS_PREDICTION_REPLAY_INTERNAL_H
#define LS_PREDICTION_REPLAY_INTERNAL_H

#include "base/memory.h"
#include "message/fifo.h"
#include "prediction_replay/prediction_replay.h"
#include "session/predictor.h"
#include "sim/prediction.h"

// ---- excerpt.c

// The part of a recording in which the player is seated.
typedef struct ls_excerpt {
    ls_prediction_replay_options options;
    const ls_game *game;
    const ls_schema *schema;
    const ls_data *data;
    uint64_t first_tick, last_tick;
    ls_buffer snapshot; // Of the first tick.
    ls_fifo ticks;      // The encoded inputs of each later one, whose number is `when`.
} ls_excerpt;

// Free it even after a failure.
bool ls_excerpt_read(ls_excerpt *excerpt, ls_replayer *replayer,
                     const ls_prediction_replay_options *options, ls_error *error);
void ls_excerpt_free(ls_excerpt *excerpt);
ls_world_options ls_excerpt_world_options(const ls_excerpt *excerpt);
// Moves `*tick` on, from NULL at first, and decodes it. False past the last.
bool ls_excerpt_next(const ls_excerpt *excerpt, const ls_queued **tick, ls_inputs *inputs);

// Whether the client is meant to know this field to the bit.
static inline bool ls_excerpt_shows(const ls_excerpt *excerpt, const ls_world *world,
                                    const ls_layout *layout, const ls_column *column, bool own) {
    if (column->content & LS_HAS_ENTITIES) // A predicted spawn has another id.
        return false;
    return excerpt->options.simulate ||
           (!(layout->flags & LS_HIDDEN) && !column->member->is_seen_by &&
            column->audience <= (own ? LS_AUDIENCE_OWNER : LS_AUDIENCE_ALL) &&
            (column->step == 1 || ls_world_predicts_type(world, layout->id)));
}

// ---- run.c

typedef struct ls_run_observer {
    void *data;
    // The client has predicted a tick for the first time, and `truth` is at that tick.
    void (*predicted)(void *data, ls_predictor *predictor, const ls_world *truth);
    const ls_probe *predicted_probe, *true_probe; // Each may be NULL.
} ls_run_observer;

// Fills in the report, but for its errors.
bool ls_run_excerpt(const ls_excerpt *excerpt, const ls_run_observer *observer,
                    ls_prediction_report *report, ls_error *error);

// ---- causes.c

// Fills in the cause of each traced correction.
bool ls_find_causes(const ls_excerpt *excerpt, ls_prediction_report *report, ls_error *error);

#endif
