#include "state_sender/page_baselines.h"

#include "base/memory.h"

static void drop_oldest(ls_track *track, uint32_t count) {
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        ls_page_release(track->versions[i].slice.page);
    track->version_count -= count;
    memmove(track->versions, track->versions + count,
            track->version_count * sizeof *track->versions);
}

void ls_track_destroy(ls_track *track) {
    drop_oldest(track, track->version_count);
    ls_page_release(track->now.page);
    free(track->versions);
    free(track);
}

// A change that the rows' hashes miss goes out with the next audit.
static uint64_t changed_rows(ls_slice before, ls_slice now) {
    uint64_t both = before.rows & now.rows;
    uint64_t changed =
        both && before.page != now.page ? ls_page_changed_rows(before.page, now.page) : 0;
    return (changed & both) | (before.rows ^ now.rows);
}

void ls_track_observe(ls_track *track, ls_slice now, uint64_t update) {
    ls_slice before = track->now;
    if (before.rows == now.rows && (before.page == now.page || !now.rows))
        return;
    ls_slice gone = {before.page, before.rows & ~now.rows};
    if (gone.rows && track->sheet->number == 0) {
        uint64_t alive = ls_slice_common_rows(gone, ls_slice_of(now.page, LS_ALL_ROWS));
        track->left |= alive;
        track->left_at = alive ? update : track->left_at;
    }
    track->left &= ~now.rows;
    if (track->stale != LS_ALL_ROWS)
        track->stale |= changed_rows(before, now);
    track->digest = ls_slice_digest(now);
    track->now = (ls_slice){now.rows ? ls_page_retain(now.page) : NULL, now.rows};
    ls_page_release(before.page);
}

bool ls_track_predict(const ls_track *track, uint64_t update, ls_record_head *head,
                      ls_prediction *from) {
    uint64_t range = ls_record_range(head), partly = 0;
    *from = (ls_prediction){0};
    head->age = head->gap = 0;
    for (uint32_t i = track->version_count; i-- > 0 && !head->gap;) {
        const ls_sent_version *version = &track->versions[i];
        uint64_t age = update - version->update;
        // The version in the making takes one of the client's places too.
        uint64_t newer = track->version_total - version->ordinal + 1;
        if (newer >= LS_PAGE_VERSIONS || age > LS_MAX_BASE_AGE ||
            head->age > LS_MAX_EXTRAPOLATED_AGE)
            break;
        partly |= version->acknowledged & range;
        if (range & ~version->acknowledged)
            continue;
        ls_slice slice = {version->slice.page, version->slice.rows & range};
        if (head->age) {
            head->gap = (uint32_t)age - head->age;
            from->older = slice;
        } else {
            head->age = (uint32_t)age;
            from->base = slice;
        }
    }
    from->weight = ls_record_weight(head);
    return head->age || !partly;
}

void ls_track_sent(ls_track *track, uint64_t update, const ls_record_head *head) {
    // A record of the whole page promises the client that nothing older will be named.
    uint32_t needless = 0;
    while (head->depth == 0 && head->age &&
           track->versions[needless].update < update - head->age - head->gap)
        needless++;
    drop_oldest(track, needless);
    if (!track->version_count || track->versions[track->version_count - 1].update != update) {
        drop_oldest(track, track->version_count == LS_PAGE_VERSIONS);
        LS_RESERVE(track->versions, track->version_capacity, track->version_count + 1);
        track->versions[track->version_count++] =
            (ls_sent_version){update, ++track->version_total,
                              .slice = {ls_page_retain(track->now.page), track->now.rows}};
    }
    uint64_t range = ls_record_range(head);
    track->versions[track->version_count - 1].sent |= range;
    track->stale &= ~range;
}

void ls_track_acknowledged(ls_track *track, uint64_t update, uint64_t range) {
    for (uint32_t i = track->version_count; i-- > 0 && track->versions[i].update >= update;)
        if (track->versions[i].update == update)
            track->versions[i].acknowledged |= range;
    if (update >= track->left_at)
        track->left &= ~range;
}

void ls_track_lost(ls_track *track, uint64_t update, uint64_t range) {
    for (uint32_t i = track->version_count; i-- > 0 && track->versions[i].update > update;)
        range &= ~track->versions[i].sent;
    track->stale |= range;
}

void ls_track_distrust(ls_track *track) {
    drop_oldest(track, track->version_count);
    track->stale = LS_ALL_ROWS;
}
