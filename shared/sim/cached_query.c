// An embedder's cached queries.
#include "base/memory.h"
#include "sim/state.h"

struct ls_view {
    ls_world *world;
    uint64_t version, hash_epoch; // Of the batches, and of their being marked as written.
    ls_batch *batches;
    uint32_t batch_count, batch_capacity;
    ls_view *next;
    ls_cached_query query;
};

// A query that is built at run time may lie where another did, so its address says nothing.
static bool same_terms(const ls_filter *a, const ls_filter *b) {
    return a->count == b->count && !memcmp(a->terms, b->terms, a->count * sizeof *a->terms);
}

ls_view *ls_world_view(ls_world *world, const ls_query *query, ls_error *error) {
    ls_filter filter;
    if (!ls_filter_from_query(&filter, &world->store.types, query, error))
        return NULL;
    for (ls_view *view = world->views; view; view = view->next)
        if (same_terms(&view->query.filter, &filter))
            return view;
    ls_view *view = LS_NEW(ls_view);
    view->world = world;
    view->query.filter = filter;
    view->query.term_count = query->term_count;
    view->next = world->views;
    return world->views = view;
}

__attribute__((noinline)) static void list_batches(ls_view *view) {
    ls_cached_query *query = &view->query;
    ls_cached_query_refresh(query, &view->world->store);
    view->batch_count = 0;
    for (uint32_t number = 0; number < query->visit_count; number++) {
        const ls_visit *visit = &query->visits[number];
        for (uint32_t row = 0, count;
             (count = ls_visit_next_run(&query->filter, visit, NULL, &row, visit->table->rows));
             row += count) {
            LS_RESERVE(view->batches, view->batch_capacity, view->batch_count + 1);
            view->batches[view->batch_count++] =
                ls_visit_batch(visit, ls_cached_query_data(query, number), row, count);
            ls_visit_touch(&query->filter, visit, row, count);
            visit->table->leaves.changed |= query->filter.writes;
            view->world->untidy |=
                query->filter.writes && visit->table->content & LS_HAS_LOOSE_BYTES;
        }
    }
    view->version = view->world->store.version;
    view->hash_epoch = view->world->hash_epoch;
}

const ls_batch *ls_view_batches(ls_view *view, uint32_t *count) {
    // Blocks stay stale until the next hash, so they are marked only once before it.
    if (view->version != view->world->store.version ||
        (view->hash_epoch != view->world->hash_epoch && view->query.filter.writes))
        list_batches(view);
    *count = view->batch_count;
    return view->batches;
}

void ls_free_views(ls_world *world) {
    for (ls_view *view; (view = world->views);) {
        world->views = view->next;
        ls_cached_query_free(&view->query);
        free(view->batches);
        free(view);
    }
}
