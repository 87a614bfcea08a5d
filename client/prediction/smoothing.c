// Draws predicted entities between two ticks, and hides corrections. When a rollback changes a
// value, the difference becomes an offset that is added to what is drawn, and fades. No world ever
// holds an offset. Only the components that the caller has drawn have offsets.
#include "base/memory.h"
#include "prediction/internal.h"

#include <math.h>

// After this many smoothing times an offset is a ten-thousandth of what it was, and is dropped.
#define LAST_SMOOTHING_TIME 4

static void fade(const ls_prediction *self, ls_smoothing *smoothing) {
    if (smoothing->active && smoothing->faded_ns != self->now_ns) {
        double time_ns = (double)ls_ms_to_ns(self->options.smoothing_ms);
        smoothing->active =
            (double)(self->now_ns - smoothing->corrected_ns) < LAST_SMOOTHING_TIME * time_ns;
        double share = pow(0.1, (double)(self->now_ns - smoothing->faded_ns) / time_ns);
        for (uint32_t i = 0; i < smoothing->component->column_count; i++)
            smoothing->offsets[i] *= share;
    }
    smoothing->faded_ns = self->now_ns;
}

// `changes` gets each column's way from the drawn world to `present`.
static ls_change measure(const ls_prediction *self, const ls_world *drawn,
                         const ls_identity *identity, const ls_layout *component, double *changes) {
    double ticks = fabs((double)ls_world_tick(self->present) - (double)ls_world_tick(drawn));
    ls_world_pair pair = {
        drawn, self->present, identity->shown, ls_present_id(self, identity), {1, fmax(ticks, 1)}};
    return ls_measure_change(self->interpolator, ls_history_of_pair(&pair), component, changes);
}

static void correct(ls_prediction *self, const ls_world *drawn, const ls_identity *identity,
                    ls_smoothing *smoothing, double share) {
    double changes[LS_MAX_COLUMNS];
    ls_change change = measure(self, drawn, identity, smoothing->component, changes);
    if (change == LS_CHANGE_JUMP)
        smoothing->active = false;
    if (change != LS_CHANGE_SMOOTH || share <= 0)
        return;
    fade(self, smoothing);
    for (uint32_t i = 0; i < smoothing->component->column_count; i++)
        smoothing->offsets[i] =
            (smoothing->active ? smoothing->offsets[i] : 0) - changes[i] * share;
    smoothing->active = true;
    smoothing->corrected_ns = self->now_ns;
}

void ls_smooth_correction(ls_prediction *self, const ls_world *drawn, double share) {
    for (uint32_t i = 0; self->draws && i < self->shown.count; i++) {
        const ls_identity *identity = ls_identities_find(&self->identities, self->shown.items[i]);
        for (ls_smoothing *smoothing = identity ? identity->smoothings : NULL; smoothing;
             smoothing = smoothing->next)
            if (share > 0 || smoothing->active)
                correct(self, drawn, identity, smoothing, share);
    }
}

static ls_smoothing *smoothing_of(ls_identity *identity, const ls_layout *component) {
    ls_smoothing *smoothing = identity->smoothings;
    while (smoothing && smoothing->component->id != component->id)
        smoothing = smoothing->next;
    if (smoothing)
        return smoothing;
    smoothing = ls_allocate(1, sizeof *smoothing + component->column_count * sizeof(double));
    smoothing->next = identity->smoothings;
    smoothing->component = component;
    return identity->smoothings = smoothing;
}

bool ls_predictor_interpolate(ls_predictor *table, ls_entity name, const ls_layout *component,
                              const uint32_t *columns, uint32_t count, double *numbers) {
    ls_prediction *self = (ls_prediction *)table;
    if (!ls_predictor_read(table, name, component, NULL))
        return false;
    ls_identity *identity = ls_identities_find(&self->identities, name);
    if (!ls_predictor_is_predicted(table, name))
        return ls_interpolate(self->interpolator, ls_session_mirror(self->session),
                              identity->server, component, ls_session_render_tick(self->session),
                              columns, count, numbers);
    if (self->departing && self->departing->name == name) {
        ls_world_pair last = {.after = self->departing_from, .after_id = self->departing->id};
        return ls_blend(self->interpolator, ls_history_of_pair(&last), component, NULL, columns,
                        count, numbers);
    }
    ls_smoothing *smoothing = smoothing_of(identity, component);
    self->draws = true;
    fade(self, smoothing);
    ls_world_pair pair = {self->has_before && self->fraction < 1 ? self->before : NULL,
                          self->present,
                          identity->shown,
                          identity->shown,
                          {self->fraction, 1}};
    return ls_blend(self->interpolator, ls_history_of_pair(&pair), component,
                    smoothing->active ? smoothing->offsets : NULL, columns, count, numbers);
}
