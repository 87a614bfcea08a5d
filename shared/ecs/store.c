#include "ecs/store.h"

#include "base/memory.h"
#include "ecs/copy.h"
#include <lockstep/world.h>

bool ls_store_init(ls_store *store, const ls_schema *schema, uint32_t max_entities,
                   ls_error *error) {
    store->schema = schema;
    store->max_entities = max_entities;
    store->version = 1;
    store->entities.generation_hashes.changed = store->entities.free_slot_hashes.changed = true;
    store->singletons = ls_allocate(schema->type_count, sizeof *store->singletons);
    for (const ls_layout *layout = schema->types; layout < schema->types + schema->type_count;
         layout++) {
        if (!ls_is_singleton(layout))
            continue;
        ls_singleton *singleton = &store->singletons[layout->id];
        singleton->value = ls_allocate_aligned(layout->native_size);
        ls_block_hashes_reserve(&singleton->block_hashes,
                                ls_divide_up(layout->size, LS_SINGLETON_BLOCK_BYTES));
        if (!(layout->flags & LS_OPTIONAL))
            memcpy(ls_store_open_singleton(store, layout), layout->native_defaults,
                   layout->native_size);
    }
    return ls_types_init(&store->types, schema, error);
}

void ls_store_free(ls_store *store) {
    for (uint32_t i = 0; i < store->table_count; i++)
        ls_table_destroy(store->tables[i]);
    for (uint32_t id = 0; store->singletons && id < store->schema->type_count; id++) {
        ls_free_aligned(store->singletons[id].value);
        ls_block_hashes_free(&store->singletons[id].block_hashes);
    }
    ls_buffer_free(&store->spawns);
    ls_free(store->singletons);
    ls_free(store->tables);
    ls_free(store->ordered);
    ls_entities_free(&store->entities);
    ls_types_free(&store->types);
}

static int compare_types(const ls_table *table, const uint16_t *types, uint32_t count) {
    for (uint32_t i = 0; i < table->component_count && i < count; i++)
        if (table->types[i] != types[i])
            return table->types[i] < types[i] ? -1 : 1;
    return (table->component_count > count) - (table->component_count < count);
}

static void insert_table(ls_store *store, ls_table *table, uint32_t order) {
    if (store->table_count == store->table_capacity) {
        store->tables = ls_grow(store->tables, &store->table_capacity, store->table_count + 1,
                                sizeof(ls_table *));
        store->ordered = ls_resize(store->ordered, store->table_capacity, sizeof(ls_table *));
    }
    table->number = store->table_count++;
    store->tables[table->number] = table;
    for (uint32_t at = table->number; at > order; at--) {
        store->ordered[at] = store->ordered[at - 1];
        store->ordered[at]->order = at;
    }
    store->ordered[order] = table;
    table->order = order;
    store->version++; // Queries number their visits anew, even if it never gets a row.
}

ls_table *ls_store_table(ls_store *store, const uint16_t *types, uint32_t count, ls_error *error) {
    uint32_t low = 0, high = store->table_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int comparison = compare_types(store->ordered[middle], types, count);
        if (!comparison)
            return store->ordered[middle];
        if (comparison < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (store->table_count == LS_MAX_TABLES) {
        ls_error_set(error, LS_ERROR_LIMIT,
                     "entities have had more than %d different sets of components; make tags "
                     "that come and go enableable",
                     LS_MAX_TABLES);
        return NULL;
    }
    ls_table *table = ls_table_create(store->schema, types, count);
    insert_table(store, table, low);
    return table;
}

void ls_store_drop_tables(ls_store *store, uint32_t kept_count) {
    uint32_t kept = 0;
    for (uint32_t order = 0; order < store->table_count; order++) {
        ls_table *table = store->ordered[order];
        if (table->number >= kept_count)
            continue;
        table->order = kept;
        store->ordered[kept++] = table;
        table->edge_count = 0; // They are only a cache, and some lead to the dropped tables.
    }
    while (store->table_count > kept_count)
        ls_table_destroy(store->tables[--store->table_count]);
}

ls_table *ls_store_neighbour(ls_store *store, ls_table *table, uint16_t type, ls_error *error) {
    for (uint32_t i = 0; i < table->edge_count; i++)
        if (table->edges[i].type == type)
            return table->edges[i].table;
    uint16_t types[LS_MAX_TYPES];
    uint32_t count = 0;
    for (uint32_t id = 0; id < store->schema->type_count; id++)
        if ((table->component_places[id] != 0) != (id == type))
            types[count++] = (uint16_t)id;
    ls_table *neighbour = ls_store_table(store, types, count, error);
    if (neighbour) {
        LS_RESERVE(table->edges, table->edge_capacity, table->edge_count + 1);
        table->edges[table->edge_count++] = (ls_edge){type, neighbour};
    }
    return neighbour;
}

bool ls_store_has(const ls_store *store, ls_entity entity, const ls_layout *layout,
                  bool even_disabled) {
    const ls_location *at = ls_entities_find(&store->entities, entity);
    const ls_implementers *list = &store->types.implementers[layout->id];
    for (uint32_t i = 0; at && i < list->count; i++) {
        const ls_table *table = store->tables[at->table];
        const ls_table_component *component =
            ls_table_find_component(table, list->items[i].layout->id);
        if (component && (even_disabled || !component->enabled_column ||
                          ls_bit(table->columns[component->enabled_column], at->row)))
            return true;
    }
    return false;
}

uint32_t ls_store_count(const ls_store *store, const ls_layout *layout) {
    const ls_implementers *list = &store->types.implementers[layout->id];
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t number = 0; number < store->table_count; number++)
            if (store->tables[number]->component_places[list->items[i].layout->id])
                count += store->tables[number]->rows;
    return count;
}

uint32_t ls_store_list_tables(const ls_store *store, const ls_layout *layout, ls_table_info *tables,
                              uint32_t capacity) {
    const ls_implementers *list = &store->types.implementers[layout->id];
    uint32_t count = 0;
    for (uint32_t order = 0; order < store->table_count; order++) {
        const ls_table *table = store->ordered[order];
        for (uint32_t i = 0; table->rows && i < list->count; i++) {
            const ls_layout *component = list->items[i].layout;
            if (table->component_places[component->id] && count++ < capacity)
                tables[count - 1] = (ls_table_info){component->type, table->descriptors,
                                                    table->component_count, table->rows};
        }
    }
    return count;
}

bool ls_store_get(const ls_store *store, ls_entity entity, const ls_layout *layout, void *value) {
    const ls_location *at = ls_entities_find(&store->entities, entity);
    const ls_table_component *component =
        at ? ls_table_find_component(store->tables[at->table], layout->id) : NULL;
    if (component)
        ls_table_load(store->tables[at->table], component, at->row, value);
    return component != NULL;
}

bool ls_store_put(ls_store *store, ls_entity entity, const ls_layout *layout, const void *value) {
    const ls_location *at = ls_entities_find(&store->entities, entity);
    const ls_table_component *component =
        at ? ls_table_find_component(store->tables[at->table], layout->id) : NULL;
    if (component)
        ls_table_store(store->tables[at->table], component, at->row, value);
    return component != NULL;
}
