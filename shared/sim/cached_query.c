// An embedder's cached queries, which the public API calls ls_view. Each keeps its list of batches
// until rows move.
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
    ls_require_own_release(world);
    ls_filter filter;
    if (!ls_filter_from_query(&filter, &world->store.types, query, error))
        return NULL;
    for (ls_view *cached = world->cached_queries; cached; cached = cached->next)
        if (same_terms(&cached->query.filter, &filter))
            return cached;
    ls_view *cached = LS_NEW(ls_view);
    cached->world = world;
    cached->query.filter = filter;
    cached->query.term_count = query->term_count;
    cached->next = world->cached_queries;
    return world->cached_queries = cached;
}

__attribute__((noinline)) static void list_batches(ls_view *cached) {
    ls_cached_query *query = &cached->query;
    ls_cached_query_refresh(query, &cached->world->store);
    cached->batch_count = 0;
    for (uint32_t number = 0; number < query->visit_count; number++) {
        const ls_visit *visit = &query->visits[number];
        void *const *data = ls_cached_query_data(query, number);
        for (uint32_t row = 0, count;
             (count = ls_visit_next_run(&query->filter, visit, NULL, &row, visit->table->rows));
             row += count) {
            LS_RESERVE(cached->batches, cached->batch_capacity, cached->batch_count + 1);
            cached->batches[cached->batch_count++] = ls_visit_batch(visit, data, row, count);
            ls_visit_touch(&query->filter, visit, data, row, count);
            visit->table->block_hashes.changed |= query->filter.writes;
            cached->world->untidy |=
                query->filter.writes && visit->table->content & LS_HAS_LOOSE_BYTES;
        }
    }
    cached->version = cached->world->store.version;
    cached->hash_epoch = cached->world->hash_epoch;
}

const ls_batch *ls_view_batches(ls_view *cached, uint32_t *count) {
    // Blocks stay stale until the next hash, so they are marked only once before it.
    if (cached->version != cached->world->store.version ||
        (cached->hash_epoch != cached->world->hash_epoch && cached->query.filter.writes))
        list_batches(cached);
    *count = cached->batch_count;
    return cached->batches;
}

void ls_free_cached_queries(ls_world *world) {
    for (ls_view *cached; (cached = world->cached_queries);) {
        world->cached_queries = cached->next;
        ls_cached_query_free(&cached->query);
        ls_free(cached->batches);
        ls_free(cached);
    }
}
