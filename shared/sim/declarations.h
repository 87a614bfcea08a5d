// Refuses declarations that are each well formed, but together could never do what they say.
#ifndef LS_SIM_DECLARATIONS_H
#define LS_SIM_DECLARATIONS_H

#include "schema/schema.h"

bool ls_check_declarations(const ls_game *game, const ls_schema *schema, ls_error *error);

#endif
