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
typedef struct ls_shelf {
    ls_page *now;
    uint64_t newest_update;
    ls_received_version *versions; // Oldest first.
    uint32_t version_count, version_capacity;
    size_t version_bytes;
    // Where each row of `now` came from, unless they all came from the newest update.
    bool is_mixed;
    uint64_t row_updates[LS_PAGE_ROWS];
} ls_shelf;

void ls_shelf_destroy(ls_shelf *shelf);
size_t ls_shelf_bytes(const ls_shelf *shelf);

// Asks for the newest versions, which are the likely bases.
void ls_shelf_prefetch(const ls_shelf *shelf);
// False if the shelf, which may be NULL, lacks a version that the head names.
bool ls_shelf_predict(const ls_shelf *shelf, uint64_t update, const ls_record_head *head,
                      ls_prediction *from);
// Keeps a decoded record as a base and as history, and drops what is no longer needed as either.
void ls_shelf_store(ls_shelf *shelf, const ls_state_header *header, const ls_record_head *head,
                    ls_page *page, uint32_t history_updates);
// Those rows of the range that show something older than this update.
uint64_t ls_shelf_older_rows(const ls_shelf *shelf, uint64_t update, uint64_t range);
// Replaces those rows.
void ls_shelf_show(ls_shelf *shelf, uint64_t update, uint64_t range, ls_page *page);

#endif
