// Chooses which of the entities that a search found go into an update. Three rules thin them out,
// and each has hysteresis, so that an entity does not enter and leave in turn. The edge: an entity
// enters inside the box, and leaves outside its margin. The sample: where the box holds more than
// the client's `most`, one in a power of two is kept. The budget: only as many are kept as it
// carries in every update, the nearest first. The viewer's own entities, and those with no
// position, are exempt from all three.
#include "state_sender/area_view.h"

#include "base/memory.h"
#include "state_sender/dense_rows.h"
#include "state_sender/internal.h"

enum {
    MARGIN_SHARE = 16,
    MAX_SAMPLE_BITS = 31,
    MOST_REFINED_BITS = 4, // In one update, since a small sample says little about the whole.
    SAMPLE_HOLD_TICKS = 32,
    ENTRY_BYTES = 12, // About what an entity costs when it enters.
    LOOK_AHEAD = 24,  // Entities, for prefetching.
    LEAST_QUOTA = LS_PAGE_ROWS,
    IDLE_GROWTH = 8,
    PATIENCE_UPDATES = 3,
    SHRINK_SHARE = 16
};

// An entity that is in view ranks as if its squared distance were this much of what it is.
#define STAYING_WEIGHT 0.8f

struct ls_area_scratch {
    ls_arena arena;
    ls_staging staging; // These two are lent to the view's stream.
    ls_body_cache cache;
};

struct ls_area_view {
    ls_stream *stream;
    ls_dense_rows rows;
    ls_area_query query;
    uint32_t most, sampling;
    bool started;
    bool holds_sample; // The sample was thinned at `thinned_tick`, for this box.
    uint64_t thinned_tick, tick;
    uint32_t quota;        // How many entities the budget allows, not counting the exempt ones.
    uint32_t late_updates; // In a row, that left pages waiting.
};

// The entities of the next update, in the order in which they were found.
typedef struct choice {
    ls_member_row *members;
    uint32_t count, exempt;
} choice;

ls_area_scratch *ls_area_scratch_create(void) { return LS_NEW(ls_area_scratch); }

void ls_area_scratch_destroy(ls_area_scratch *scratch) {
    if (!scratch)
        return;
    ls_arena_free(&scratch->arena);
    ls_staging_free(&scratch->staging);
    ls_body_cache_free(&scratch->cache);
    ls_free(scratch);
}

ls_area_view *ls_area_view_create(const ls_schema *schema, ls_bytes unrounded) {
    ls_area_view *view = LS_NEW(ls_area_view);
    view->stream = ls_stream_create(schema);
    view->stream->is_dense = true;
    ls_stream_set_unrounded(view->stream, unrounded);
    return view;
}

void ls_area_view_destroy(ls_area_view *view) {
    if (!view)
        return;
    for (uint32_t part = 0; part < LS_SEARCH_PARTS; part++)
        ls_free(view->query.found[part].items);
    ls_dense_rows_free(&view->rows);
    ls_stream_destroy(view->stream);
    ls_free(view);
}

ls_stream *ls_area_view_stream(const ls_area_view *view) { return view->stream; }
uint32_t ls_area_view_sampling(const ls_area_view *view) { return view->sampling; }

static bool is_same_box(ls_area_box a, ls_area_box b) {
    return a.left == b.left && a.top == b.top && a.right == b.right && a.bottom == b.bottom;
}

ls_area_query *ls_area_view_query(ls_area_view *view, ls_area area, ls_viewer viewer,
                                  const ls_frame *frame) {
    ls_area_query *query = &view->query;
    ls_area_box box = area.box;
    view->holds_sample &= is_same_box(box, query->box) && area.most == view->most &&
                          viewer == query->viewer &&
                          frame->tick - view->thinned_tick < SAMPLE_HOLD_TICKS;
    float across = (box.right - box.left) / (float)MARGIN_SHARE,
          down = (box.bottom - box.top) / (float)MARGIN_SHARE;
    query->box = box;
    query->with_margin =
        (ls_area_box){box.left - across, box.top - down, box.right + across, box.bottom + down};
    query->viewer = viewer;
    view->most = area.most;
    if (!area.most)
        query->sample_bits = 0;
    // The first sample is one that cannot be too large, so that a whole world is never listed.
    while (!view->started && area.most && frame->slot_count >> query->sample_bits > area.most)
        query->sample_bits++;
    return query;
}

// Floats that are not negative have the order of their bits. The lowest bit breaks ties in favour
// of an entity that stays, and 0 is left for the exempt.
static uint32_t rank_of(float distance_squared, bool stays) {
    float weighted = distance_squared * (stays ? STAYING_WEIGHT : 1);
    uint32_t bits;
    memcpy(&bits, &weighted, sizeof bits);
    return (bits | 1) + !stays;
}

static choice apply_edge(const ls_area_view *view, ls_arena *arena) {
    const ls_found_list *lists = view->query.found;
    const ls_dense_rows rows = view->rows;
    uint32_t total = 0;
    for (uint32_t part = 0; part < LS_SEARCH_PARTS; part++)
        total += lists[part].count;
    ls_member_row *members = ls_arena_take(arena, total * sizeof *members), *next = members;
    uint32_t exempt = 0;
    // The view's memory has left the cache since its last update, and is read in no order.
    for (uint32_t row = 0; row < rows.page_count * LS_PAGE_ROWS; row += 8)
        __builtin_prefetch(&rows.entities[row]);
    for (uint32_t part = 0; part < LS_SEARCH_PARTS; part++)
        for (uint32_t i = 0, count = lists[part].count; i < count; i++) {
            const ls_found *found = &lists[part].items[i];
            __builtin_prefetch(&lists[part].items[ls_min_u32(i + 3 * LOOK_AHEAD, count - 1)]);
            if (rows.map.count && i + LOOK_AHEAD < count)
                __builtin_prefetch(&rows.map.entries[ls_row_map_home(
                    &rows.map, ls_entity_index(found[LOOK_AHEAD].entity))]);
            uint32_t row = ls_row_map_get(&rows.map, ls_entity_index(found->entity));
            bool stays = ls_dense_rows_show(&rows, row, found->entity);
            bool is_exempt = found->place == LS_FOUND_ANYWHERE;
            *next = (ls_member_row){found, row,
                                    is_exempt ? 0 : rank_of(found->distance_squared, stays)};
            next += stays | (found->place != LS_FOUND_IN_MARGIN);
            exempt += is_exempt;
        }
    return (choice){members, (uint32_t)(next - members), exempt};
}

// Returns whether the next update will have a finer sample.
static bool apply_sample(ls_area_view *view, choice *chosen, uint64_t tick) {
    uint32_t *bits = &view->query.sample_bits;
    while (view->most && chosen->count - chosen->exempt > view->most && *bits < MAX_SAMPLE_BITS) {
        uint32_t kept = 0;
        ++*bits;
        for (const ls_member_row *at = chosen->members; at < chosen->members + chosen->count; at++)
            if (!at->rank || ls_is_sampled(at->found->entity, *bits))
                chosen->members[kept++] = *at;
        chosen->count = kept;
        view->holds_sample = true;
        view->thinned_tick = tick;
    }
    view->sampling = 1u << *bits;
    // A sample is doubled only where that should leave a fifth of `most` to spare.
    uint64_t count = chosen->count - chosen->exempt;
    uint32_t refined = 0;
    while (!view->holds_sample && refined < ls_min_u32(*bits, MOST_REFINED_BITS) &&
           (count << (refined + 1)) * 5 <= (uint64_t)view->most * 4)
        refined++;
    *bits -= refined;
    return refined > 0;
}

static uint32_t count_below(const uint32_t *ranks, uint32_t count, uint32_t rank) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++)
        below += ranks[i] < rank;
    return below;
}

// Returns whether any were left out.
static bool apply_quota(const ls_area_view *view, choice *chosen, ls_arena *arena) {
    if (chosen->count - chosen->exempt <= view->quota)
        return false;
    uint32_t wanted = chosen->exempt + view->quota, last_rank = 0, kept = 0;
    uint32_t *ranks = ls_arena_take(arena, chosen->count * sizeof *ranks);
    for (uint32_t i = 0; i < chosen->count; i++)
        ranks[i] = chosen->members[i].rank;
    // The highest rank that has fewer than `wanted` below it, found a bit at a time.
    for (uint32_t bit = 1u << 31; bit; bit >>= 1)
        if (count_below(ranks, chosen->count, last_rank | bit) < wanted)
            last_rank |= bit;
    uint32_t ties = wanted - count_below(ranks, chosen->count, last_rank);
    for (uint32_t i = 0; i < chosen->count; i++) {
        bool is_tie = ranks[i] == last_rank && ties;
        ties -= is_tie;
        if (is_tie || ranks[i] < last_rank)
            chosen->members[kept++] = chosen->members[i];
    }
    chosen->count = kept;
    return true;
}

// The quota grows by what the unspent budget would pay for, less an eighth of the budget that is
// kept for swings. It shrinks while pages keep waiting, unless the world stands still. It stops
// at the number of exempt entities, since holding back more could not even halve the cost.
static void adjust_quota(ls_area_view *view, choice sent, uint64_t spent_bytes, bool is_late,
                         bool has_moved, const ls_send_options *options) {
    uint64_t aim_bytes = options->budget_bytes - options->budget_bytes / 8;
    view->late_updates = is_late && has_moved ? view->late_updates + 1 : 0;
    uint32_t quota = sent.count - sent.exempt;
    if (view->late_updates >= PATIENCE_UPDATES)
        quota -= quota / SHRINK_SHARE;
    else if (!is_late && spent_bytes < aim_bytes)
        quota += (uint32_t)((aim_bytes - spent_bytes) / ENTRY_BYTES);
    if (!is_late && spent_bytes <= options->overhead_bytes + LS_MAX_HEADER_BYTES)
        quota += IDLE_GROWTH;
    view->quota = ls_max_u32(quota, ls_max_u32(sent.exempt, LEAST_QUOTA));
}

void ls_area_view_repeat(ls_area_view *view, ls_sender *sender, const ls_send_options *options) {
    ls_stream *stream = view->stream;
    ls_sender_update(sender, stream->previous, options);
    ls_body_cache_free(&stream->sending.cache);
    stream->sending.cache = (ls_body_cache){0};
}

static void send_frame(ls_stream *stream, ls_sender *sender, const ls_frame *frame,
                       const ls_send_options *options, ls_area_scratch *scratch) {
    stream->staging = scratch->staging;
    stream->sending.cache = scratch->cache;
    ls_capture *capture = ls_stream_capture(stream, frame);
    ls_sender_update(sender, capture, options);
    ls_capture_release(capture);
    scratch->staging = stream->staging;
    scratch->cache = stream->sending.cache;
    stream->staging = (ls_staging){0};
    stream->sending.cache = (ls_body_cache){0};
}

void ls_area_view_send(ls_area_view *view, ls_sender *sender, const ls_frame *frame,
                       ls_send_options options, ls_area_scratch *scratch) {
    LS_ASSERT(options.viewer == view->query.viewer);
    ls_arena *arena = &scratch->arena;
    ls_arena_reset(arena);
    ls_dense_rows_release(&view->rows, sender);
    if (!view->started)
        view->quota = ls_max_u32(options.budget_bytes / ENTRY_BYTES, LEAST_QUOTA);
    choice chosen = apply_edge(view, arena);
    options.is_partial = apply_sample(view, &chosen, frame->tick);
    options.is_partial |= apply_quota(view, &chosen, arena);
    if (ls_sender_is_clearing(sender))
        chosen.count = chosen.exempt = 0;
    ls_dense_rows_assign(&view->rows, chosen.members, chosen.count, frame, sender, arena);
    ls_frame part = ls_dense_rows_frame(&view->rows, chosen.members, chosen.count, frame,
                                        &view->stream->wire, arena);
    view->stream->dense_entities = view->rows.entities;
    uint64_t bytes_before = ls_sender_statistics(sender).bytes;
    send_frame(view->stream, sender, &part, &options, scratch);
    ls_sender_stats stats = ls_sender_statistics(sender);
    adjust_quota(view, chosen, stats.bytes - bytes_before, stats.waiting_pages > 0,
                 frame->tick != view->tick, &options);
    view->tick = frame->tick;
    view->started = true;
}
