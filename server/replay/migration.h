// Carries states, data and inputs over to a build of the game whose types have changed. Everything
// goes by name, through JSON. What the new types add takes its default, and what they lack is left
// out with a note. A value that no longer fits its field is an error.
#ifndef LS_REPLAY_MIGRATION_H
#define LS_REPLAY_MIGRATION_H

#include "schema/json.h"
#include <lockstep/world.h>

// Start with `schema` and zeros.
typedef struct ls_migration {
    const ls_schema *schema; // The new one.
    ls_buffer notes;         // Lines for the user. The caller empties it.
    json_t *noted;           // The names that have had their note.
} ls_migration;

void ls_migration_free(ls_migration *migration);

// Appends the snapshot of a state's JSON, which it changes.
bool ls_migrate_state(ls_migration *migration, json_t *state, ls_buffer *snapshot, ls_error *error);
// `bytes` are all of the data of a game with the schema `old`.
ls_data *ls_migrate_data(ls_migration *migration, const ls_game *game, const ls_schema *old,
                         ls_bytes bytes, ls_error *error);
// Appends to `inputs`, which has the new schema.
bool ls_migrate_inputs(ls_migration *migration, const ls_inputs *old, ls_inputs *inputs,
                       ls_error *error);

#endif
