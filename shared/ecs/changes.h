// Structural changes. They fix the order of rows, which is state:
//   - a row that enters a table is appended, and a row that leaves it becomes a hole;
//   - ls_store_settle then fills the holes, in rising order, with the last rows, in rising order.
// So the result depends on the sequence of changes alone, and not on how it was cut into calls.
#ifndef LS_ECS_CHANGES_H
#define LS_ECS_CHANGES_H

#include "ecs/store.h"
#include <string.h>

// Entities that lie `stride` apart, with C structs that lie `value_stride` apart.
typedef struct ls_targets {
    const uint8_t *entities, *values;
    size_t stride, value_stride;
    uint32_t count;
} ls_targets;

static inline ls_entity ls_target_at(const ls_targets *targets, uint32_t index) {
    ls_entity entity;
    memcpy(&entity, targets->entities + index * targets->stride, sizeof entity);
    return entity;
}

// Whether the command takes this type (NULL for none). Spawns are not covered.
bool ls_command_check(ls_command command, const ls_layout *layout, ls_error *error);

static inline bool ls_command_has_value(unsigned command) {
    return command == LS_COMMAND_ADD || command == LS_COMMAND_SET ||
           command == LS_COMMAND_SET_SINGLETON;
}

static inline bool ls_command_has_target(unsigned command) {
    return command >= LS_COMMAND_DESTROY && command <= LS_COMMAND_DISABLE;
}

// Does a checked command to each target in turn. Only the limit on tables can fail it.
bool ls_store_change(ls_store *store, ls_command command, const ls_layout *layout,
                     const ls_targets *targets, ls_error *error);
// Makes the tables that such a change needs, so that it cannot fail part-way at their limit.
// A failure changes nothing.
bool ls_store_prepare_change(ls_store *store, ls_command command, const ls_layout *layout,
                             const ls_targets *targets, ls_error *error);

// Appends rows with new ids, enabled components and unset fields.
bool ls_store_append(ls_store *store, ls_table *table, uint64_t count, ls_error *error);

// Ends a series of changes.
void ls_store_settle(ls_store *store);

// Destroys every entity, in table and row order.
void ls_store_clear(ls_store *store);

#endif
