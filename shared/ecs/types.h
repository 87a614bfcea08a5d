// From a game's descriptors to a schema's layouts, and from a trait to its implementers.
#ifndef LS_ECS_TYPES_H
#define LS_ECS_TYPES_H

#include "schema/schema.h"
#include <stdatomic.h>

typedef struct ls_implementer {
    const ls_layout *layout;
    const void *methods;
    uint32_t first_column; // Of the trait's fields within the component.
} ls_implementer;

// A trait's are sorted by name. A component has itself alone, and other types have none.
typedef struct ls_implementers {
    ls_implementer *items;
    uint32_t count;
} ls_implementers;

typedef struct ls_known_type {
    _Atomic(const ls_type *) descriptor;
    const ls_layout *layout;
} ls_known_type;

// Each source file of a game has its own copy of a descriptor, so the layout is looked up by name
// on first use, and then cached by address.
typedef struct ls_types {
    const ls_schema *schema;
    ls_implementers *implementers; // By type id.
    ls_known_type *known;          // Open addressing. Any thread may read it and add to it.
    uint32_t known_mask, known_count;
    atomic_flag adding;
} ls_types;

bool ls_types_init(ls_types *types, const ls_schema *schema, ls_error *error);
void ls_types_free(ls_types *types);

const ls_layout *ls_types_learn(ls_types *types, const ls_type *type, ls_error *error);

static inline uint32_t ls_types_home(const ls_types *types, const ls_type *type) {
    return (uint32_t)(((uint64_t)(uintptr_t)type * UINT64_C(0x9e3779b97f4a7c15)) >> 40) &
           types->known_mask;
}

// NULL for a descriptor that the game does not declare, or declares otherwise.
static inline const ls_layout *ls_types_resolve(ls_types *types, const ls_type *type,
                                                ls_error *error) {
    for (uint32_t at = ls_types_home(types, type);; at = (at + 1) & types->known_mask) {
        const ls_type *found =
            atomic_load_explicit(&types->known[at].descriptor, memory_order_acquire);
        if (!found)
            return ls_types_learn(types, type, error);
        if (found == type)
            return types->known[at].layout;
    }
}

static inline bool ls_is_on_rows(const ls_layout *layout) {
    return layout->role == LS_ROLE_COMPONENT || layout->role == LS_ROLE_TRAIT;
}

// Adds an id to a rising list, unless it is there.
void ls_insert_type(uint16_t *types, uint32_t *count, uint16_t id);

// Whether the layout has the role. The error says what it is instead.
bool ls_expect_role(const ls_layout *layout, ls_role role, ls_error *error);

#endif
