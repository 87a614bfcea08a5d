#include "state_mirror/page_history.h"

#include "base/memory.h"

void ls_shelf_destroy(ls_shelf *shelf) {
    for (uint32_t i = 0; i < shelf->version_count; i++)
        ls_page_release(shelf->versions[i].page);
    ls_page_release(shelf->now);
    free(shelf->versions);
    free(shelf);
}

size_t ls_shelf_bytes(const ls_shelf *shelf) {
    size_t bytes = sizeof *shelf + shelf->version_capacity * sizeof *shelf->versions;
    return bytes + shelf->version_bytes + (shelf->now ? shelf->now->bytes : 0);
}

void ls_shelf_prefetch(const ls_shelf *shelf) {
    __builtin_prefetch(shelf->now);
    __builtin_prefetch(shelf->versions);
    __builtin_prefetch(&shelf->versions[shelf->version_count - 1]);
}

static bool find_base(const ls_shelf *shelf, uint64_t update, uint64_t range, ls_slice *base) {
    for (uint32_t i = shelf ? shelf->version_count : 0; i-- > 0;) {
        const ls_received_version *version = &shelf->versions[i];
        if (version->update == update) {
            ls_page_prefetch(version->page, version->page_bytes);
            *base = ls_slice_of(version->page, range);
            return !(range & ~version->covered);
        }
    }
    return false;
}

bool ls_shelf_predict(const ls_shelf *shelf, uint64_t update, const ls_record_head *head,
                      ls_prediction *from) {
    uint64_t range = ls_record_range(head);
    *from = (ls_prediction){.weight = ls_record_weight(head)};
    return (!head->age || find_base(shelf, update - head->age, range, &from->base)) &&
           (!head->gap || find_base(shelf, update - head->age - head->gap, range, &from->older));
}

static ls_received_version *version_for(ls_shelf *shelf, const ls_state_header *header) {
    uint32_t at = shelf->version_count;
    while (at > 0 && shelf->versions[at - 1].update >= header->update)
        at--;
    if (at == shelf->version_count || shelf->versions[at].update != header->update) {
        LS_RESERVE(shelf->versions, shelf->version_capacity, shelf->version_count + 1);
        memmove(shelf->versions + at + 1, shelf->versions + at,
                (shelf->version_count++ - at) * sizeof *shelf->versions);
        shelf->versions[at] = (ls_received_version){.update = header->update, .tick = header->tick};
    }
    return &shelf->versions[at];
}

void ls_shelf_store(ls_shelf *shelf, const ls_state_header *header, const ls_record_head *head,
                    ls_page *page, uint32_t history_updates) {
    ls_received_version *version = version_for(shelf, header);
    ls_page *partial = version->page;
    version->page = ls_page_merge(partial, page, ls_record_range(head));
    version->covered |= ls_record_range(head);
    shelf->version_bytes -= version->page_bytes;
    shelf->version_bytes += version->page_bytes = version->page->bytes;
    ls_page_release(partial);

    uint64_t oldest_base = head->depth || !head->age ? 0 : header->update - head->age - head->gap;
    uint32_t dropped = 0;
    for (; dropped + 1 < shelf->version_count; dropped++) {
        const ls_received_version *oldest = &shelf->versions[dropped];
        bool is_history = oldest[1].update + history_updates > header->update;
        if (shelf->version_count - dropped <= LS_PAGE_VERSIONS &&
            (is_history || oldest->update >= oldest_base))
            break;
        shelf->version_bytes -= oldest->page_bytes;
        ls_page_release(oldest->page);
    }
    shelf->version_count -= dropped;
    memmove(shelf->versions, shelf->versions + dropped,
            shelf->version_count * sizeof *shelf->versions);
}

uint64_t ls_shelf_older_rows(const ls_shelf *shelf, uint64_t update, uint64_t range) {
    if (update > shelf->newest_update)
        return range;
    if (!shelf->is_mixed)
        return 0;
    for (uint32_t row = 0; row < LS_PAGE_ROWS; row++)
        if (shelf->row_updates[row] >= update)
            range &= ~ls_row_bit(row);
    return range;
}

void ls_shelf_show(ls_shelf *shelf, uint64_t update, uint64_t range, ls_page *page) {
    uint64_t rows = ls_shelf_older_rows(shelf, update, range);
    if (!rows)
        return;
    ls_page *before = shelf->now;
    shelf->now = ls_page_merge(before, page, rows);
    ls_page_release(before);
    for (uint32_t row = 0; rows != LS_ALL_ROWS && !shelf->is_mixed && row < LS_PAGE_ROWS; row++)
        shelf->row_updates[row] = shelf->newest_update;
    shelf->is_mixed = rows != LS_ALL_ROWS;
    shelf->newest_update = ls_max_u64(shelf->newest_update, update);
    while (shelf->is_mixed && rows)
        shelf->row_updates[ls_take_row(&rows)] = update;
}
