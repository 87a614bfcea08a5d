// Reads the predicted present by the caller's ids. Entities that are not shown predicted are read
// from the mirror, or on a simulating client from its confirmed world.
#include "prediction/internal.h"

ls_entity ls_present_id(const ls_prediction *self, const ls_identity *identity) {
    ls_entity id = identity->is_pending ? identity->predicted : identity->server;
    // A spawn of the prediction may have taken the id of an entity that is out of view.
    return ls_translate(&self->identities, LS_FROM_PREDICTED, id) == identity->name ? id
                                                                                    : LS_NO_ENTITY;
}

// A predicted tick may give the player's entity components that no marked system visits, as when a
// ship is wrecked. The mirror takes over only once the moment that it is drawn at has that too.
static bool was_stepped(const ls_prediction *self, ls_entity id) {
    const ls_identity_slot *slot = ls_identities_find_slot(&self->identities, id);
    return slot && (slot->stepped_tick > self->base_tick ||
                    (double)slot->stepped_tick > ls_session_render_tick(self->session));
}

bool ls_is_shown_predicted(const ls_prediction *self, ls_world *world, ls_entity id,
                           bool is_pending) {
    if (!self->table.draws_past || (self->is_thin && is_pending))
        return true;
    ls_entity_facts facts = ls_world_facts(world, id, (ls_player)self->status->player);
    // A thin client does not know what moves another player's entities. A simulating one has a
    // guess, but the server can rewind a target only to a place that it really had.
    if (!self->is_thin)
        return facts.is_own || !facts.is_rewound;
    return facts.is_own ? facts.is_stepped || was_stepped(self, id)
                        : facts.is_stepped && !facts.has_owner;
}

static bool is_confirmed_target(const ls_prediction *self, ls_world *world, ls_entity id,
                                ls_entity server_id) {
    if (self->is_thin || ls_is_shown_predicted(self, world, id, false))
        return false;
    const ls_world *confirmed = ls_session_world(self->session);
    return confirmed && ls_world_alive(confirmed, server_id);
}

ls_source ls_source_of(const ls_prediction *self, ls_entity name) {
    const ls_departure *departing = self->departing;
    if (departing && departing->name == name)
        return is_confirmed_target(self, self->departing_from, departing->id, departing->server)
                   ? (ls_source){LS_SOURCE_CONFIRMED, departing->server, NULL}
                   : (ls_source){LS_SOURCE_LAST, departing->id, NULL};
    ls_identity *identity = ls_identities_find(&self->identities, name);
    if (!identity || !identity->shown)
        return (ls_source){LS_SOURCE_NONE, LS_NO_ENTITY, NULL};
    if (self->is_thin &&
        !ls_is_shown_predicted(self, self->present, identity->shown, identity->is_pending))
        return (ls_source){LS_SOURCE_MIRROR, identity->server, identity};
    return is_confirmed_target(self, self->present, identity->shown, identity->server)
               ? (ls_source){LS_SOURCE_CONFIRMED, identity->server, identity}
               : (ls_source){LS_SOURCE_PRESENT, identity->shown, identity};
}

// NULL for the mirror.
static const ls_world *world_of(const ls_prediction *self, ls_source from) {
    return from.kind == LS_SOURCE_PRESENT     ? self->present
           : from.kind == LS_SOURCE_LAST      ? self->departing_from
           : from.kind == LS_SOURCE_CONFIRMED ? ls_session_world(self->session)
                                              : NULL;
}

static bool is_predicted(ls_source from) {
    return from.kind == LS_SOURCE_PRESENT || from.kind == LS_SOURCE_LAST;
}

ls_entity ls_predictor_next_entity(ls_predictor *table, uint32_t *cursor) {
    const ls_prediction *self = (ls_prediction *)table;
    return *cursor < self->shown.count ? self->shown.items[(*cursor)++] : LS_NO_ENTITY;
}

bool ls_predictor_read(ls_predictor *table, ls_entity name, const ls_layout *component,
                       uint8_t *packed) {
    const ls_prediction *self = (ls_prediction *)table;
    ls_source from = ls_source_of(self, name);
    const ls_world *world = world_of(self, from);
    if (!from.id || ls_is_withheld(self, component) ||
        !(world ? ls_world_read(world, from.id, component->id, packed)
                : ls_mirror_read(ls_session_mirror(self->session), from.id, component, packed)))
        return false;
    if (packed)
        ls_translate_value(&self->identities,
                           is_predicted(from) ? LS_FROM_PREDICTED : LS_FROM_SERVER, component,
                           packed);
    return true;
}

bool ls_predictor_is_enabled(ls_predictor *table, ls_entity name, const ls_layout *component) {
    const ls_prediction *self = (ls_prediction *)table;
    ls_source from = ls_source_of(self, name);
    const ls_world *world = world_of(self, from);
    return from.id && !ls_is_withheld(self, component) &&
           (world ? ls_world_read_enabled(world, from.id, component->id)
                  : ls_mirror_enabled(ls_session_mirror(self->session), from.id, component));
}

bool ls_predictor_read_singleton(ls_predictor *table, const ls_layout *singleton, uint8_t *packed) {
    const ls_prediction *self = (ls_prediction *)table;
    bool predicts = self->has_present && !ls_is_withheld(self, singleton) &&
                    (!self->is_thin || ls_world_predicts_type(self->present, singleton->id));
    if (!(predicts ? ls_world_read_singleton(self->present, singleton->id, packed)
                   : ls_mirror_read_singleton(ls_session_mirror(self->session), singleton, packed)))
        return false;
    ls_translate_value(&self->identities, predicts ? LS_FROM_PREDICTED : LS_FROM_SERVER, singleton,
                       packed);
    return true;
}

bool ls_predictor_is_predicted(ls_predictor *table, ls_entity name) {
    return is_predicted(ls_source_of((ls_prediction *)table, name));
}
