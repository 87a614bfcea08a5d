// Draws entities between two ticks, and hides corrections. When a rollback changes a value, the
// difference becomes an offset that is added to what is drawn, and fades. No world ever holds an
// offset. Only the component types that the caller has drawn have offsets.
#include "base/memory.h"
#include "prediction/internal.h"

#include <math.h>

// After this many smoothing times an offset is a ten-thousandth of what it was, and is dropped.
#define LAST_SMOOTHING_TIME 4

static bool has_faded(const ls_prediction *self, const ls_smoothing *smoothing) {
    return self->now_ns - smoothing->corrected_ns >=
           LAST_SMOOTHING_TIME * ls_ms_to_ns(self->options.smoothing_ms);
}

// What is left of its offsets. Most were corrected together, so the last result is kept.
static double share_left(ls_prediction *self, const ls_smoothing *smoothing) {
    uint64_t age_ns = self->now_ns - smoothing->corrected_ns;
    if (age_ns && age_ns != self->faded_ns) {
        double times = (double)age_ns / (double)ls_ms_to_ns(self->options.smoothing_ms);
        self->faded_share = has_faded(self, smoothing) ? 0 : pow(0.1, times);
        self->faded_ns = age_ns;
    }
    return age_ns ? self->faded_share : 1;
}

// The link that points to the component's smoothing, or the NULL one at the end.
static ls_smoothing **link_to(ls_identity *identity, const ls_layout *component) {
    ls_smoothing **link = &identity->smoothings;
    while (*link && (*link)->type != component->id)
        link = &(*link)->next;
    return link;
}

static void drop(ls_smoothing **link) {
    ls_smoothing *dropped = *link;
    *link = dropped->next;
    ls_free(dropped);
}

// ---- Two worlds as a history.

void ls_choose_blended_types(ls_prediction *self) {
    const ls_schema *schema = self->table.schema;
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        bool is_needed = ls_tells_jumps(self->interpolator, type->id);
        for (uint32_t i = 0; i < type->column_count; i++)
            is_needed |= type->columns[i].member->is_owner;
        self->blended_types[type->id] = is_needed && type->role == LS_ROLE_COMPONENT;
    }
}

static bool has_values(const ls_prediction *self, const ls_world *world, uint16_t type) {
    return world != self->before || self->is_before_whole || self->before_types[type];
}

typedef struct world_pair {
    const ls_world *before, *after; // `before` may be NULL.
    const ls_entity *before_ids, *after_ids;
    ls_bracket bracket;
    const ls_past *past; // Or NULL. Its values at `tick` replace those of `after`.
    double tick;
} world_pair;

static uint64_t sample_pair(const void *data, uint64_t set, const ls_sampling *what,
                            ls_samples *samples) {
    const world_pair *pair = data;
    set = ls_world_sample(pair->after, pair->after_ids, set, what, samples->after);
    uint64_t both =
        pair->before && !what->newest_enabled
            ? ls_world_sample(pair->before, pair->before_ids, set, what, samples->before)
            : 0;
    LS_FOR_EACH_PLACE(place, both)
        samples->brackets[place] = pair->bracket;
    LS_FOR_EACH_PLACE(place, set & ~both) {
        samples->brackets[place] = (ls_bracket){0};
        for (uint32_t i = 0; i < what->column_count; i++)
            samples->before[i][place] = samples->after[i][place];
    }
    if (pair->past && !what->newest_enabled)
        ls_past_sample(pair->past, pair->after_ids, set, pair->tick, what, samples);
    return set;
}

// ---- Corrections.

// Up to 64 shown entities, whose values in a world that was drawn are compared with `present`'s.
typedef struct comparison {
    ls_prediction *self;
    const ls_world *drawn;
    const ls_layout *component;
    double share;
    uint32_t count;
    ls_identity *identities[LS_GROUP_SIZE];
    ls_entity drawn_ids[LS_GROUP_SIZE], present_ids[LS_GROUP_SIZE];
} comparison;

static void add_offsets(const comparison *work, const ls_changes *changes, uint64_t place) {
    ls_prediction *self = work->self;
    ls_identity *identity = work->identities[place];
    uint32_t columns = work->component->column_count;
    ls_smoothing **link = link_to(identity, work->component);
    if (!identity->is_smoothed)
        ls_entity_list_add(&self->smoothed, identity->name);
    identity->is_smoothed = true;
    if (!*link) {
        *link = ls_allocate(1, sizeof **link + columns * sizeof(double));
        (*link)->type = work->component->id;
        (*link)->corrected_ns = self->now_ns;
    }
    ls_smoothing *smoothing = *link;
    double left = share_left(self, smoothing);
    for (uint32_t i = 0; i < columns; i++)
        smoothing->offsets[i] =
            smoothing->offsets[i] * left - changes->by_column[i][place] * work->share;
    smoothing->corrected_ns = self->now_ns;
}

static void compare_group(comparison *work) {
    ls_prediction *self = work->self;
    if (!work->count)
        return;
    double ticks = fabs((double)ls_world_tick(self->present) - (double)ls_world_tick(work->drawn));
    world_pair pair = {work->drawn, self->present, work->drawn_ids, work->present_ids,
                       .bracket = {1, fmax(ticks, 1)}};
    ls_changes changes = ls_measure_changes(self->interpolator, (ls_history){&pair, sample_pair},
                                            ls_first_places(work->count), work->component);
    LS_FOR_EACH_PLACE(place, changes.jumped) {
        ls_smoothing **link = link_to(work->identities[place], work->component);
        if (*link)
            drop(link);
    }
    LS_FOR_EACH_PLACE(place, work->share > 0 ? changes.smooth : 0)
        add_offsets(work, &changes, place);
    work->count = 0;
}

static void compare(comparison *work, ls_identity *identity) {
    work->identities[work->count] = identity;
    work->drawn_ids[work->count] = identity->shown;
    work->present_ids[work->count] = ls_present_id(work->self, identity);
    if (++work->count == LS_GROUP_SIZE)
        compare_group(work);
}

void ls_smooth_correction(ls_prediction *self, ls_world *drawn, double share) {
    for (uint32_t i = 0; i < self->drawn_type_count; i++) {
        comparison work = {self, drawn, &self->table.schema->types[self->drawn_types[i]],
                           .share = share};
        if (!has_values(self, drawn, work.component->id))
            continue;
        self->scratch.size = 0;
        ls_world_list_changed(drawn, self->present, work.component->id, &self->scratch);
        const ls_entity *ids = (const ls_entity *)self->scratch.data;
        for (size_t next = 0; next < self->scratch.size / sizeof *ids; next++) {
            ls_identity *identity = ls_identities_find_shown(&self->identities, ids[next]);
            if (identity && ls_is_shown_predicted(self, drawn, ids[next], identity->is_pending))
                compare(&work, identity);
        }
        compare_group(&work);
    }
}

void ls_drop_offsets(ls_prediction *self, const ls_world *drawn) {
    ls_entity_list *smoothed = &self->smoothed;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < smoothed->count; i++) {
        ls_identity *identity = ls_identities_find(&self->identities, smoothed->items[i]);
        for (ls_smoothing **link = identity ? &identity->smoothings : NULL; link && *link;)
            if (!has_faded(self, *link))
                link = &(*link)->next;
            else
                drop(link);
        if (!identity)
            continue;
        identity->is_smoothed = identity->smoothings != NULL;
        if (identity->is_smoothed)
            smoothed->items[kept++] = identity->name;
    }
    smoothed->count = kept;
    for (uint32_t i = 0; kept && i < self->drawn_type_count; i++) {
        comparison work = {self, drawn, &self->table.schema->types[self->drawn_types[i]],
                           .share = 0};
        for (uint32_t next = 0; next < kept; next++) {
            ls_identity *identity = ls_identities_find(&self->identities, smoothed->items[next]);
            if (*link_to(identity, work.component))
                compare(&work, identity);
        }
        compare_group(&work);
    }
}

// ---- Drawing.

static void note_drawn(ls_prediction *self, uint16_t type) {
    for (uint32_t i = 0; i < self->drawn_type_count; i++)
        if (self->drawn_types[i] == type)
            return;
    self->drawn_types[self->drawn_type_count++] = type;
    self->blended_types[type] = true;
}

uint64_t ls_predictor_interpolate(ls_predictor *table, const ls_entity *names, uint64_t set,
                                  const ls_blending *what) {
    ls_prediction *self = (ls_prediction *)table;
    if (ls_is_withheld(self, what->component))
        return 0;
    ls_entity ids[LS_GROUP_SIZE];
    ls_offsets offsets[LS_GROUP_SIZE];
    uint64_t sets[LS_SOURCE_COUNT] = {0}, smoothed = 0, found = 0;
    LS_FOR_EACH_PLACE(place, set) {
        ls_source from = ls_source_of(self, names[place]);
        sets[from.kind] |= UINT64_C(1) << place;
        ids[place] = from.id;
        const ls_smoothing *smoothing =
            from.kind == LS_SOURCE_PRESENT ? *link_to(from.identity, what->component) : NULL;
        if (!smoothing)
            continue;
        offsets[place] = (ls_offsets){smoothing->offsets, share_left(self, smoothing)};
        smoothed |= UINT64_C(1) << place;
    }
    double past_tick = ls_session_render_tick(self->session);
    world_pair pair = {.before_ids = ids, .after_ids = ids};
    ls_history history = {&pair, sample_pair};
    if (sets[LS_SOURCE_MIRROR])
        found |= ls_interpolate(self->interpolator, ls_session_mirror(self->session), ids,
                                sets[LS_SOURCE_MIRROR], past_tick, what);
    if (sets[LS_SOURCE_LAST]) {
        pair.after = self->departing_from;
        found |= ls_blend(self->interpolator, history, sets[LS_SOURCE_LAST], what, NULL, 0);
    }
    if (sets[LS_SOURCE_CONFIRMED]) {
        world_pair past = {.after = ls_session_world(self->session),
                           .after_ids = ids,
                           .past = &self->past,
                           .tick = past_tick};
        found |= ls_blend(self->interpolator, (ls_history){&past, sample_pair},
                          sets[LS_SOURCE_CONFIRMED], what, NULL, 0);
    }
    if (sets[LS_SOURCE_PRESENT]) {
        note_drawn(self, what->component->id);
        pair.before = self->has_before && self->fraction < 1 &&
                              has_values(self, self->before, what->component->id)
                          ? self->before
                          : NULL;
        pair.after = self->present;
        pair.bracket = (ls_bracket){self->fraction, 1};
        found |=
            ls_blend(self->interpolator, history, sets[LS_SOURCE_PRESENT], what, offsets, smoothed);
    }
    return found;
}
