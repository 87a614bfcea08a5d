// Plays each notice once. One of an LS_PREDICTED type plays when it is first predicted, and is
// later confirmed or cancelled. Any other plays when it is confirmed. A rollback that does not make
// a notice again does not cancel it, since a later rollback or the server still may.
#include "base/memory.h"
#include "prediction/internal.h"
#include "state_codec/visibility.h"

enum {
    MAX_UNSETTLED = 4096, // Further notices wait for their confirmation.
    CANCEL_AFTER_S = 1,
    FORGET_AFTER_S = 30, // Until then, one that comes after its cancellation does not play again.
    STAGE_SHIFT = 16,
    PLAYS = LS_NOTICE_IS_CANCELLED + 1 // As a stage in `notice_events`: the notice itself.
};

static void queue(ls_prediction *self, unsigned stage, uint64_t name, uint64_t tick, uint16_t type,
                  const uint8_t *packed) {
    ls_fifo_push(&self->notice_events, (ls_queued){name, tick, stage << STAGE_SHIFT | type, 0},
                 (ls_bytes){packed, self->table.schema->types[type].size});
}

static void add_candidate(ls_prediction *self, uint32_t index, const ls_layout *layout,
                          const uint8_t *packed) {
    LS_RESERVE(self->candidates, self->candidate_capacity, index + 1);
    self->candidates[index] = (ls_candidate){0};
    ls_likeness_add(&self->candidates[index].likeness, self->interpolator, layout, packed);
}

// Packs the notice into `value` as this player would be sent it. NULL if they would not be, or
// if it has to wait.
static const ls_layout *pack_predicted(ls_prediction *self, ls_value notice) {
    if (!(notice.type->flags & LS_PREDICTED))
        return NULL;
    if (!self->notice_layout || self->notice_layout->type != notice.type)
        self->notice_layout = ls_schema_find(self->table.schema, notice.type->name);
    const ls_layout *layout = self->notice_layout;
    ls_player player = (ls_player)self->status->player;
    uint8_t *packed = self->value;
    ls_value_pack(layout, notice.data, packed);
    if (!ls_notice_filter(layout, packed, player, ls_world_seat(self->present, player)->team,
                          packed))
        return NULL;
    ls_translate_value(&self->identities, LS_FROM_PREDICTED, layout, packed);
    return layout;
}

void ls_predict_notices(ls_prediction *self) {
    uint32_t total, count = 0;
    const ls_value *notices = ls_world_notices(self->present, &total);
    uint64_t tick = ls_world_tick(self->present);
    for (uint32_t i = 0; i < total; i++) {
        const ls_layout *layout = pack_predicted(self, notices[i]);
        if (layout)
            add_candidate(self, count++, layout, self->value);
    }
    if (!count)
        return;
    ls_ledger_match(&self->notices, self->candidates, count,
                    (ls_match_rule){tick, self->tolerance, false, self->base_tick});
    const ls_candidate *candidate = self->candidates;
    while (count && candidate[count - 1].match != LS_NO_MATCH)
        count--;
    for (uint32_t i = 0;
         i < total && candidate < self->candidates + count && self->notices.count < MAX_UNSETTLED;
         i++) {
        const ls_layout *layout = pack_predicted(self, notices[i]);
        if (!layout || (candidate++)->match != LS_NO_MATCH)
            continue;
        ls_ledger_entry entry = {.likeness = candidate[-1].likeness,
                                 .tick = tick,
                                 .name = ++self->notice_count,
                                 .type = layout->id,
                                 .value = ls_allocate(1, layout->size),
                                 .current = true};
        memcpy(entry.value, self->value, layout->size);
        ls_ledger_add(&self->notices, entry);
        self->table.stats.predicted_notices++;
        queue(self, PLAYS, 0, tick, entry.type, entry.value);
        queue(self, LS_NOTICE_IS_PREDICTED, entry.name, tick, entry.type, entry.value);
    }
}

static bool opts_in(const ls_prediction *self, const ls_queued *notice) {
    return self->table.schema->types[notice->kind].flags & LS_PREDICTED;
}

// Takes the first tick's notices out of the queue.
static void confirm_tick(ls_prediction *self) {
    ls_fifo *confirmed = &self->confirmed_notices;
    uint64_t tick = self->newest_notice_tick = ls_fifo_first(confirmed)->when;
    uint32_t count = 0;
    ls_queued *notice;
    for (notice = ls_fifo_first(confirmed); notice && notice->when == tick;
         notice = ls_fifo_next(confirmed, notice)) {
        const ls_layout *layout = &self->table.schema->types[notice->kind];
        ls_translate_value(&self->identities, LS_FROM_SERVER, layout, ls_queued_data(notice));
        if (opts_in(self, notice))
            add_candidate(self, count++, layout, ls_queued_bytes(notice).data);
    }
    if (count)
        ls_ledger_match(&self->notices, self->candidates, count,
                        (ls_match_rule){tick, self->tolerance, true, self->base_tick});
    for (count = 0; (notice = ls_fifo_first(confirmed)) && notice->when == tick;
         ls_fifo_pop(confirmed)) {
        const ls_candidate *candidate = opts_in(self, notice) ? &self->candidates[count++] : NULL;
        const uint8_t *packed = ls_queued_bytes(notice).data;
        uint16_t type = (uint16_t)notice->kind;
        if (candidate && candidate->match != LS_NO_MATCH) {
            const ls_ledger_entry *entry = &self->notices.entries[candidate->match];
            if (!entry->cancelled)
                queue(self, LS_NOTICE_IS_CONFIRMED, entry->name, tick, type, packed);
            continue;
        }
        queue(self, PLAYS, 0, tick, type, packed);
        // A notice can overtake the state of its tick, and the prediction may then make it too.
        if (candidate && tick > self->base_tick && self->notices.count < MAX_UNSETTLED)
            ls_ledger_add(&self->notices, (ls_ledger_entry){.likeness = candidate->likeness,
                                                            .tick = tick,
                                                            .confirmed = true});
    }
}

void ls_confirm_notices(ls_prediction *self) {
    while (self->confirmed_notices.count)
        confirm_tick(self);
}

void ls_roll_back_notices(ls_prediction *self) {
    for (uint32_t i = 0; i < self->notices.count; i++)
        self->notices.entries[i].current = false;
}

// Whether the server's notice would have come by now. A thin client's notices come apart from its
// state, and may be held up by retransmissions, so it waits unless a later notice has come.
static bool is_overdue(const ls_prediction *self, const ls_ledger_entry *entry, uint32_t wait_s) {
    uint64_t last = entry->tick + self->tolerance, now = self->status->tick;
    return last <= now && (!self->is_thin || last < self->newest_notice_tick ||
                           last + (uint64_t)wait_s * self->status->tick_rate_hz <= now);
}

void ls_tell_notices(ls_prediction *self, bool cancel_all) {
    for (uint32_t i = 0; i < self->notices.count; i++) {
        ls_ledger_entry *entry = &self->notices.entries[i];
        entry->dropped = cancel_all || (entry->confirmed ? entry->tick <= self->base_tick
                                                         : is_overdue(self, entry, FORGET_AFTER_S));
        if (entry->confirmed || entry->cancelled ||
            !(cancel_all || is_overdue(self, entry, CANCEL_AFTER_S)))
            continue;
        entry->cancelled = true;
        self->table.stats.cancelled_notices++;
        queue(self, LS_NOTICE_IS_CANCELLED, entry->name, entry->tick, entry->type, entry->value);
    }
    ls_ledger_compact(&self->notices);
    const ls_schema *schema = ls_session_schema(self->session);
    for (const ls_queued *next; (next = ls_fifo_first(&self->notice_events));
         ls_fifo_pop(&self->notice_events)) {
        unsigned stage = next->kind >> STAGE_SHIFT;
        ls_prediction_tell(
            self,
            (ls_session_event){.kind = stage == PLAYS ? LS_SESSION_NOTICE : LS_SESSION_NOTICE_STAGE,
                               .tick = next->when,
                               .layout = &schema->types[(uint16_t)next->kind],
                               .packed = ls_queued_bytes(next).data,
                               .notice = next->number,
                               .stage = (ls_session_notice_stage)stage});
    }
}
