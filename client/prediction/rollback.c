// Keeps the predicted world ahead of the confirmed one. A simulating client compares each confirmed
// tick's inputs with those that it predicted, and while they agree its predicted world stands and
// takes one step a tick. Otherwise, and for a thin client at each update, the predicted world is
// loaded afresh from the confirmed state and stepped to the present again: a rollback.
//
// Only `present` is ever stepped, which keeps its indexes and scratch memory in the cache. Two more
// worlds hold copies of its entities. `before` is made ahead of the last step, so that there are
// two ticks to blend, and in a rollback it gets only the components that are drawn. `replaced`
// keeps what was shown until the corrections have been measured and the callbacks have run.
#include "base/memory.h"
#include "prediction/internal.h"
#include "sim/view_world.h"
#include "state_mirror/mirror_frame.h"

#include <math.h>

// A view that is not exact mixes ticks: it may have a shot and not its reload, which would then be
// predicted twice. A loss is repaired within a round trip, so the prediction waits for that, and
// this much longer. Under a tight byte budget no view is exact, and it does not wait again.
enum { REPAIR_TICKS = 2 };
enum { MAX_WATCHED = 16 }; // Of the player's own entities, in which corrections are counted.

static uint64_t cpu_ns(const ls_prediction *self) {
    return self->options.now_ns ? self->options.now_ns() : 0;
}

static uint64_t *input_hash(const ls_prediction *self, uint64_t tick) {
    return &self->input_hashes[tick % (self->budget.most_ticks + 1)];
}

static void swap(ls_world **a, ls_world **b) {
    ls_world *held = *a;
    *a = *b;
    *b = held;
}

void ls_predictor_take_tick(ls_predictor *table, const ls_inputs *inputs) {
    ls_prediction *self = (ls_prediction *)table;
    ls_world *confirmed = ls_session_world(self->session);
    uint64_t tick = ls_world_tick(confirmed);
    ls_world_list_spawns(confirmed);
    if (!inputs)
        ls_past_clear(&self->past);
    if (table->draws_past)
        ls_past_keep(&self->past, ls_world_raw_frame(confirmed));
    self->is_outdated |= !inputs || !self->has_present || tick > table->stats.tick ||
                         ls_hash_inputs(self, inputs) != *input_hash(self, tick);
    if (!self->is_outdated) {
        self->base_tick = tick;
        ls_confirm_predicted_spawns(self, tick);
    } else if (inputs) {
        uint32_t count;
        const ls_entity *ids = ls_world_spawns(confirmed, &count);
        ls_confirm_spawns(self, confirmed, ids, count);
    }
}

// ---- Loading the confirmed state.

static bool create_worlds(ls_prediction *self, ls_error *error) {
    ls_world *confirmed = ls_session_world(self->session);
    ls_world_options options = ls_world_defaults();
    ls_tuning tuning = ls_tuning_defaults();
    ls_view_source source = {(ls_player)self->status->player, self->public_seed,
                             ls_session_data(self->session)};
    ls_buffer snapshot = {0};
    tuning.executor = self->options.executor;
    options.max_entities = LS_MAX_ENTITIES;
    if (confirmed) { // Without a snapshot, each world would run the start hook.
        ls_world_save_unchecked(confirmed, &snapshot);
        options.snapshot = snapshot.data;
        options.snapshot_size = snapshot.size;
        options.data = ls_world_data(confirmed);
    }
    ls_world **worlds[] = {&self->present, &self->before, &self->replaced};
    bool ok = true;
    for (size_t i = 0; ok && i < LS_COUNT_OF(worlds); i++) {
        *worlds[i] = confirmed ? ls_world_create(self->table.game, &options, error)
                               : ls_view_world_create(self->table.game, &source, &options, error);
        ok = *worlds[i] && ls_world_tune(*worlds[i], &tuning, error);
        if (ok)
            ls_world_probe(*worlds[i], self->options.probe);
    }
    ls_buffer_free(&snapshot);
    return ok;
}

static void note_own_entities(ls_prediction *self) {
    uint32_t most = ls_world_slot_count(self->present);
    self->scratch.size = 0;
    ls_entity *own = (ls_entity *)ls_buffer_extend(&self->scratch, most * sizeof *own);
    for (uint32_t count =
             ls_world_list_own(self->present, (ls_player)self->status->player, own, most);
         count--;)
        ls_identities_slot(&self->identities, own[count])->stepped_tick =
            ls_world_tick(self->present) + 1;
}

static bool load_view(ls_prediction *self, ls_error *error) {
    ls_frame view;
    ls_arena_reset(&self->view);
    if (!ls_mirror_frame(ls_session_mirror(self->session), &self->view, &view, error) ||
        !ls_view_world_load(self->present, &view, error))
        return false;
    note_own_entities(self);
    self->base_is_exact = ls_mirror_exact(ls_session_mirror(self->session));
    ls_confirm_spawns(self, self->present, self->entered.items, self->entered.count);
    self->entered.count = 0;
    self->has_other_entities = false;
    return true;
}

static bool load_confirmed(ls_prediction *self, ls_error *error) {
    ls_roll_back_spawns(self);
    ls_roll_back_notices(self);
    self->is_outdated = self->is_ahead = self->has_before = false;
    if (!(self->is_thin
              ? load_view(self, error)
              : ls_world_predict_from(self->present, ls_session_world(self->session), error)))
        return false;
    self->base_tick = self->status->tick;
    self->last_order = ls_world_seat(self->present, (ls_player)self->status->player)->last_order;
    return true;
}

// ---- Measuring what a rollback has changed.

static void count_correction(ls_prediction *self, ls_world *last) {
    ls_entity own[MAX_WATCHED];
    uint32_t count = ls_world_list_own(last, (ls_player)self->status->player, own, MAX_WATCHED);
    bool corrected = false;
    for (uint32_t i = 0; i < count && !corrected; i++) {
        const ls_identity *identity = ls_identities_find_shown(&self->identities, own[i]);
        corrected = identity && !ls_world_rows_agree(last, own[i], self->present,
                                                     ls_present_id(self, identity), self->is_thin);
    }
    self->table.stats.corrections += corrected;
}

// One call's way from what was shown to the new present.
typedef struct run {
    uint64_t target, start_ns;
    uint32_t steps;
    ls_world *last; // What was shown.
    uint64_t last_tick;
    // The moment to draw lies between the last two ticks that were shown, and so its correction is
    // a blend of theirs. This is the share that has yet to be measured.
    double unmeasured;
    double share_before;
} run;

static void measure(ls_prediction *self, run *way) {
    uint64_t tick = ls_world_tick(self->present);
    if (way->unmeasured <= 0)
        return;
    if (tick + 1 == way->last_tick && way->share_before > 0) {
        ls_smooth_correction(self, self->before, way->share_before);
        way->unmeasured -= way->share_before;
    } else if (tick == way->last_tick) {
        ls_smooth_correction(self, way->last, way->unmeasured);
        count_correction(self, way->last);
        way->unmeasured = 0;
    }
}

// ---- Stepping.

static bool step(ls_prediction *self, run *way, ls_error *error) {
    uint64_t tick = ls_world_tick(self->present) + 1;
    ls_guess_inputs(self);
    if (!self->is_thin)
        *input_hash(self, tick) = ls_hash_inputs(self, self->inputs);
    way->steps++;
    if (!ls_world_step_predicted(self->present, self->inputs, tick > self->presented, error))
        return false;
    self->presented = ls_max_u64(self->presented, tick);
    self->is_ahead = true;
    ls_predict_spawns(self);
    ls_predict_notices(self);
    return true;
}

// Where it is also what was shown last, the callbacks may read any of its components.
static bool keep_before(ls_prediction *self, const run *way, ls_error *error) {
    self->is_before_whole = way->last == self->before;
    if (self->is_before_whole)
        return ls_world_keep_types(self->before, self->present, NULL, error);
    memcpy(self->before_types, self->blended_types, self->table.schema->type_count * sizeof(bool));
    return ls_world_keep_types(self->before, self->present, self->before_types, error);
}

// False if a step failed, which leaves `present` unusable.
static bool step_to_target(ls_prediction *self, run *way, ls_error *error) {
    measure(self, way);
    while (ls_world_tick(self->present) < way->target && !ls_world_ended(self->present)) {
        if (ls_step_budget_overrun(&self->budget, cpu_ns(self) - way->start_ns))
            way->target = ls_world_tick(self->present) + 1;
        self->has_before = ls_world_tick(self->present) + 1 == way->target;
        if ((self->has_before && !keep_before(self, way, error)) || !step(self, way, error))
            return false;
        measure(self, way);
    }
    return true;
}

// Guessed inputs can lead a game into an error that the real match never meets. The confirmed state
// is then shown, until it has moved on.
static bool retreat(ls_prediction *self, run *way, ls_error *error) {
    if (way->last == self->before) {
        swap(&self->before, &self->replaced);
        way->last = self->replaced;
    }
    self->failed_tick = self->status->tick + 1;
    return load_confirmed(self, error);
}

static bool roll_back(ls_prediction *self, run *way, ls_error *error) {
    bool was_ahead = self->has_present && self->is_ahead;
    double share_before = (double)way->last_tick - ls_session_present(self->session);
    way->unmeasured = was_ahead;
    way->share_before = self->has_before && share_before > 0 ? fmin(share_before, 0.999) : 0;
    self->table.stats.rollbacks += was_ahead;
    if (!load_confirmed(self, error))
        return false;
    // With nothing to predict, the last confirmed tick is the one to blend from.
    if (self->has_present && !was_ahead && way->target == self->base_tick &&
        way->last_tick + 1 == self->base_tick) {
        swap(&self->before, &self->replaced);
        way->last = self->before;
        self->has_before = self->is_before_whole = true;
    }
    return true;
}

static bool move_present(ls_prediction *self, run *way, bool rolls_back, ls_error *error) {
    if (!self->present && !create_worlds(self, error))
        return false;
    way->start_ns = cpu_ns(self);
    way->last_tick = self->table.stats.tick;
    way->last = self->before; // Where a single step leaves it.
    if (rolls_back || way->target > way->last_tick + 1) {
        if (!ls_world_keep_types(self->replaced, self->present, NULL, error))
            return false;
        way->last = self->replaced;
    }
    if (rolls_back && !roll_back(self, way, error))
        return false;
    ls_confirm_notices(self);
    if (!step_to_target(self, way, NULL) && !retreat(self, way, error))
        return false;
    if (way->unmeasured > 0) // The rollback did not pass the tick that was shown.
        ls_smooth_correction(self, way->last, way->unmeasured);
    ls_drop_offsets(self, way->last);
    self->has_present = true;
    self->table.stats.tick = ls_world_tick(self->present);
    ls_show_present(self);
    uint64_t elapsed_ns = cpu_ns(self) - way->start_ns;
    self->table.stats.steps += way->steps;
    self->table.stats.time_ns += elapsed_ns;
    if (way->steps)
        ls_step_budget_observe(&self->budget, way->steps, elapsed_ns, self->now_ns);
    return true;
}

// ---- Deciding what to do.

static bool has_confirmed_state(const ls_prediction *self) {
    if (!self->has_update)
        return false;
    return self->is_thin || (ls_session_world(self->session) && !self->status->desynced);
}

static bool is_playing(const ls_prediction *self) {
    const ls_session_status *status = self->status;
    return status->phase == LS_PHASE_RUNNING && status->player != LS_NO_SEAT && !status->replay &&
           status->state != LS_SESSION_CLOSED;
}

static bool must_roll_back(const ls_prediction *self) {
    uint64_t confirmed = self->status->tick, shown = self->table.stats.tick;
    if (!self->has_present || shown < confirmed || (!is_playing(self) && shown > confirmed))
        return true;
    if (!self->is_outdated || !self->is_thin || !is_playing(self))
        return self->is_outdated;
    const ls_mirror *mirror = ls_session_mirror(self->session);
    return ls_mirror_exact(mirror) || !self->base_is_exact ||
           confirmed - self->base_tick > shown - confirmed + REPAIR_TICKS;
}

static void set_moment(ls_prediction *self) {
    double tick = (double)self->table.stats.tick;
    bool moves = self->status->phase == LS_PHASE_RUNNING && self->has_before;
    self->fraction = moves ? fmax(0, fmin(ls_session_present(self->session) - (tick - 1), 1)) : 1;
    self->table.stats.drawn_tick = tick - 1 + self->fraction;
}

void ls_predictor_advance(ls_predictor *table, uint64_t now_ns) {
    ls_prediction *self = (ls_prediction *)table;
    const ls_session_status *status = self->status;
    self->now_ns = now_ns;
    if (has_confirmed_state(self)) {
        // An interest area that moves during a pause changes the view, and brings no new tick.
        self->is_outdated |= self->is_thin && self->has_other_entities &&
                             ls_mirror_exact(ls_session_mirror(self->session));
        bool predicts = is_playing(self) && self->failed_tick != status->tick + 1;
        run way = {.target = predicts ? ls_session_predicted_tick(self->session) : status->tick};
        bool rolls_back = must_roll_back(self);
        bool moves =
            rolls_back || (way.target > table->stats.tick && !ls_world_ended(self->present));
        ls_error error;
        if (moves && !move_present(self, &way, rolls_back, &error)) {
            table->active = false;
            ls_error_prefix(&error, "this client cannot predict");
            ls_session_fail(self->session, &error);
            return;
        }
        set_moment(self);
        ls_confirm_notices(self);
        if (moves)
            ls_tell_presence(self, way.last);
        if (moves || self->has_news)
            ls_expire_spawns(self);
    }
    ls_confirm_notices(self);
    ls_tell_notices(self, status->state == LS_SESSION_CLOSED);
    table->stats.window_ticks = status->player == LS_NO_SEAT || status->replay
                                    ? 0
                                    : ls_step_budget_window(&self->budget, now_ns);
    ls_session_set_prediction_window(self->session, table->stats.window_ticks);
    if (self->has_news) {
        self->has_news = false;
        ls_prediction_tell(self,
                           (ls_session_event){.kind = LS_SESSION_UPDATED, .tick = status->tick});
    }
}

void ls_forget_prediction(ls_prediction *self) {
    ls_confirm_notices(self);
    ls_tell_notices(self, true);
    self->has_present = self->has_before = self->has_update = self->has_news = false;
    self->failed_tick = self->presented = self->base_tick = self->newest_notice_tick = 0;
    self->entered.count = 0;
    ls_show_present(self);
    ls_tell_presence(self, self->present);
    ls_roll_back_spawns(self);
    ls_expire_spawns(self);
    ls_past_clear(&self->past);
    ls_world_destroy(self->present);
    ls_world_destroy(self->before);
    ls_world_destroy(self->replaced);
    self->present = self->before = self->replaced = NULL;
}
