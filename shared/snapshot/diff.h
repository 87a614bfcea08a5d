// The first difference between two states, by name. It needs no game code.
#ifndef LS_SNAPSHOT_DIFF_H
#define LS_SNAPSHOT_DIFF_H

#include "schema/frame.h"

// The section of the state that differs, in the order that they are searched. In JSON it is the key
// "part".
typedef enum ls_difference_kind {
    LS_DIFFERENCE_NONE,      // The states are equal.
    LS_DIFFERENCE_ENTITY,    // A field, an enabled bit, a component's presence, a row, or its
                             // existence.
    LS_DIFFERENCE_SINGLETON, // The settings too.
    LS_DIFFERENCE_COMMAND,
    LS_DIFFERENCE_EVENT,
    LS_DIFFERENCE_JOB,
    LS_DIFFERENCE_SEAT,
    LS_DIFFERENCE_ALLOCATOR,
    LS_DIFFERENCE_MATCH // The tick, the seed, the policy or the end.
} ls_difference_kind;

// It holds no pointer. A name that does not apply is empty.
typedef struct ls_difference {
    ls_difference_kind part;
    ls_entity entity; // The one that differs, a target, or the provisional handle of a spawn.
    char holder[96];  // "seat 2", "the queued `set` for end_simulation".
    char component[LS_MAX_NAME_BYTES + 1];
    // A path, such as "route[2].x". What is no field is in brackets: "(exists)", "(enabled)".
    char field[192];
    char here[320], there[320]; // JSON. A value too long for this is a string of its start.
    uint64_t other_rows;        // Further rows of that table whose values differ.
} ls_difference;

// Both need only pass ls_snapshot_parse. Entities are searched in table and row order. `ignored`,
// unless NULL, has a flag for each type id whose values to pass by.
bool ls_diff_snapshots(const ls_schema *schema, ls_bytes here, ls_bytes there, const bool *ignored,
                       ls_difference *difference, ls_error *error);

// The first NaN in a packed frame, as `here`.
ls_difference ls_find_nan(const ls_frame *frame);

// Appends "entity 931v1, `Velocity.x`".
void ls_difference_write_place(ls_buffer *out, const ls_difference *difference);
// Appends the keys "part", "entity", "holder", "component" and "field", and the two values under
// the keys given, each with a comma before it. What does not apply is null.
void ls_difference_write_json(ls_buffer *out, const ls_difference *difference, const char *here_key,
                              const char *there_key);

#endif
