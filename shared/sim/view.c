// An embedder's cached queries.
#include "base/memory.h"
#include "sim/state.h"

struct ls_view {
    ls_world *world;
    uint64_t version, hash_epoch; // Of the batches, and of their being marked as written.
    ls_batch *batches;
    uint32_t batch_count, batch_capacity;
    const ls_query *described;
    ls_view *next;
    ls_cached_query query;
};

ls_view *ls_world_view(ls_world *world, const ls_query *query, ls_error *error) {
    for (ls_view *view = world->views; view; view = view->next)
        if (view->described == query)
            return view;
    ls_view *view = LS_NEW(ls_view);
    if (!ls_filter_from_query(&view->query.filter, &world->store.types, query, error)) {
        free(view);
        return NULL;
    }
    view->world = world;
    view->described = query;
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
