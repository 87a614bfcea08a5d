// The spawns or notices that have been predicted, and the rule by which each is recognised when a
// rollback makes it again, or when the server confirms it.
#ifndef LS_PREDICTION_LEDGER_H
#define LS_PREDICTION_LEDGER_H

#include "session/interpolation.h"

#define LS_FIELD_DIGESTS 16
#define LS_NO_MATCH UINT32_MAX

// What tells one spawn or notice from another. Start from all zeros.
typedef struct ls_likeness {
    uint64_t key;                      // Hashes its types and key fields. Only equal keys match.
    bool has_cause;                    // A key field names something, so the place need not agree.
    uint64_t content;                  // Hashes every field.
    uint8_t digests[LS_FIELD_DIGESTS]; // A byte of each field's hash, to count those that differ.
    uint32_t field_count;
    bool has_place;
    double place[2];
} ls_likeness;

// Adds a component or a notice. The layout is of the game's own schema, which knows the keys.
void ls_likeness_add(ls_likeness *likeness, const ls_interpolator *rules, const ls_layout *layout,
                     const uint8_t *packed);

typedef struct ls_ledger_entry {
    ls_likeness likeness;
    uint64_t tick;
    uint64_t name;  // The local id of a spawn, or the number of a notice.
    uint16_t type;  // Of a notice.
    uint8_t *value; // Of a notice. The ledger frees it.
    bool current;   // It has happened in the predicted world since the last rollback.
    bool confirmed, cancelled;
    bool dropped; // For the next ls_ledger_compact.
} ls_ledger_entry;

// Start from all zeros.
typedef struct ls_ledger {
    ls_ledger_entry *entries;
    uint32_t count, capacity;
} ls_ledger;

// One of a tick's spawns or notices, which is looking for its entry.
typedef struct ls_candidate {
    ls_likeness likeness;
    uint32_t match; // An entry's index, or LS_NO_MATCH.
} ls_candidate;

typedef struct ls_match_rule {
    uint64_t tick;      // Of the candidates.
    uint32_t tolerance; // How many ticks an entry may be from that.
    // Confirmed candidates take entries that are not `confirmed`, and predicted ones take those
    // that are not `current`. Either way the flag is then set.
    bool confirms;
    uint64_t base_tick; // The prediction starts here, so what is confirmed up to it cannot recur.
} ls_match_rule;

void ls_ledger_match(ls_ledger *ledger, ls_candidate *candidates, uint32_t count,
                     ls_match_rule rule);
// The pointer lasts until the next addition.
ls_ledger_entry *ls_ledger_add(ls_ledger *ledger, ls_ledger_entry entry);
// Removes the dropped entries, and keeps the order of the rest.
void ls_ledger_compact(ls_ledger *ledger);
void ls_ledger_clear(ls_ledger *ledger);

#endif
