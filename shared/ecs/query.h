// Which tables and rows a list of terms matches.
#ifndef LS_ECS_QUERY_H
#define LS_ECS_QUERY_H

#include "ecs/store.h"

typedef struct ls_row_term {
    uint16_t type;
    uint16_t written_columns; // The type's columns in a `write` term, and otherwise 0.
    uint8_t kind;
    uint8_t position; // In the game's own list, and so in a batch's `data`.
    bool borrowed;    // From the index of a sweep whose results are read.
    bool even_disabled;
} ls_row_term;

// Start from {.types = ...}.
typedef struct ls_filter {
    ls_types *types;
    const ls_layout *trait; // The one that is visited, or NULL.
    uint32_t count;
    bool writes;
    ls_row_term terms[2 * LS_MAX_TERMS];
} ls_filter;

bool ls_is_row_term(uint32_t kind);
// Takes the terms that choose rows, and passes over the others.
bool ls_filter_add(ls_filter *filter, const ls_term *terms, uint32_t count, bool borrowed,
                   ls_error *error);
// For an ls_query, which may have no other terms.
bool ls_filter_from_query(ls_filter *filter, ls_types *types, const ls_query *query,
                          ls_error *error);

// A matching table, or where a trait is visited, one implementer in it.
typedef struct ls_visit {
    ls_table *table;
    const ls_implementer *implementer;
    bool masked; // Enabled bits decide which rows match.
} ls_visit;

// Gives the table's visits in order. `*next` starts at 0.
bool ls_filter_next_visit(const ls_filter *filter, ls_table *table, uint32_t *next,
                          ls_visit *visit);

// Sets the members of `data` that belong to row terms. They last as long as the table.
void ls_visit_bind(const ls_filter *filter, const ls_visit *visit, void **data);

static inline ls_batch ls_visit_batch(const ls_visit *visit, void *const *data, uint32_t first,
                                      uint32_t count) {
    const ls_table *table = visit->table;
    ls_batch batch = {
        .count = count, .first = first, .entities = ls_table_ids(table) + first, .data = data};
    if (visit->implementer) {
        const ls_layout *component = visit->implementer->layout;
        batch.implementer = component->type;
        batch.methods = visit->implementer->methods;
        batch.implementer_columns =
            table->columns + ls_table_find_component(table, component->id)->first_column;
    }
    return batch;
}

// Moves `*row` to the next run of matching rows before `end` and returns its length, or 0.
// `marks`, unless NULL, has a bit for each row that may match.
uint32_t ls_visit_next_run(const ls_filter *filter, const ls_visit *visit, const uint64_t *marks,
                           uint32_t *row, uint32_t end);

// The columns of the visited table that a term hands out. None where a `maybe` is absent.
typedef struct ls_column_range {
    uint32_t first, count;
    const ls_layout *component;
} ls_column_range;

ls_column_range ls_visit_columns(const ls_filter *filter, const ls_visit *visit,
                                 const ls_row_term *term);

// Marks the blocks that the `write` terms reach as stale. `data` is from ls_visit_bind, and `count`
// is not 0. The caller must set the table's `changed` flag.
static inline void ls_visit_touch(const ls_filter *filter, const ls_visit *visit, void *const *data,
                                  uint32_t first, uint32_t count) {
    ls_table *table = visit->table;
    for (const ls_row_term *term = filter->terms, *end = term + filter->count; term < end; term++) {
        if (!term->written_columns)
            continue;
        uint32_t column = (uint32_t)((void **)data[term->position] - table->columns);
        size_t index = ls_table_hash_index(table, column, first);
        size_t last = ls_table_hash_index(table, column, first + count - 1);
        for (; index <= last; index += table->column_count)
            for (uint32_t i = 0; i < term->written_columns; i++)
                ls_block_hashes_touch(&table->block_hashes, index + i);
    }
}

// All visits of a filter in table order, empty tables included.
typedef struct ls_cached_query {
    ls_filter filter;
    uint32_t term_count; // Of the game's own list.
    uint32_t tables_seen;
    ls_visit *visits;
    void **data; // `term_count` for each visit.
    uint32_t visit_count, visit_capacity, data_capacity;
} ls_cached_query;

void ls_cached_query_rebuild(ls_cached_query *query, const ls_store *store);
void ls_cached_query_free(ls_cached_query *query);
bool ls_cached_query_any(ls_cached_query *query, const ls_store *store);

static inline void ls_cached_query_refresh(ls_cached_query *query, const ls_store *store) {
    if (query->tables_seen != store->table_count)
        ls_cached_query_rebuild(query, store);
}

static inline void **ls_cached_query_data(const ls_cached_query *query, uint32_t visit) {
    return query->data + (size_t)visit * query->term_count;
}

#endif
