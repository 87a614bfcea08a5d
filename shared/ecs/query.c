// A query's terms become a filter. Matching has two steps. A table matches if its set of components
// could satisfy the filter. Where enabled bits matter too, they are combined 64 rows at a time, and
// the matching rows are handed out as runs of adjacent rows.
#include "ecs/query.h"

#include "base/memory.h"

static bool gives_columns(const ls_row_term *term) {
    return term->kind == LS_TERM_READ || term->kind == LS_TERM_WRITE || term->kind == LS_TERM_MAYBE;
}

bool ls_is_row_term(uint32_t kind) { return kind >= LS_TERM_READ && kind <= LS_TERM_EVEN_DISABLED; }

// The component that both terms may hand out, or NULL.
static const ls_layout *shared_component(const ls_types *types, uint16_t a, uint16_t b) {
    const ls_implementers *of_a = &types->implementers[a], *of_b = &types->implementers[b];
    for (uint32_t i = 0; i < of_a->count; i++)
        for (uint32_t j = 0; j < of_b->count; j++)
            if (of_a->items[i].layout == of_b->items[j].layout)
                return of_a->items[i].layout;
    return NULL;
}

static bool check_columns(ls_filter *filter, const ls_row_term *term, const ls_layout *layout,
                          ls_error *error) {
    for (const ls_row_term *earlier = filter->terms; earlier < term; earlier++) {
        int writers = (earlier->kind == LS_TERM_WRITE) + (term->kind == LS_TERM_WRITE);
        if (writers && gives_columns(earlier) && earlier->type == term->type)
            return LS_FAIL(error, LS_ERROR_GAME,
                           "`%s` is written and named in a second term; the `write` reads it too",
                           layout->name);
        const ls_layout *both =
            writers == 2 ? shared_component(filter->types, earlier->type, term->type) : NULL;
        if (both)
            return LS_FAIL(error, LS_ERROR_GAME,
                           "it writes both `%s` and `%s`, so one write to `%s` would be lost",
                           filter->types->schema->types[earlier->type].name, layout->name,
                           both->name);
    }
    if (layout->role != LS_ROLE_TRAIT)
        return true;
    if (term->kind == LS_TERM_MAYBE)
        return LS_FAIL(error, LS_ERROR_GAME, "`maybe` takes a component, and `%s` is a trait",
                       layout->name);
    if (filter->trait && filter->trait != layout)
        return LS_FAIL(error, LS_ERROR_GAME, "it visits the traits `%s` and `%s`; visit one",
                       filter->trait->name, layout->name);
    filter->trait = layout;
    return true;
}

static bool ignore_enabled(ls_filter *filter, uint32_t first, const ls_term *term,
                           ls_error *error) {
    const ls_layout *layout = ls_types_resolve(filter->types, term->type, error);
    bool named = false;
    for (uint32_t i = first; layout && i < filter->count; i++)
        if (filter->terms[i].type == layout->id)
            named = filter->terms[i].even_disabled = true;
    return named || (layout && LS_FAIL(error, LS_ERROR_GAME,
                                       "(even_disabled, %s) needs another term that names `%s`",
                                       layout->name, layout->name));
}

bool ls_filter_add(ls_filter *filter, const ls_term *terms, uint32_t count, bool borrowed,
                   ls_error *error) {
    if (count > LS_MAX_TERMS || (count && !terms))
        return LS_FAIL(error, LS_ERROR_GAME, "it must have a list of at most %d terms",
                       LS_MAX_TERMS);
    uint32_t first = filter->count;
    for (uint32_t i = 0; i < count; i++) {
        bool indexed = terms[i].kind == LS_TERM_PLACE || terms[i].kind == LS_TERM_CARRY;
        uint32_t kind = indexed ? LS_TERM_WITH : terms[i].kind;
        if (!ls_is_row_term(kind) || kind == LS_TERM_EVEN_DISABLED)
            continue;
        const ls_layout *layout = ls_types_resolve(filter->types, terms[i].type, error);
        if (!layout || ((indexed || !ls_is_on_rows(layout)) &&
                        !ls_expect_role(layout, LS_ROLE_COMPONENT, error)))
            return false;
        ls_row_term *term = &filter->terms[filter->count++];
        *term = (ls_row_term){.type = layout->id,
                              .written_columns =
                                  (uint16_t)(kind == LS_TERM_WRITE ? layout->column_count : 0),
                              .kind = (uint8_t)kind,
                              .position = (uint8_t)i,
                              .borrowed = borrowed};
        if (gives_columns(term) && !check_columns(filter, term, layout, error))
            return false;
        filter->writes |= kind == LS_TERM_WRITE;
    }
    for (uint32_t i = 0; i < count; i++)
        if (terms[i].kind == LS_TERM_EVEN_DISABLED &&
            !ignore_enabled(filter, first, &terms[i], error))
            return false;
    return true;
}

bool ls_filter_from_query(ls_filter *filter, ls_types *types, const ls_query *query,
                          ls_error *error) {
    filter->types = types;
    filter->trait = NULL;
    filter->count = 0;
    filter->writes = false;
    if (!query)
        return LS_FAIL(error, LS_ERROR_GAME, "no query was given");
    bool ok = ls_filter_add(filter, query->terms, query->term_count, false, error);
    for (uint32_t i = 0; ok && i < query->term_count; i++)
        if (!ls_is_row_term(query->terms[i].kind))
            ok = LS_FAIL(error, LS_ERROR_GAME,
                         "term %u does not choose rows; put it on the system instead", i + 1);
    return ok || LS_FAIL_WITHIN(error, "query `%s`", query->name ? query->name : "");
}

static bool is_visited(const ls_filter *filter, const ls_row_term *term) {
    return filter->trait && term->type == filter->trait->id && gives_columns(term);
}

// The rows, of the 64 in one word, that surely have a term's type and those that may have it.
// With no word, the bits are not read.
typedef struct presence {
    uint64_t surely, possibly;
} presence;

static presence term_presence(const ls_filter *filter, const ls_visit *visit,
                              const ls_row_term *term, const uint32_t *word) {
    const ls_implementers *list = &filter->types->implementers[term->type];
    const ls_implementer *item = is_visited(filter, term) ? visit->implementer : list->items;
    presence found = {0, 0};
    for (uint32_t left = is_visited(filter, term) ? 1 : list->count; left; left--, item++) {
        const ls_table_component *component =
            ls_table_find_component(visit->table, item->layout->id);
        if (!component)
            continue;
        if (term->even_disabled || !component->enabled_column)
            return (presence){UINT64_MAX, UINT64_MAX};
        if (word)
            found.surely |=
                ((const uint64_t *)visit->table->columns[component->enabled_column])[*word];
        found.possibly = word ? found.surely : UINT64_MAX;
    }
    return found;
}

static presence match(const ls_filter *filter, const ls_visit *visit, const uint32_t *word) {
    presence all = {UINT64_MAX, UINT64_MAX}, any[2] = {{0, 0}, {0, 0}};
    bool has_any[2] = {false, false};
    for (const ls_row_term *term = filter->terms;
         all.possibly && term < filter->terms + filter->count; term++) {
        if (term->kind == LS_TERM_MAYBE)
            continue;
        presence found = term_presence(filter, visit, term, word);
        if (term->kind == LS_TERM_ANY) {
            has_any[term->borrowed] = true;
            any[term->borrowed].surely |= found.surely;
            any[term->borrowed].possibly |= found.possibly;
        } else {
            all.surely &= term->kind == LS_TERM_WITHOUT ? ~found.possibly : found.surely;
            all.possibly &= term->kind == LS_TERM_WITHOUT ? ~found.surely : found.possibly;
        }
    }
    for (int list = 0; list < 2; list++)
        if (has_any[list])
            all = (presence){all.surely & any[list].surely, all.possibly & any[list].possibly};
    return all;
}

bool ls_filter_next_visit(const ls_filter *filter, ls_table *table, uint32_t *next,
                          ls_visit *visit) {
    const ls_implementers *list =
        filter->trait ? &filter->types->implementers[filter->trait->id] : NULL;
    while (*next < (list ? list->count : 1)) {
        *visit = (ls_visit){table, list ? &list->items[*next] : NULL, false};
        ++*next;
        presence found = match(filter, visit, NULL);
        visit->masked = !found.surely;
        if (found.possibly)
            return true;
    }
    return false;
}

ls_column_range ls_visit_columns(const ls_filter *filter, const ls_visit *visit,
                                 const ls_row_term *term) {
    bool visited = visit->implementer && is_visited(filter, term);
    const ls_table_component *component = ls_table_find_component(
        visit->table, visited ? visit->implementer->layout->id : term->type);
    if (!component)
        return (ls_column_range){0};
    if (visited)
        return (ls_column_range){component->first_column + visit->implementer->first_column,
                                 filter->trait->column_count, component->layout};
    return (ls_column_range){component->first_column, component->layout->column_count,
                             component->layout};
}

void ls_visit_bind(const ls_filter *filter, const ls_visit *visit, void **data) {
    for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count; term++)
        if (gives_columns(term)) {
            ls_column_range range = ls_visit_columns(filter, visit, term);
            data[term->position] = range.component ? visit->table->columns + range.first : NULL;
        }
}

// The first row from `row` on that matches, or that does not; `end` if there is none before it.
static uint32_t find_row(const ls_filter *filter, const ls_visit *visit, const uint64_t *marks,
                         uint32_t row, uint32_t end, bool matching) {
    for (; row < end; row = (row / 64 + 1) * 64) {
        uint32_t word = row / 64;
        uint64_t bits = marks ? marks[word] : UINT64_MAX;
        if (bits && visit->masked)
            bits &= match(filter, visit, &word).surely;
        bits = (matching ? bits : ~bits) >> row % 64;
        if (bits)
            return ls_min_u32(row + (uint32_t)__builtin_ctzll(bits), end);
    }
    return end;
}

uint32_t ls_visit_next_run(const ls_filter *filter, const ls_visit *visit, const uint64_t *marks,
                           uint32_t *row, uint32_t end) {
    if (!visit->masked && !marks)
        return end - *row;
    *row = find_row(filter, visit, marks, *row, end, true);
    return find_row(filter, visit, marks, *row, end, false) - *row;
}

void ls_cached_query_rebuild(ls_cached_query *query, const ls_store *store) {
    query->visit_count = 0;
    for (uint32_t order = 0; order < store->table_count; order++) {
        ls_visit visit;
        for (uint32_t next = 0;
             ls_filter_next_visit(&query->filter, store->ordered[order], &next, &visit);) {
            uint32_t count = query->visit_count + 1;
            LS_RESERVE(query->visits, query->visit_capacity, count);
            LS_RESERVE(query->data, query->data_capacity, (size_t)count * query->term_count + 1);
            void **data = ls_cached_query_data(query, query->visit_count);
            memset(data, 0, query->term_count * sizeof *data);
            ls_visit_bind(&query->filter, &visit, data);
            query->visits[query->visit_count++] = visit;
        }
    }
    query->tables_seen = store->table_count;
}

void ls_cached_query_free(ls_cached_query *query) {
    ls_free(query->visits);
    ls_free(query->data);
}

bool ls_cached_query_any(ls_cached_query *query, const ls_store *store) {
    ls_cached_query_refresh(query, store);
    for (uint32_t i = 0; i < query->visit_count; i++) {
        const ls_visit *visit = &query->visits[i];
        uint32_t rows = visit->table->rows;
        if (find_row(&query->filter, visit, NULL, 0, rows, true) < rows)
            return true;
    }
    return false;
}
