// Which entities the caller sees, and the callbacks for those that come and go. The list is kept
// from one predicted world to the next: only the slots whose entity or name has changed are
// visited.
#include "base/memory.h"
#include "prediction/internal.h"

// No entity has this generation, so the slot is visited.
#define UNKNOWN_GENERATION UINT32_MAX

static void tell(const ls_prediction *self, ls_session_event_kind kind, ls_entity name) {
    ls_prediction_tell(self, (ls_session_event){.kind = kind, .entity = name});
}

// Whether it has died, as against going out of view or never having been spawned.
static bool has_died(ls_prediction *self, const ls_identity *identity) {
    if (!self->has_present)
        return false;
    if (!identity->server)
        return identity->predicted != LS_NO_ENTITY;
    return ls_identities_slot(&self->identities, identity->server)->left != identity->server;
}

static void hide(ls_prediction *self, ls_identity *identity) {
    ls_entity last = self->shown.items[--self->shown.count];
    self->shown.items[identity->place] = last;
    ls_identities_find(&self->identities, last)->place = identity->place;
    ls_identity_hide(identity);
}

static void depart(ls_prediction *self, ls_identity *identity) {
    LS_RESERVE(self->departures, self->departure_capacity, self->departure_count + 1);
    self->departures[self->departure_count++] =
        (ls_departure){identity->name, identity->shown, identity->server, has_died(self, identity)};
    hide(self, identity);
}

// For an id of the predicted world.
static ls_identity *identify(ls_prediction *self, ls_identity_slot *slot, ls_entity id) {
    if (slot->predicted.id == id)
        return ls_identities_find(&self->identities, slot->predicted.name);
    if (slot->confirmed.id == id)
        return ls_identities_find(&self->identities, slot->confirmed.name);
    ls_identity *own = ls_identities_own(&self->identities, id);
    if (own->name != id) {
        if (own->shown)
            depart(self, own);
        *own = (ls_identity){.name = id, .server = id};
    }
    return own;
}

// An entity that is drawn in the past enters only when the server has it.
static bool may_enter(const ls_prediction *self, const ls_identity *identity, ls_entity id) {
    if (ls_is_shown_predicted(self, self->present, id, identity->is_pending))
        return true;
    return self->is_thin ? ls_mirror_contains(ls_session_mirror(self->session), identity->server)
                         : !identity->is_pending;
}

static void visit(ls_prediction *self, uint32_t index) {
    ls_entity id = self->has_present ? ls_world_entity_in(self->present, index) : LS_NO_ENTITY;
    ls_identity_slot *slot = ls_identities_slot(&self->identities, index);
    if (slot->shown)
        ls_entity_list_add(&self->displaced, slot->shown);
    slot->shown = LS_NO_ENTITY;
    self->generations[index] = ls_entity_generation(id);
    if (!id)
        return;
    ls_identity *identity = identify(self, slot, id);
    if (!identity->shown) {
        if (!may_enter(self, identity, id)) {
            self->generations[index] = UNKNOWN_GENERATION;
            return;
        }
        identity->place = self->shown.count;
        ls_entity_list_add(&self->shown, identity->name);
        ls_entity_list_add(&self->arrivals, identity->name);
    }
    identity->shown = id;
    identity->showing = self->showing;
    slot->shown = identity->name;
}

void ls_show_present(ls_prediction *self) {
    self->displaced.count = self->arrivals.count = self->departure_count = 0;
    self->showing++;
    uint32_t count = self->has_present ? ls_world_slot_count(self->present) : 0;
    LS_RESERVE(self->generations, self->generation_capacity, count);
    while (self->slot_count < count)
        self->generations[self->slot_count++] = 0;
    for (uint32_t i = 0; i < self->renamed.count; i++)
        if (ls_entity_index(self->renamed.items[i]) < self->slot_count)
            self->generations[ls_entity_index(self->renamed.items[i])] = UNKNOWN_GENERATION;
    self->renamed.count = 0;
    for (uint32_t first = 0; first < self->slot_count; first += LS_GROUP_SIZE) {
        uint32_t size = ls_min_u32(self->slot_count - first, LS_GROUP_SIZE);
        uint64_t changed =
            self->has_present
                ? ls_world_changed_slots(self->present, self->generations, first, size)
                : ls_first_places(size);
        LS_FOR_EACH_PLACE(place, changed)
            if (self->has_present || self->generations[first + place])
                visit(self, first + (uint32_t)place);
    }
    self->slot_count = count;
    for (uint32_t i = 0; i < self->displaced.count; i++) {
        ls_identity *identity = ls_identities_find(&self->identities, self->displaced.items[i]);
        if (identity && identity->shown && identity->showing != self->showing)
            depart(self, identity);
    }
}

void ls_tell_presence(ls_prediction *self, ls_world *last) {
    self->departing_from = last;
    for (uint32_t i = 0; i < self->departure_count; i++) {
        self->departing = &self->departures[i];
        tell(self, self->departing->died ? LS_SESSION_DESTROYED : LS_SESSION_LEFT,
             self->departing->name);
    }
    self->departing = NULL;
    for (uint32_t i = 0; i < self->arrivals.count; i++)
        tell(self, LS_SESSION_ENTERED, self->arrivals.items[i]);
}

void ls_take_presence(ls_prediction *self, const ls_session_event *event) {
    ls_entity id = event->entity;
    // No world has an id that looks local, and loading the view will say so.
    if (!self->has_present || ls_is_local(id))
        return;
    ls_identities_slot(&self->identities, id)->left =
        event->kind == LS_SESSION_LEFT ? id : LS_NO_ENTITY;
    if (event->kind == LS_SESSION_ENTERED) {
        ls_entity_list_add(&self->entered, id);
        return;
    }
    // The mirror has the last values of an entity that is not predicted, and only during this call.
    ls_entity name = ls_translate(&self->identities, LS_FROM_SERVER, id);
    ls_identity *identity = ls_identities_find(&self->identities, name);
    if (!identity || !identity->shown || ls_predictor_is_predicted(&self->table, name))
        return;
    tell(self, event->kind, name);
    ls_entity_list_add(&self->renamed, identity->shown);
    hide(self, identity);
}
