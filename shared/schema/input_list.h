// The inside of an ls_inputs, for the parts that seal, record and apply it.
#ifndef LS_SCHEMA_INPUT_LIST_H
#define LS_SCHEMA_INPUT_LIST_H

#include "schema/schema.h"
#include <lockstep/inputs.h>

typedef enum ls_input_kind {
    LS_INPUT_JOIN = 1,  // player; value is the name, with no terminator
    LS_INPUT_LEAVE,     // player
    LS_INPUT_HELD,      // player; value
    LS_INPUT_ORDER,     // player; subject is the type's id; number is the sequence; value
    LS_INPUT_SETTINGS,  // value: all of the settings
    LS_INPUT_POLICY,    // subject is the ls_policy
    LS_INPUT_JOB_MERGE, // subject is the place in `schema->jobs`; number is the start tick
    LS_INPUT_JOB_DROP,  // likewise
    // player; subject is 1 + the value's type id, or 0; number is 1 + the team, or 0; value is the
    // packed value and then the name
    LS_INPUT_JOIN_WITH,
    LS_INPUT_LINK // player; subject is 1 if the link is back, and 0 if it is lost
} ls_input_kind;

static inline bool ls_input_is_known(ls_input_kind kind) {
    return kind >= LS_INPUT_JOIN && kind <= LS_INPUT_LINK;
}
static inline bool ls_input_has_player(ls_input_kind kind) {
    return kind <= LS_INPUT_ORDER || kind == LS_INPUT_JOIN_WITH || kind == LS_INPUT_LINK;
}
static inline bool ls_input_is_join(ls_input_kind kind) {
    return kind == LS_INPUT_JOIN || kind == LS_INPUT_JOIN_WITH;
}
static inline bool ls_input_decides_job(ls_input_kind kind) {
    return kind == LS_INPUT_JOB_MERGE || kind == LS_INPUT_JOB_DROP;
}

// An order's sequence must be above its seat's `last_order`, which a join resets. 0 means the next.
typedef struct ls_input {
    ls_input_kind kind;
    ls_player player;
    uint16_t subject;
    uint64_t number;
    ls_bytes value; // Packed.
} ls_input;

// Checks the input against the schema and copies it.
bool ls_inputs_add(ls_inputs *inputs, const ls_input *input, ls_error *error);
// 0 for NULL.
uint32_t ls_inputs_count(const ls_inputs *inputs);
// Its value lasts until the list next changes.
ls_input ls_inputs_at(const ls_inputs *inputs, uint32_t index);
const ls_schema *ls_inputs_schema(const ls_inputs *inputs);

// A join of either kind, taken apart.
typedef struct ls_join {
    ls_bytes name;
    int team;                // Or LS_DEFAULT_TEAM.
    const ls_layout *layout; // Of the value, or NULL if there is none.
    const uint8_t *value;    // Packed.
} ls_join;

// The input must be from a list of this schema.
ls_join ls_join_of(const ls_schema *schema, const ls_input *input);
// Whether the game allows this team and type. The schema must be the game's own, not a decoded one.
bool ls_join_check(const ls_schema *schema, const ls_join *join, ls_error *error);
// Adds the plain kind if that can hold the join.
bool ls_inputs_add_join(ls_inputs *inputs, ls_player player, const ls_join *join, ls_error *error);

const char *ls_policy_name(ls_policy policy);
bool ls_policy_parse(const char *name, ls_policy *policy, ls_error *error);

#endif
