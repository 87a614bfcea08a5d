// Follows each predicted spawn through rollbacks, until it is confirmed or withdrawn.
#include "base/memory.h"
#include "prediction/internal.h"

enum { RELEASE_TURNS = 8 };

void ls_entity_list_add(ls_entity_list *list, ls_entity entity) {
    LS_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = entity;
}

static ls_likeness likeness_of(ls_prediction *self, const ls_world *world, ls_entity id,
                               ls_translation way) {
    ls_likeness likeness = {0};
    uint32_t count;
    const uint16_t *types = ls_world_components(world, id, &count);
    for (uint32_t i = 0; i < count; i++) {
        const ls_layout *layout = &self->table.schema->types[types[i]];
        if (layout->flags & LS_HIDDEN)
            continue;
        (void)ls_world_read(world, id, types[i], self->value);
        ls_translate_value(&self->identities, way, layout, self->value);
        ls_likeness_add(&likeness, self->interpolator, layout, self->value);
    }
    return likeness;
}

// Lists in `arrivals` those that are alive and have no name yet, each with a matched candidate.
static void match(ls_prediction *self, const ls_world *world, const ls_entity *ids, uint32_t count,
                  bool confirms) {
    ls_entity_list *born = &self->arrivals;
    born->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ls_identity_slot *slot = ls_identities_slot(&self->identities, ids[i]);
        if (!ls_world_alive(world, ids[i]) || slot->newborn == ids[i] ||
            (confirms && (slot->confirmed.id == ids[i] ||
                          ls_identities_own(&self->identities, ids[i])->name == ids[i])))
            continue;
        slot->newborn = ids[i];
        ls_entity_list_add(born, ids[i]);
    }
    LS_RESERVE(self->candidates, self->candidate_capacity, born->count + 1);
    for (uint32_t i = 0; i < born->count; i++)
        self->candidates[i].likeness =
            likeness_of(self, world, born->items[i], confirms ? LS_FROM_SERVER : LS_FROM_PREDICTED);
    for (uint32_t i = 0; i < born->count; i++)
        ls_identities_slot(&self->identities, born->items[i])->newborn = LS_NO_ENTITY;
    // A thin client learns only that they were spawned since the view that it last loaded.
    uint64_t tick = ls_world_tick(world), tolerance = self->tolerance;
    if (confirms && self->is_thin && tick > self->base_tick)
        tolerance += ls_min_u64(tick - self->base_tick - 1, self->budget.most_ticks);
    ls_ledger_match(&self->spawns, self->candidates, born->count,
                    (ls_match_rule){tick, (uint32_t)tolerance, confirms, self->base_tick});
}

void ls_predict_spawns(ls_prediction *self) {
    uint32_t count;
    const ls_entity *ids = ls_world_spawns(self->present, &count);
    if (!count)
        return;
    match(self, self->present, ids, count, false);
    for (uint32_t i = 0; i < self->arrivals.count; i++) {
        const ls_candidate *candidate = &self->candidates[i];
        ls_identity *identity;
        if (candidate->match == LS_NO_MATCH) {
            identity = ls_identities_add_local(&self->identities);
            identity->is_pending = true;
            ls_ledger_add(&self->spawns, (ls_ledger_entry){.likeness = candidate->likeness,
                                                           .tick = ls_world_tick(self->present),
                                                           .name = identity->name,
                                                           .current = true});
        } else {
            identity =
                ls_identities_find(&self->identities, self->spawns.entries[candidate->match].name);
        }
        identity->predicted = self->arrivals.items[i];
        ls_identities_slot(&self->identities, identity->predicted)->predicted =
            (ls_naming){identity->predicted, identity->name};
        ls_entity_list_add(&self->renamed, identity->predicted);
    }
}

// It is no longer in the predicted world under a predicted id.
static void unpredict(ls_prediction *self, ls_ledger_entry *entry, ls_identity *identity) {
    ls_naming *naming = &ls_identities_slot(&self->identities, identity->predicted)->predicted;
    if (naming->name == identity->name) {
        ls_entity_list_add(&self->renamed, naming->id);
        *naming = (ls_naming){0};
    }
    identity->predicted = LS_NO_ENTITY;
    entry->current = false;
}

// With LS_NO_ENTITY it is withdrawn.
static void settle(ls_prediction *self, ls_ledger_entry *entry, ls_entity server_id) {
    ls_identity *identity = ls_identities_find(&self->identities, entry->name);
    unpredict(self, entry, identity);
    entry->dropped = true;
    identity->is_pending = false;
    identity->server = server_id;
    if (!server_id)
        return;
    ls_identities_slot(&self->identities, server_id)->confirmed =
        (ls_naming){server_id, identity->name};
    ls_entity_list_add(&self->renamed, server_id);
}

void ls_confirm_spawns(ls_prediction *self, const ls_world *world, const ls_entity *ids,
                       uint32_t count) {
    if (!count || !self->spawns.count)
        return;
    match(self, world, ids, count, true);
    for (uint32_t i = 0; i < self->arrivals.count; i++)
        if (self->candidates[i].match != LS_NO_MATCH)
            settle(self, &self->spawns.entries[self->candidates[i].match], self->arrivals.items[i]);
}

void ls_confirm_predicted_spawns(ls_prediction *self, uint64_t tick) {
    for (uint32_t i = 0; i < self->spawns.count; i++) {
        ls_ledger_entry *entry = &self->spawns.entries[i];
        if (entry->current && entry->tick == tick)
            settle(self, entry, ls_identities_find(&self->identities, entry->name)->predicted);
    }
}

void ls_roll_back_spawns(ls_prediction *self) {
    for (uint32_t i = 0; i < self->spawns.count; i++) {
        ls_ledger_entry *entry = &self->spawns.entries[i];
        if (entry->current)
            unpredict(self, entry, ls_identities_find(&self->identities, entry->name));
    }
}

static bool server_has(const ls_prediction *self, ls_entity id) {
    if (!id || !self->has_present)
        return false;
    return self->is_thin ? ls_mirror_contains(ls_session_mirror(self->session), id)
                         : ls_world_alive(ls_session_world(self->session), id);
}

void ls_expire_spawns(ls_prediction *self) {
    for (uint32_t i = 0; i < self->spawns.count; i++) {
        ls_ledger_entry *entry = &self->spawns.entries[i];
        if (entry->dropped || entry->current ||
            (self->has_present && entry->tick + self->tolerance > self->base_tick))
            continue;
        settle(self, entry, LS_NO_ENTITY);
        self->table.stats.withdrawn_spawns++;
    }
    ls_ledger_compact(&self->spawns);
    // Nothing waits for a name to be freed, so each call looks at only a share of them.
    ls_identities *identities = &self->identities;
    uint32_t stride = self->has_present ? RELEASE_TURNS : 1;
    for (uint32_t i = self->release_turn++ % stride; i < identities->local_count; i += stride) {
        ls_identity *local = &identities->locals[i];
        if (!local->shown && !local->is_free && !local->is_pending &&
            !server_has(self, local->server))
            ls_identities_release(identities, local);
    }
}
