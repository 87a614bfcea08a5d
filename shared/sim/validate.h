// Validates and normalises the values that a game or an embedder wrote, before they become state.
#ifndef LS_SIM_VALIDATE_H
#define LS_SIM_VALIDATE_H

#include "schema/values.h"

// The provisional handles that a command may hold: `count` of them from `first`.
typedef struct ls_handles {
    ls_entity first;
    uint32_t count;
    bool seen;
} ls_handles;

static inline bool ls_needs_validation(uint32_t content) {
    return content & (LS_HAS_ENTITIES | LS_HAS_LOOSE_BYTES);
}

// Each makes bools, lists and text canonical in place. It refuses an overlong list, and any
// provisional handle outside `allowed`, which may be NULL.
bool ls_validate_entity(ls_entity entity, ls_handles *allowed, ls_error *error);
bool ls_validate_column(const ls_layout *layout, const ls_column *field, void *values,
                        uint32_t rows, ls_handles *allowed, ls_error *error);
bool ls_validate_value(const ls_layout *layout, void *value, ls_handles *allowed, ls_error *error);

// These also replace every NaN with the canonical NaN, which is put off until the bytes are hashed
// or saved.
void ls_normalise_column(const ls_column *field, void *values, uint32_t rows);
void ls_normalise_value(const ls_layout *layout, void *value);

#endif
