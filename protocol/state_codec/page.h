// A page is 64 rows of a sheet at one moment. Once sealed it never changes, so captures, baselines
// and a mirror's page histories share it by reference. A set of rows is a u64 with a bit for each.
#ifndef LS_STATE_CODEC_PAGE_H
#define LS_STATE_CODEC_PAGE_H

#include "state_codec/wire_layout.h"
#include <stdatomic.h>

#define LS_ALL_ROWS UINT64_MAX
#define LS_FOLD_FACTOR 0x9e3779b1u
#define LS_FOLD_SHIFT 15

// One part's values in a page. They are stored lane by lane, and only for the rows that have the
// part. A row's index among those rows is its rank.
typedef struct ls_page_part {
    uint64_t rows;
    uint32_t count;
    uint32_t start; // In the page's values.
} ls_page_part;

typedef struct ls_page {
    const ls_sheet *sheet;
    uint32_t number;
    atomic_uint references;
    uint32_t bytes;
    uint32_t digest; // The sum of `hashes`.
    uint32_t *values;
    uint32_t *hashes; // One for each row, zero where it is absent. They follow the values.
    uint64_t serial;  // Names it within a stream, where an address may be used again.
    uint64_t previous_serial, changed_rows; // Its last version, and the rows that differ.
    ls_page_part parts[];                   // A row is present if it has the first.
} ls_page;

// One row's lanes in a part.
typedef struct ls_cells {
    uint32_t *first;
    size_t stride;
} ls_cells;

// Some of the present rows of a page. With no rows, the page may be NULL.
typedef struct ls_slice {
    ls_page *page;
    uint64_t rows;
} ls_slice;

// Without an instruction for it, the compiler's builtin is a call.
static inline uint32_t ls_count_rows(uint64_t rows) {
    rows -= rows >> 1 & UINT64_C(0x5555555555555555);
    rows = (rows & UINT64_C(0x3333333333333333)) + (rows >> 2 & UINT64_C(0x3333333333333333));
    rows = (rows + (rows >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (uint32_t)(rows * UINT64_C(0x0101010101010101) >> 56);
}

static inline uint64_t ls_row_bit(uint32_t row) { return UINT64_C(1) << row; }

static inline uint64_t ls_first_rows(uint32_t count) {
    return count >= LS_PAGE_ROWS ? LS_ALL_ROWS : ls_row_bit(count) - 1;
}

// Removes the lowest row of a set that has one.
static inline uint32_t ls_take_row(uint64_t *rows) {
    uint32_t row = (uint32_t)__builtin_ctzll(*rows);
    *rows &= *rows - 1;
    return row;
}

// A bit for each place at which two lists of up to 64 differ.
static inline uint64_t ls_differing_rows(const uint32_t *a, const uint32_t *b, uint32_t count) {
    uint8_t differs[LS_PAGE_ROWS] = {0};
    for (uint32_t i = 0; i < count; i++)
        differs[i] = a[i] != b[i];
    uint64_t rows = 0;
    for (uint32_t i = 0; i < LS_PAGE_ROWS; i += 8) // The product gathers each byte's low bit.
        rows |= ls_load_le(differs + i, 8) * UINT64_C(0x0102040810204080) >> 56 << i;
    return rows;
}

// Reversible in each argument, so that a change to one lane always changes a row's hash.
static inline uint32_t ls_fold(uint32_t hash, uint32_t value) {
    hash = (hash ^ value) * LS_FOLD_FACTOR;
    return hash ^ hash >> LS_FOLD_SHIFT;
}

static inline ls_slice ls_slice_of(ls_page *page, uint64_t rows) {
    return (ls_slice){page, page ? page->parts[0].rows & rows : 0};
}

static inline uint64_t ls_slice_part_rows(ls_slice slice, uint32_t part) {
    return slice.page ? slice.page->parts[part].rows & slice.rows : 0;
}

static inline uint32_t *ls_page_lane(const ls_page *page, uint32_t part, uint32_t lane) {
    return page->values + page->parts[part].start + (size_t)lane * page->parts[part].count;
}

// The row must have the part.
static inline ls_cells ls_page_cells(const ls_page *page, uint32_t part, uint32_t row) {
    uint32_t rank = ls_count_rows(page->parts[part].rows & (ls_row_bit(row) - 1));
    return (ls_cells){ls_page_lane(page, part, 0) + rank, page->parts[part].count};
}

// 0 for an absent row.
static inline uint32_t ls_slice_generation(ls_slice slice, uint32_t row) {
    return slice.rows >> row & 1 ? *ls_page_cells(slice.page, 0, row).first : 0;
}

// The entity in a present row of sheet 0.
static inline ls_entity ls_page_entity(const ls_page *page, uint32_t row) {
    ls_cells cells = ls_page_cells(page, 0, row);
    bool is_dense = page->number >= LS_FIRST_DENSE_PAGE;
    return (uint64_t)cells.first[0] << 32 |
           (is_dense ? cells.first[cells.stride] : page->number * LS_PAGE_ROWS + row);
}

// With hundreds of rooms or mirrors in a process, a page has left the cache when it is next a
// baseline.
static inline void ls_page_prefetch(const ls_page *page, uint32_t bytes) {
    for (uint32_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)page + at);
}

// With one reference and unset values. `part_rows` has an entry for each part of the sheet.
ls_page *ls_page_create(const ls_sheet *sheet, uint32_t number, const uint64_t *part_rows);
// Hashes the values.
void ls_page_seal(ls_page *page);

// These allow NULL. `threads` is true where other threads may be counting the page's references
// too. That takes a locked instruction, which one thread is spared.
void ls_page_release_among(ls_page *page, bool threads);

static inline ls_page *ls_page_retain_among(ls_page *page, bool threads) {
    if (page && threads)
        atomic_fetch_add_explicit(&page->references, 1, memory_order_relaxed);
    else if (page)
        atomic_store_explicit(&page->references,
                              atomic_load_explicit(&page->references, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    return page;
}

static inline void ls_page_release(ls_page *page) { ls_page_release_among(page, false); }
static inline ls_page *ls_page_retain(ls_page *page) { return ls_page_retain_among(page, false); }

// The rows whose hashes differ. Two states of a row have equal hashes once in 2^32.
uint64_t ls_page_changed_rows(const ls_page *before, const ls_page *page);
bool ls_page_equal(const ls_page *a, const ls_page *b);
// A reference to a sealed page with `rows` as in `newer`, and the others as in `older`, or absent
// if that is NULL.
ls_page *ls_page_merge(ls_page *older, ls_page *newer, uint64_t rows);

// The sum of the rows' hashes.
uint32_t ls_slice_digest(ls_slice slice);
// The rows that are in both, and not for different entities.
uint64_t ls_slice_common_rows(ls_slice a, ls_slice b);

#endif
