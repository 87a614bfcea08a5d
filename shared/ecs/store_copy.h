// Copies one store into another of the same game, and skips the blocks in which they already agree.
#ifndef LS_ECS_STORE_COPY_H
#define LS_ECS_STORE_COPY_H

#include "ecs/store.h"

// `types` is NULL, or says by type id which values to copy. The others are then unset in `to`.
// False past LS_MAX_TABLES, which leaves `to` fit only to be freed.
bool ls_store_copy(ls_store *to, const ls_store *from, const bool *types, ls_error *error);
// Makes the next copy into this store rely on nothing that it holds.
void ls_store_discard(ls_store *store);

#endif
