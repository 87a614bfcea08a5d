// All entities, tables and singletons of one world.
#ifndef LS_ECS_STORE_H
#define LS_ECS_STORE_H

#include "ecs/entities.h"
#include "ecs/table.h"
#include "ecs/types.h"
#include <lockstep/context.h>

typedef struct ls_singleton {
    void *value; // The C struct, or NULL for a type that is no singleton.
    bool exists;
    ls_block_hashes
        block_hashes; // A pointer to the struct reaches every block, so only `changed` is kept.
} ls_singleton;

typedef struct ls_store {
    const ls_schema *schema;
    ls_types types;
    ls_entities entities;
    ls_table **tables;  // By number.
    ls_table **ordered; // By their lists of type ids, which is by their component names.
    uint32_t table_count, table_capacity;
    ls_singleton *singletons; // By type id.
    ls_table *holed;
    uint64_t version; // Rises whenever tables, rows or enabled bits change.
    uint32_t max_entities;
    bool ended;
    bool lists_spawns;
    ls_buffer spawns; // The ids that have been issued since the world last emptied it.
} ls_store;

// The store starts from all zeros. After a failure it must still be freed.
bool ls_store_init(ls_store *store, const ls_schema *schema, uint32_t max_entities,
                   ls_error *error);
void ls_store_free(ls_store *store);

// Finds or makes the table of these rising type ids. NULL past LS_MAX_TABLES.
ls_table *ls_store_table(ls_store *store, const uint16_t *types, uint32_t count, ls_error *error);
// The table that has this component if `table` lacks it, and lacks it otherwise.
ls_table *ls_store_neighbour(ls_store *store, ls_table *table, uint16_t type, ls_error *error);
// Drops the newest tables. They must be empty, and no query may have seen them.
void ls_store_drop_tables(ls_store *store, uint32_t kept_count);

// Each takes a component or a trait.
bool ls_store_has(const ls_store *store, ls_entity entity, const ls_layout *layout,
                  bool even_disabled);
uint32_t ls_store_count(const ls_store *store, const ls_layout *layout);
uint32_t ls_store_list_tables(const ls_store *store, const ls_layout *layout, ls_table_info *tables,
                              uint32_t capacity);

// False where the entity is dead or lacks the component.
bool ls_store_get(const ls_store *store, ls_entity entity, const ls_layout *layout, void *value);
bool ls_store_put(ls_store *store, ls_entity entity, const ls_layout *layout, const void *value);

// NULL where the singleton does not exist.
static inline const void *ls_store_singleton(const ls_store *store, const ls_layout *layout) {
    const ls_singleton *singleton = &store->singletons[layout->id];
    return singleton->exists ? singleton->value : NULL;
}

// Makes the singleton exist, and returns it for writing.
static inline void *ls_store_open_singleton(ls_store *store, const ls_layout *layout) {
    ls_singleton *singleton = &store->singletons[layout->id];
    singleton->exists = singleton->block_hashes.changed = true;
    return singleton->value;
}

#endif
