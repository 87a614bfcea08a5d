// The inside of a predictor. Its files are in layers, each calling only those before it:
// guessing.c, spawns.c, notices.c, reading.c, smoothing.c, presence.c, rollback.c and predictor.c.
#ifndef LS_PREDICTION_INTERNAL_H
#define LS_PREDICTION_INTERNAL_H

#include "message/fifo.h"
#include "prediction/budget.h"
#include "prediction/identities.h"
#include "prediction/ledger.h"
#include "prediction/past.h"
#include "prediction/prediction.h"
#include "sim/prediction.h"

typedef struct ls_entity_list {
    ls_entity *items;
    uint32_t count, capacity;
} ls_entity_list;

// An entity that the caller is being told has gone.
typedef struct ls_departure {
    ls_entity name, id; // Its id in the world that was shown last.
    ls_entity server;
    bool died;
} ls_departure;

typedef struct ls_prediction {
    ls_predictor table;
    ls_predictor_options options;
    ls_session *session;
    ls_session_link link;
    const ls_session_status *status;
    bool is_thin;
    bool others_decay; // A field of the held input does not repeat.
    uint64_t public_seed;
    uint32_t tolerance; // The ticks by which a spawn or a notice may move, and stay the same one.
    ls_step_budget budget;
    uint64_t now_ns;

    // The predicted tick, the tick before it, and what a rollback has just replaced.
    ls_world *present, *before, *replaced;
    bool has_present, has_before;
    // By type id: what drawing needs of `before`, and what that has unless it is whole.
    bool blended_types[LS_MAX_TYPES], before_types[LS_MAX_TYPES];
    bool is_before_whole;
    bool is_ahead;           // `present` is the result of predicted steps, and no plain copy.
    double fraction;         // How far the moment to draw lies from `before` to `present`.
    uint64_t base_tick;      // The confirmed tick that the prediction rests on.
    bool base_is_exact;      // Of a thin client's view.
    bool is_outdated;        // The confirmed state is not, or no longer, what it rests on.
    bool has_other_entities; // Some have entered or left the mirror since the view was loaded.
    bool has_update;         // The session has had one since the welcome.
    bool has_news;           // The caller is owed an update.
    uint64_t failed_tick;    // The base from which a predicted step last failed, plus one.
    uint64_t presented;      // The last tick whose presentation systems ran.
    uint64_t last_order;     // The player's latest in `present`.
    uint64_t *input_hashes;  // Of the predicted ticks, in a ring of the budget's `most_ticks`.
    ls_inputs *inputs;

    ls_identities identities;
    ls_entity_list shown;  // Names.
    uint32_t *generations; // By slot: that of the entity that is shown there, or 0.
    uint32_t slot_count, generation_capacity;
    uint32_t showing;         // Counts the changes of what is shown.
    ls_entity_list renamed;   // Ids whose name may have changed since the last.
    ls_entity_list displaced; // Names whose slots a change has visited.
    ls_entity_list entered;   // Ids that are new in the mirror.
    ls_entity_list arrivals;
    ls_departure *departures;
    uint32_t departure_count, departure_capacity;
    const ls_departure *departing; // During its callback, with the world to read it from.
    ls_world *departing_from;

    ls_past past;
    uint16_t drawn_types[LS_MAX_TYPES]; // The components that the caller has interpolated.
    uint32_t drawn_type_count;
    ls_entity_list smoothed; // Names, among which are all that have offsets.
    uint64_t faded_ns;       // The last age of an offset for which its share was worked out.
    double faded_share;

    ls_ledger spawns, notices;
    uint32_t release_turn;
    uint64_t notice_count;
    const ls_layout *notice_layout; // That of the last one predicted.
    uint64_t newest_notice_tick;    // Of those that the server has sent.
    ls_fifo confirmed_notices, notice_events;

    ls_interpolator *interpolator;
    ls_candidate *candidates;
    uint32_t candidate_capacity;
    uint8_t *value; // Has space for any component or notice.
    ls_buffer scratch;
    ls_arena view;
} ls_prediction;

static inline void ls_prediction_tell(const ls_prediction *self, ls_session_event event) {
    if (self->link.event)
        self->link.event(self->link.self, &event);
}

// ---- guessing.c

// Fills `inputs` for the step after `present`.
void ls_guess_inputs(ls_prediction *self);
uint64_t ls_hash_inputs(ls_prediction *self, const ls_inputs *inputs);

// ---- spawns.c

void ls_entity_list_add(ls_entity_list *list, ls_entity entity);
// After a step of `present`.
void ls_predict_spawns(ls_prediction *self);
// For entities that are new in a confirmed world.
void ls_confirm_spawns(ls_prediction *self, const ls_world *world, const ls_entity *ids,
                       uint32_t count);
// The tick had the inputs that were predicted, and so the same spawns.
void ls_confirm_predicted_spawns(ls_prediction *self, uint64_t tick);
void ls_roll_back_spawns(ls_prediction *self);
// Withdraws the spawns that are overdue, and frees the local names that are done with.
void ls_expire_spawns(ls_prediction *self);

// ---- notices.c

// After a step of `present`.
void ls_predict_notices(ls_prediction *self);
// Matches those that have been queued in `confirmed_notices`.
void ls_confirm_notices(ls_prediction *self);
void ls_roll_back_notices(ls_prediction *self);
// Cancels those that are overdue, or all, and tells the caller all that has become of notices.
void ls_tell_notices(ls_prediction *self, bool cancel_all);

// ---- reading.c: the table's functions, and where they find an entity.

// The id that an entity has in `present`, whether or not it is alive there.
ls_entity ls_present_id(const ls_prediction *self, const ls_identity *identity);

// Whether an entity of a predicted world is shown as that world has it, or else as it was
// confirmed.
bool ls_is_shown_predicted(const ls_prediction *self, ls_world *world, ls_entity id,
                           bool is_pending);

typedef enum ls_source_kind {
    LS_SOURCE_NONE,
    LS_SOURCE_PRESENT,
    LS_SOURCE_LAST, // `departing_from`
    LS_SOURCE_MIRROR,
    LS_SOURCE_CONFIRMED, // A simulating client's world.
    LS_SOURCE_COUNT
} ls_source_kind;

typedef struct ls_source {
    ls_source_kind kind;
    ls_entity id;
    ls_identity *identity; // NULL for an entity that is not shown.
} ls_source;

ls_source ls_source_of(const ls_prediction *self, ls_entity name);

// A view world has scratch copies of hidden types, which are not the server's values.
static inline bool ls_is_withheld(const ls_prediction *self, const ls_layout *layout) {
    return self->is_thin && layout->flags & LS_HIDDEN;
}

ls_entity ls_predictor_next_entity(ls_predictor *table, uint32_t *cursor);
bool ls_predictor_read(ls_predictor *table, ls_entity name, const ls_layout *component,
                       uint8_t *packed);
bool ls_predictor_is_enabled(ls_predictor *table, ls_entity name, const ls_layout *component);
bool ls_predictor_read_singleton(ls_predictor *table, const ls_layout *singleton, uint8_t *packed);
bool ls_predictor_is_predicted(ls_predictor *table, ls_entity name);

// ---- smoothing.c

// Fills `blended_types` with the positions and jump marks, and the owners that decide who is shown.
void ls_choose_blended_types(ls_prediction *self);
// Adds a share of how `present` differs from a world that was drawn to the entities' offsets.
void ls_smooth_correction(ls_prediction *self, ls_world *drawn, double share);
// Drops the offsets that have faded, and those of entities that jump from `drawn` to `present`.
void ls_drop_offsets(ls_prediction *self, const ls_world *drawn);
uint64_t ls_predictor_interpolate(ls_predictor *table, const ls_entity *names, uint64_t set,
                                  const ls_blending *what);

// ---- presence.c

// Makes `present` what the caller reads, or nothing if there is none.
void ls_show_present(ls_prediction *self);
// Tells the caller who has gone and come with that. `last` is the world that they read before.
void ls_tell_presence(ls_prediction *self, ls_world *last);
// For the mirror's events.
void ls_take_presence(ls_prediction *self, const ls_session_event *event);

// ---- rollback.c

void ls_predictor_take_tick(ls_predictor *table, const ls_inputs *inputs);
void ls_predictor_advance(ls_predictor *table, uint64_t now_ns);
// Everything leaves, and the worlds are destroyed.
void ls_forget_prediction(ls_prediction *self);

#endif
