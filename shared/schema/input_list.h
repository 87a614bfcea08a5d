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
    LS_INPUT_JOB_DROP   // likewise
} ls_input_kind;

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

const char *ls_policy_name(ls_policy policy);
bool ls_policy_parse(const char *name, ls_policy *policy, ls_error *error);

#endif
