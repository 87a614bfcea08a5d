// Refuses declarations that are each valid but contradict one another, such as an owner-only field
// in a game whose entities have no owner.
#ifndef LS_SIM_DECLARATIONS_H
#define LS_SIM_DECLARATIONS_H

#include "schema/schema.h"

bool ls_check_declarations(const ls_game *game, const ls_schema *schema, ls_error *error);

#endif
