#include "state_mirror/page_history.h"

#include "base/memory.h"

void ls_page_history_destroy(ls_page_history *history) {
    for (uint32_t i = 0; i < history->version_count; i++)
        ls_page_release(history->versions[i].page);
    ls_page_release(history->now);
    ls_free(history->versions);
    ls_free(history);
}

size_t ls_page_history_bytes(const ls_page_history *history) {
    size_t bytes = sizeof *history + history->version_capacity * sizeof *history->versions;
    return bytes + history->version_bytes + (history->now ? history->now->bytes : 0);
}

void ls_page_history_prefetch(const ls_page_history *history) {
    __builtin_prefetch(history->now);
    __builtin_prefetch(history->versions);
    __builtin_prefetch(&history->versions[history->version_count - 1]);
}

static bool find_base(const ls_page_history *history, uint64_t update, uint64_t range,
                      ls_slice *base) {
    for (uint32_t i = history ? history->version_count : 0; i-- > 0;) {
        const ls_received_version *version = &history->versions[i];
        if (version->update == update) {
            ls_page_prefetch(version->page, version->page_bytes);
            *base = ls_slice_of(version->page, range);
            return !(range & ~version->covered);
        }
    }
    return false;
}

bool ls_page_history_predict(const ls_page_history *history, uint64_t update,
                             const ls_record_head *head, ls_record_bases *from) {
    uint64_t range = ls_record_range(head);
    *from = (ls_record_bases){.weight = ls_record_weight(head)};
    return (!head->age || find_base(history, update - head->age, range, &from->base)) &&
           (!head->gap || find_base(history, update - head->age - head->gap, range, &from->older));
}

static ls_received_version *version_for(ls_page_history *history, const ls_state_header *header) {
    uint32_t at = history->version_count;
    while (at > 0 && history->versions[at - 1].update >= header->update)
        at--;
    if (at == history->version_count || history->versions[at].update != header->update) {
        LS_RESERVE(history->versions, history->version_capacity, history->version_count + 1);
        memmove(history->versions + at + 1, history->versions + at,
                (history->version_count++ - at) * sizeof *history->versions);
        history->versions[at] =
            (ls_received_version){.update = header->update, .tick = header->tick};
    }
    return &history->versions[at];
}

void ls_page_history_store(ls_page_history *history, const ls_state_header *header,
                           const ls_record_head *head, ls_page *page, uint32_t history_updates) {
    ls_received_version *version = version_for(history, header);
    ls_page *partial = version->page;
    version->page = ls_page_merge(partial, page, ls_record_range(head));
    version->covered |= ls_record_range(head);
    history->version_bytes -= version->page_bytes;
    history->version_bytes += version->page_bytes = version->page->bytes;
    ls_page_release(partial);

    uint64_t oldest_base = head->depth || !head->age ? 0 : header->update - head->age - head->gap;
    uint32_t dropped = 0;
    for (; dropped + 1 < history->version_count; dropped++) {
        const ls_received_version *oldest = &history->versions[dropped];
        bool is_history = oldest[1].update + history_updates > header->update;
        if (history->version_count - dropped <= LS_PAGE_VERSIONS &&
            (is_history || oldest->update >= oldest_base))
            break;
        history->version_bytes -= oldest->page_bytes;
        ls_page_release(oldest->page);
    }
    history->version_count -= dropped;
    LS_ASSERT(history->version_count >= 1 && history->version_count <= LS_PAGE_VERSIONS);
    memmove(history->versions, history->versions + dropped,
            history->version_count * sizeof *history->versions);
}

uint64_t ls_page_history_older_rows(const ls_page_history *history, uint64_t update,
                                    uint64_t range) {
    if (update > history->newest_update)
        return range;
    if (!history->is_mixed)
        return 0;
    for (uint32_t row = 0; row < LS_PAGE_ROWS; row++)
        if (history->row_updates[row] >= update)
            range &= ~ls_row_bit(row);
    return range;
}

void ls_page_history_show(ls_page_history *history, uint64_t update, uint64_t range,
                          ls_page *page) {
    uint64_t rows = ls_page_history_older_rows(history, update, range);
    if (!rows)
        return;
    ls_page *before = history->now;
    history->now = ls_page_merge(before, page, rows);
    ls_page_release(before);
    for (uint32_t row = 0; rows != LS_ALL_ROWS && !history->is_mixed && row < LS_PAGE_ROWS; row++)
        history->row_updates[row] = history->newest_update;
    history->is_mixed = rows != LS_ALL_ROWS;
    history->newest_update = ls_max_u64(history->newest_update, update);
    while (history->is_mixed && rows)
        history->row_updates[ls_take_row(&rows)] = update;
}
