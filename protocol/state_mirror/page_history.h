// What a mirror keeps of one page: its present rows, and the versions that it received.
#ifndef LS_STATE_MIRROR_PAGE_HISTORY_H
#define LS_STATE_MIRROR_PAGE_HISTORY_H

#include "state_codec/record.h"

typedef struct ls_received_version {
    uint64_t update, tick;
    uint64_t covered; // The union of the ranges of that update's records.
    ls_page *page;
    uint32_t page_bytes; // Known here so that a cold page can be fetched in one go.
} ls_received_version;

// Start from all zeros.
typedef struct ls_page_history {
    ls_page *now;
    uint64_t newest_update;
    ls_received_version *versions; // Oldest first.
    uint32_t version_count, version_capacity;
    size_t version_bytes;
    // Where each row of `now` came from, unless they all came from the newest update.
    bool is_mixed;
    uint64_t row_updates[LS_PAGE_ROWS];
} ls_page_history;

void ls_page_history_destroy(ls_page_history *history);
size_t ls_page_history_bytes(const ls_page_history *history);

// Prefetches the newest versions, which are the likely baselines.
void ls_page_history_prefetch(const ls_page_history *history);
// False if the history, which may be NULL, lacks a version that the head names.
bool ls_page_history_predict(const ls_page_history *history, uint64_t update,
                             const ls_record_head *head, ls_record_bases *from);
// Keeps a decoded page as a baseline and for interpolation, and drops versions that neither needs.
void ls_page_history_store(ls_page_history *history, const ls_state_header *header,
                           const ls_record_head *head, ls_page *page, uint32_t history_updates);
// Those rows of the range that show something older than this update.
uint64_t ls_page_history_older_rows(const ls_page_history *history, uint64_t update,
                                    uint64_t range);
// Replaces those older rows with the rows of `page`.
void ls_page_history_show(ls_page_history *history, uint64_t update, uint64_t range, ls_page *page);

#endif
