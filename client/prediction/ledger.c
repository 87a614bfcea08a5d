// Neither an id nor the bytes can identify a spawn or a notice: another player's input shifts the
// ids, and a late input moves the tick and the place. What stays is the cause, as far as the value
// shows it: its types, and its key fields, such as the shooter. So a candidate takes an entry with
// its key that lies within a few ticks. Exact repeats are paired first. The rest take the likest
// entry of their own tick, or else the oldest, which keeps a series of shots in order.
#include "prediction/ledger.h"

#include "base/hash.h"
#include "base/memory.h"
#include "state_codec/scalars.h"

#include <lockstep/random.h>
#include <math.h>

// Bounds the work for one tick. Candidates that are left over count as new.
#define MAX_COMPARISONS (1u << 20)
// With no cause to go by, two things are the same only within this distance, in the game's units.
#define REACH 4
#define REACH_PER_TICK 2
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static bool declares_keys(const ls_layout *layout) {
    for (uint32_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i].is_key)
            return true;
    return false;
}

static bool is_key_by_default(const ls_layout *layout, const ls_column *column) {
    return layout->role == LS_ROLE_COMPONENT &&
           (column->member->is_owner || column->member->kind == LS_KIND_ENTITY);
}

// An entity field that names nothing, or an owner that is nobody, says nothing about the cause.
static bool names_something(const ls_column *column, const uint8_t *field) {
    if (column->is_key || column->member->shape != LS_SHAPE_SINGLE)
        return column->is_key;
    return column->member->is_owner ? *field != LS_NO_PLAYER : ls_load_le(field, 8) != LS_NO_ENTITY;
}

// Each bit of the field affects the top byte. Sizes are constants, so that no load is a call.
static uint64_t hash_field(const uint8_t *field, uint32_t size) {
    uint64_t bits = size == 4   ? ls_load_le(field, 4)
                    : size == 1 ? *field
                    : size == 8 ? ls_load_le(field, 8)
                    : size == 2 ? ls_load_le(field, 2)
                                : ls_hash(field, size);
    return bits * HASH_FACTOR;
}

void ls_likeness_add(ls_likeness *restrict likeness, const ls_interpolator *rules,
                     const ls_layout *layout, const uint8_t *packed) {
    bool declared = declares_keys(layout);
    likeness->key = ls_mix_in(likeness->key, layout->id);
    for (const ls_column *column = layout->columns; column < layout->columns + layout->column_count;
         column++) {
        // A thin client could not compare these with the server's.
        if (column->audience == LS_AUDIENCE_SERVER || column->member->is_seen_by)
            continue;
        const uint8_t *field = packed + column->offset;
        uint64_t hash = hash_field(field, column->size);
        likeness->content = (likeness->content ^ likeness->content >> 29) * HASH_FACTOR + hash;
        likeness->digests[likeness->field_count++ % LS_FIELD_DIGESTS] ^= (uint8_t)(hash >> 56);
        if (declared ? column->is_key : is_key_by_default(layout, column)) {
            likeness->key = ls_mix_in(likeness->key, hash);
            likeness->has_cause |= names_something(column, field);
        }
    }
    likeness->has_place |= ls_place_of(rules, layout, packed, likeness->place);
}

static uint64_t ticks_apart(const ls_ledger_entry *entry, ls_match_rule rule) {
    return entry->tick > rule.tick ? entry->tick - rule.tick : rule.tick - entry->tick;
}

static bool may_match(const ls_ledger_entry *entry, const ls_likeness *likeness,
                      ls_match_rule rule) {
    if (entry->likeness.key != likeness->key || entry->dropped ||
        ticks_apart(entry, rule) > rule.tolerance)
        return false;
    // With no cause to go by, a neighbour's shot could take one that is predicted for a later tick.
    if (rule.confirms && !likeness->has_cause && entry->tick > rule.tick)
        return false;
    return rule.confirms ? !entry->confirmed
                         : !entry->current && (!entry->confirmed || entry->tick > rule.base_tick);
}

// Lower is better, and INFINITY is no match.
static double cost_of(const ls_ledger_entry *entry, const ls_likeness *likeness,
                      ls_match_rule rule) {
    const ls_likeness *known = &entry->likeness;
    if (!may_match(entry, likeness, rule))
        return INFINITY;
    double apart = (double)ticks_apart(entry, rule), distance = 0, differing = 0;
    if (likeness->has_place)
        distance =
            hypot(likeness->place[0] - known->place[0], likeness->place[1] - known->place[1]);
    for (uint32_t i = 0; i < LS_FIELD_DIGESTS; i++)
        differing += likeness->digests[i] != known->digests[i];
    if (!likeness->has_cause)
        return distance <= REACH + REACH_PER_TICK * apart ? distance + apart + differing : INFINITY;
    double rank = apart > 0 ? 1 + (double)(entry->tick + rule.tolerance - rule.tick) : 0;
    return rank * (LS_FIELD_DIGESTS + 1) + differing + (distance > 0 ? 1 - 1 / (1 + distance) : 0);
}

static void take(ls_ledger *ledger, ls_candidate *candidate, uint32_t index, ls_match_rule rule) {
    ls_ledger_entry *entry = &ledger->entries[index];
    candidate->match = index;
    *(rule.confirms ? &entry->confirmed : &entry->current) = true;
    if (rule.confirms || !entry->confirmed) {
        entry->tick = rule.tick;
        entry->likeness = candidate->likeness;
    }
}

typedef struct search {
    ls_ledger *ledger;
    ls_candidate *candidates, *end;
    ls_match_rule rule;
    uint64_t comparisons;
} search;

static void pair_repeats(search *self) {
    const ls_ledger *ledger = self->ledger;
    // They mostly come in their first order, so each search starts after the last match.
    uint32_t next = 0;
    for (ls_candidate *candidate = self->candidates; candidate < self->end; candidate++) {
        candidate->match = LS_NO_MATCH;
        for (uint32_t tried = 0; tried < ledger->count; tried++) {
            if (tried && ++self->comparisons > MAX_COMPARISONS)
                break;
            uint32_t index = next + tried - (next + tried < ledger->count ? 0 : ledger->count);
            const ls_ledger_entry *entry = &ledger->entries[index];
            if (entry->likeness.content == candidate->likeness.content &&
                entry->tick == self->rule.tick &&
                may_match(entry, &candidate->likeness, self->rule)) {
                take(self->ledger, candidate, index, self->rule);
                next = index + 1;
                break;
            }
        }
    }
}

// Its likest entry, unless another candidate is liker still to that.
static uint32_t mutual_best(search *self, const ls_candidate *candidate) {
    const ls_ledger *ledger = self->ledger;
    uint32_t best = LS_NO_MATCH;
    double least = INFINITY;
    self->comparisons += ledger->count;
    for (uint32_t index = 0; index < ledger->count; index++) {
        double cost = cost_of(&ledger->entries[index], &candidate->likeness, self->rule);
        if (cost < least) {
            best = index;
            least = cost;
        }
    }
    for (const ls_candidate *rival = self->candidates; best != LS_NO_MATCH && rival < self->end;
         rival++, self->comparisons++)
        if (rival->match == LS_NO_MATCH && rival != candidate &&
            cost_of(&ledger->entries[best], &rival->likeness, self->rule) < least)
            return LS_NO_MATCH;
    return best;
}

void ls_ledger_match(ls_ledger *ledger, ls_candidate *candidates, uint32_t count,
                     ls_match_rule rule) {
    search self = {ledger, candidates, candidates + count, rule, 0};
    pair_repeats(&self);
    for (bool paired = true; paired;) {
        paired = false;
        for (ls_candidate *candidate = candidates;
             candidate < self.end && self.comparisons <= MAX_COMPARISONS; candidate++) {
            uint32_t best =
                candidate->match == LS_NO_MATCH ? mutual_best(&self, candidate) : LS_NO_MATCH;
            if (best != LS_NO_MATCH)
                take(ledger, candidate, best, rule);
            paired |= best != LS_NO_MATCH;
        }
    }
}

ls_ledger_entry *ls_ledger_add(ls_ledger *ledger, ls_ledger_entry entry) {
    LS_RESERVE(ledger->entries, ledger->capacity, ledger->count + 1);
    ledger->entries[ledger->count] = entry;
    return &ledger->entries[ledger->count++];
}

void ls_ledger_compact(ls_ledger *ledger) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ledger->count; i++)
        if (ledger->entries[i].dropped)
            ls_free(ledger->entries[i].value);
        else if (kept++ != i)
            ledger->entries[kept - 1] = ledger->entries[i];
    ledger->count = kept;
}

void ls_ledger_clear(ls_ledger *ledger) {
    for (uint32_t i = 0; i < ledger->count; i++)
        ls_free(ledger->entries[i].value);
    ls_free(ledger->entries);
    *ledger = (ls_ledger){0};
}
