// Replays a recorded match for one of its players, whose client predicts over a link with lag, and
// measures how wrong the predictions were and why. This is `lockstep predict`.
#ifndef LS_PREDICTION_REPLAY_PREDICTION_REPLAY_H
#define LS_PREDICTION_REPLAY_PREDICTION_REPLAY_H

#include "replay/replayer.h"
#include "schema/schema.h"

// Of the player's own entities, and of the others. Only these are traced to their causes.
#define LS_TRACED_CORRECTIONS 100

typedef struct ls_prediction_replay_options {
    ls_player player;
    uint64_t from_tick; // It starts at the first tick from here on in which the seat is taken...
    uint64_t ticks;     // ...and ends after this many, or when the player leaves.
    uint32_t tick_rate_hz;
    uint32_t round_trip_ms, loss_percent;
    bool simulate;
} ls_prediction_replay_options;

typedef enum ls_cause_reason {
    LS_CAUSE_UNKNOWN,       // The error is older than the ticks that were traced.
    LS_CAUSE_NOT_PREDICTED, // Only the server ran the system.
    LS_CAUSE_UNFORESEEN     // Both ran it, with other inputs, neighbours or random draws.
} ls_cause_reason;

// The first thing that went differently, of those that led to a correction. Names belong to the
// game, or to the replayer's world.
typedef struct ls_cause {
    ls_cause_reason reason;
    const char *system;    // Or NULL.
    const char *event;     // What the system sent to make the change, or NULL.
    const char *component; // Or NULL.
    const char *field;     // NULL if the component was added, removed, enabled or disabled.
} ls_cause;

// A run of ticks in each of which an entity was shown wrong.
typedef struct ls_correction {
    ls_entity entity;
    bool own;
    uint64_t first_tick;
    const ls_layout *component; // With `column`, what was most wrong in the first tick.
    uint32_t column;
    double size; // The largest error of the run.
    ls_cause cause;
} ls_correction;

// An entity's error in a tick is the distance between its true position and the one that was first
// predicted. In a game with no `position` hint, all predicted numbers count as its position.
typedef struct ls_prediction_errors {
    uint64_t samples, exact; // One for each entity and tick.
    uint64_t corrections;
    double total, largest;
    ls_correction traced[LS_TRACED_CORRECTIONS]; // Largest first.
    uint32_t traced_count;
} ls_prediction_errors;

typedef struct ls_prediction_report {
    uint64_t first_tick, last_tick; // The ticks after the first are measured.
    ls_prediction_errors own, others;
    uint64_t rollbacks, steps, withdrawn_spawns;
    double ticks_ahead;                                        // The mean.
    uint64_t predicted[LS_MAX_TYPES], cancelled[LS_MAX_TYPES]; // Notices, by type id.
    uint64_t time_ns, worst_tick_ns; // All of the client's work, on this machine.
} ls_prediction_report;

// The replayer must be new, and must outlive the report.
bool ls_replay_prediction(ls_replayer *replayer, const ls_prediction_replay_options *options,
                          ls_prediction_report *report, ls_error *error);

#endif
