// Which entities the caller sees, and the callbacks for those that come and go.
#include "base/memory.h"
#include "prediction/internal.h"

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

static void depart(ls_prediction *self, ls_identity *identity) {
    LS_RESERVE(self->departures, self->departure_capacity, self->departure_count + 1);
    self->departures[self->departure_count++] =
        (ls_departure){identity->name, identity->shown, has_died(self, identity)};
    ls_identity_hide(identity);
}

// For an id of the predicted world.
static ls_identity *identify(ls_prediction *self, ls_entity id) {
    ls_identity_slot *slot = ls_identities_slot(&self->identities, id);
    if (slot->predicted.id == id)
        return ls_identities_find(&self->identities, slot->predicted.name);
    if (slot->confirmed.id == id)
        return ls_identities_find(&self->identities, slot->confirmed.name);
    if (slot->own.name != id) {
        if (slot->own.shown)
            depart(self, &slot->own);
        slot->own = (ls_identity){.name = id, .server = id};
    }
    return &slot->own;
}

// The LS_OWNER columns of a table. Those after the first few are not looked at.
typedef struct owners {
    const uint8_t *columns[4];
    uint32_t count;
} owners;

static owners owners_of(const ls_frame_table *table) {
    owners found = {0};
    for (const ls_frame_component *component = table->components;
         component < table->components + table->component_count; component++)
        for (uint32_t i = 0; i < component->layout->column_count; i++)
            if (component->layout->columns[i].member->is_owner &&
                found.count < LS_COUNT_OF(found.columns))
                found.columns[found.count++] = component->columns[i];
    return found;
}

static bool is_stepped(const ls_prediction *self, const ls_frame_table *table) {
    ls_entity first = *(const ls_entity *)table->entities;
    for (uint32_t i = 0; self->is_thin && i < table->component_count; i++)
        if (ls_world_predicts(self->present, first, table->components[i].layout->id))
            return true;
    return !self->is_thin;
}

static void show_table(ls_prediction *self, const ls_frame_table *table) {
    const ls_mirror *mirror = ls_session_mirror(self->session);
    const ls_entity *ids = table->entities;
    owners owned = owners_of(table);
    bool stepped = is_stepped(self, table);
    for (uint32_t row = 0; row < table->rows; row++) {
        ls_identity *identity = identify(self, ids[row]);
        ls_entity name = identity->name;
        bool is_own = false;
        for (uint32_t i = 0; i < owned.count; i++)
            is_own |= owned.columns[i][row] == self->status->player;
        // A thin client does not know what moves another player's entities.
        identity->is_predicted =
            !self->is_thin || identity->is_pending || (stepped && (is_own || !owned.count));
        if (!identity->shown && !identity->is_predicted &&
            !ls_mirror_contains(mirror, identity->server))
            continue;
        if (is_own && identity->is_predicted && self->watched_count < LS_MAX_WATCHED)
            self->watched[self->watched_count++] = name;
        if (!identity->shown)
            ls_entity_list_add(&self->arrivals, name);
        identity->shown = ids[row];
        identity->showing = self->showing;
        self->shown.items[self->shown.count++] = name;
    }
}

void ls_show_present(ls_prediction *self) {
    ls_entity_list earlier = self->shown;
    self->shown = self->shown_earlier;
    self->shown_earlier = earlier;
    self->shown.count = self->arrivals.count = self->watched_count = self->departure_count = 0;
    self->showing++;
    if (self->has_present) {
        const ls_frame *frame = ls_world_raw_frame(self->present);
        LS_RESERVE(self->shown.items, self->shown.capacity, frame->slot_count - frame->free_count);
        for (uint32_t i = 0; i < frame->table_count; i++)
            show_table(self, &frame->tables[i]);
    }
    // The search ends as soon as all of the earlier ones are accounted for.
    uint32_t stayed = self->shown.count - self->arrivals.count;
    for (uint32_t i = 0; i < earlier.count && stayed + self->departure_count < earlier.count; i++) {
        ls_identity *identity = ls_identities_find(&self->identities, earlier.items[i]);
        if (identity && identity->shown && identity->showing != self->showing)
            depart(self, identity);
    }
}

void ls_tell_presence(ls_prediction *self, const ls_world *last) {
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
    if (!identity || !identity->shown || identity->is_predicted)
        return;
    tell(self, event->kind, name);
    ls_identity_hide(identity);
}
