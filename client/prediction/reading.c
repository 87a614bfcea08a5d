// Reads the predicted present by the caller's ids. A thin client's entities that are not predicted
// are read from its mirror.
#include "prediction/internal.h"

ls_entity ls_present_id(const ls_prediction *self, const ls_identity *identity) {
    ls_entity id = identity->is_pending ? identity->predicted : identity->server;
    // A spawn of the prediction may have taken the id of an entity that is out of view.
    return ls_translate(&self->identities, LS_FROM_PREDICTED, id) == identity->name ? id
                                                                                    : LS_NO_ENTITY;
}

static bool bracket_pair(const void *data, const ls_layout *component, uint8_t *before,
                         uint8_t *after, ls_bracket *bracket) {
    const ls_world_pair *pair = data;
    if (!ls_world_read(pair->after, pair->after_id, component->id, after))
        return false;
    *bracket = pair->bracket;
    if (!pair->before || !ls_world_read(pair->before, pair->before_id, component->id, before)) {
        memcpy(before, after, component->size);
        bracket->fraction = 0;
    }
    return true;
}

static bool read_pair(const void *data, const ls_layout *component, uint8_t *packed) {
    const ls_world_pair *pair = data;
    return ls_world_read_enabled(pair->after, pair->after_id, component->id) &&
           ls_world_read(pair->after, pair->after_id, component->id, packed);
}

ls_history ls_history_of_pair(const ls_world_pair *pair) {
    return (ls_history){pair, bracket_pair, read_pair};
}

ls_entity ls_predictor_next_entity(ls_predictor *table, uint32_t *cursor) {
    const ls_prediction *self = (ls_prediction *)table;
    while (*cursor < self->shown.count) {
        const ls_identity *identity =
            ls_identities_find(&self->identities, self->shown.items[(*cursor)++]);
        if (identity && identity->shown)
            return identity->name;
    }
    return LS_NO_ENTITY;
}

// Where an entity is read. With no world, `id` is the mirror's, or else LS_NO_ENTITY.
typedef struct source {
    const ls_world *world;
    ls_entity id;
} source;

static source source_of(const ls_prediction *self, ls_entity name) {
    const ls_departure *departing = self->departing;
    if (departing && departing->name == name)
        return (source){self->departing_from, departing->id};
    const ls_identity *identity = ls_identities_find(&self->identities, name);
    if (!identity || !identity->shown)
        return (source){0};
    return identity->is_predicted ? (source){self->present, identity->shown}
                                  : (source){NULL, identity->server};
}

// A view world has scratch copies of hidden types, which are not the server's values.
static bool is_withheld(const ls_prediction *self, const ls_layout *layout) {
    return self->is_thin && layout->flags & LS_HIDDEN;
}

bool ls_predictor_read(ls_predictor *table, ls_entity name, const ls_layout *component,
                       uint8_t *packed) {
    const ls_prediction *self = (ls_prediction *)table;
    source from = source_of(self, name);
    if (!from.id || is_withheld(self, component) ||
        !(from.world
              ? ls_world_read(from.world, from.id, component->id, packed)
              : ls_mirror_read(ls_session_mirror(self->session), from.id, component, packed)))
        return false;
    if (packed)
        ls_translate_value(&self->identities, from.world ? LS_FROM_PREDICTED : LS_FROM_SERVER,
                           component, packed);
    return true;
}

bool ls_predictor_is_enabled(ls_predictor *table, ls_entity name, const ls_layout *component) {
    const ls_prediction *self = (ls_prediction *)table;
    source from = source_of(self, name);
    return from.id && !is_withheld(self, component) &&
           (from.world ? ls_world_read_enabled(from.world, from.id, component->id)
                       : ls_mirror_enabled(ls_session_mirror(self->session), from.id, component));
}

bool ls_predictor_read_singleton(ls_predictor *table, const ls_layout *singleton, uint8_t *packed) {
    const ls_prediction *self = (ls_prediction *)table;
    bool is_predicted = self->has_present && !is_withheld(self, singleton) &&
                        (!self->is_thin || ls_world_predicts_type(self->present, singleton->id));
    if (!(is_predicted
              ? ls_world_read_singleton(self->present, singleton->id, packed)
              : ls_mirror_read_singleton(ls_session_mirror(self->session), singleton, packed)))
        return false;
    ls_translate_value(&self->identities, is_predicted ? LS_FROM_PREDICTED : LS_FROM_SERVER,
                       singleton, packed);
    return true;
}

bool ls_predictor_is_predicted(ls_predictor *table, ls_entity name) {
    return source_of((ls_prediction *)table, name).world != NULL;
}
