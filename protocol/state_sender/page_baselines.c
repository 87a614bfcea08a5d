// A baseline is a version of a page that the client has acknowledged, so both ends hold it and a
// delta can be coded against it. The sender keeps a reference to each version of the page that it
// sent, with the rows that were sent and the rows that were acknowledged. To code a range of rows
// it takes the newest version in which the whole range was acknowledged as the base, and the next
// such version as the older base, from which the lane coder extrapolates motion. The client keeps
// only LS_PAGE_VERSIONS versions, so none older than that is used. With no baseline, the rows are
// sent as absolute values. Rows that change, or whose datagram is lost, are stale until they are
// sent again.
#include "state_sender/page_baselines.h"

#include "base/memory.h"

static void drop_oldest(ls_page_baselines *baselines, uint32_t count, bool threads) {
    LS_ASSERT(count <= baselines->version_count);
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        ls_page_release_among(baselines->versions[i].slice.page, threads);
    baselines->version_count -= count;
    memmove(baselines->versions, baselines->versions + count,
            baselines->version_count * sizeof *baselines->versions);
}

void ls_page_baselines_destroy(ls_page_baselines *baselines) {
    drop_oldest(baselines, baselines->version_count, false);
    ls_page_release(baselines->now.page);
    ls_free(baselines->versions);
    ls_free(baselines);
}

// A change that the rows' hashes miss goes out with the next audit.
static uint64_t changed_rows(ls_slice before, ls_slice now) {
    uint64_t both = before.rows & now.rows;
    uint64_t changed =
        both && before.page != now.page ? ls_page_changed_rows(before.page, now.page) : 0;
    return (changed & both) | (before.rows ^ now.rows);
}

void ls_page_baselines_observe(ls_page_baselines *baselines, ls_slice now, uint64_t update,
                               bool threads) {
    ls_slice before = baselines->now;
    baselines->changed = 0;
    if (before.rows == now.rows && (before.page == now.page || !now.rows))
        return;
    ls_slice gone = {before.page, before.rows & ~now.rows};
    if (gone.rows && baselines->sheet->number == 0) {
        uint64_t alive = ls_slice_common_rows(gone, ls_slice_of(now.page, LS_ALL_ROWS));
        baselines->left |= alive;
        baselines->left_at = alive ? update : baselines->left_at;
    }
    baselines->left &= ~now.rows;
    baselines->changed = baselines->stale == LS_ALL_ROWS ? LS_ALL_ROWS : changed_rows(before, now);
    baselines->stale |= baselines->changed;
    baselines->digest = ls_slice_digest(now);
    baselines->now =
        (ls_slice){now.rows ? ls_page_retain_among(now.page, threads) : NULL, now.rows};
    ls_page_release_among(before.page, threads);
}

bool ls_page_baselines_predict(const ls_page_baselines *baselines, uint64_t update,
                               ls_record_head *head, ls_record_bases *from) {
    uint64_t range = ls_record_range(head), partly = 0;
    *from = (ls_record_bases){0};
    head->age = head->gap = 0;
    for (uint32_t i = baselines->version_count; i-- > 0 && !head->gap;) {
        const ls_sent_version *version = &baselines->versions[i];
        LS_ASSERT(version->update <= update);
        LS_DEBUG_ASSERT(!(version->acknowledged & ~version->sent));
        uint64_t age = update - version->update;
        // The version about to be sent also takes a place in the client's page history.
        uint64_t newer = baselines->version_total - version->ordinal + 1;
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

void ls_page_baselines_sent(ls_page_baselines *baselines, uint64_t update,
                            const ls_record_head *head, bool threads) {
    // A record of the whole page promises the client that no later record uses an older baseline.
    uint32_t needless = 0;
    while (head->depth == 0 && head->age &&
           baselines->versions[needless].update < update - head->age - head->gap)
        needless++;
    drop_oldest(baselines, needless, threads);
    if (!baselines->version_count ||
        baselines->versions[baselines->version_count - 1].update != update) {
        drop_oldest(baselines, baselines->version_count == LS_PAGE_VERSIONS, threads);
        LS_RESERVE(baselines->versions, baselines->version_capacity, baselines->version_count + 1);
        baselines->versions[baselines->version_count++] = (ls_sent_version){
            update, ++baselines->version_total,
            .slice = {ls_page_retain_among(baselines->now.page, threads), baselines->now.rows}};
    }
    uint64_t range = ls_record_range(head);
    LS_ASSERT(baselines->version_count <= LS_PAGE_VERSIONS);
    baselines->versions[baselines->version_count - 1].sent |= range;
    baselines->stale &= ~range;
    baselines->held |= baselines->now.rows & range;
}

void ls_page_baselines_acknowledged(ls_page_baselines *baselines, uint64_t update, uint64_t range) {
    uint64_t present_since = 0;
    for (uint32_t i = baselines->version_count;
         i-- > 0 && baselines->versions[i].update >= update;) {
        ls_sent_version *version = &baselines->versions[i];
        present_since |= version->slice.rows;
        if (version->update == update) {
            version->acknowledged |= range;
            baselines->held &= present_since | ~range;
        }
    }
    if (update >= baselines->left_at)
        baselines->left &= ~range;
}

void ls_page_baselines_lost(ls_page_baselines *baselines, uint64_t update, uint64_t range) {
    for (uint32_t i = baselines->version_count; i-- > 0 && baselines->versions[i].update > update;)
        range &= ~baselines->versions[i].sent;
    baselines->stale |= range;
}

void ls_page_baselines_invalidate(ls_page_baselines *baselines) {
    drop_oldest(baselines, baselines->version_count, false);
    baselines->stale = LS_ALL_ROWS;
}
