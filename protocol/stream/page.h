// A page is 64 rows of a sheet at one moment. Once sealed it never changes, so views, senders and
// a mirror's history share it by reference. A set of rows is a u64 with a bit for each.
#ifndef LS_STREAM_PAGE_H
#define LS_STREAM_PAGE_H

#include "stream/sheets.h"

#define LS_ALL_ROWS UINT64_MAX

typedef struct ls_page_part {
    uint64_t rows;
    uint32_t *values; // The lanes of the first of those rows, then of the next.
} ls_page_part;

typedef struct ls_page {
    const ls_sheet *sheet;
    uint32_t number;
    uint32_t references;
    uint32_t bytes, value_count;
    uint64_t serial;               // Names it within a stream, where an address may be used again.
    uint32_t digest;               // The sum of `hashes`.
    uint32_t hashes[LS_PAGE_ROWS]; // Zero for absent rows.
    ls_page_part parts[];          // A row is present if it has the first.
} ls_page;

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

// Reversible in each argument, so that a change to one lane always changes a row's hash.
static inline uint32_t ls_fold(uint32_t hash, uint32_t value) {
    hash = (hash ^ value) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

static inline ls_slice ls_slice_of(ls_page *page, uint64_t rows) {
    return (ls_slice){page, page ? page->parts[0].rows & rows : 0};
}

static inline uint64_t ls_slice_part_rows(ls_slice slice, uint32_t part) {
    return slice.rows ? slice.page->parts[part].rows & slice.rows : 0;
}

// The row must have the part.
static inline uint32_t *ls_page_lanes(const ls_page *page, uint32_t part, uint32_t row) {
    size_t before = ls_count_rows(page->parts[part].rows & (ls_row_bit(row) - 1));
    return page->parts[part].values + before * page->sheet->parts[part].lane_count;
}

// 0 for an absent row.
static inline uint32_t ls_slice_generation(ls_slice slice, uint32_t row) {
    return slice.rows >> row & 1 ? *ls_page_lanes(slice.page, 0, row) : 0;
}

// With one reference and unset values. `part_rows` has an entry for each part of the sheet.
ls_page *ls_page_create(const ls_sheet *sheet, uint32_t number, const uint64_t *part_rows);
// Hashes the values.
void ls_page_seal(ls_page *page);
void ls_page_release(ls_page *page); // NULL is allowed.

static inline ls_page *ls_page_retain(ls_page *page) {
    if (page)
        page->references++;
    return page;
}

bool ls_page_equal(const ls_page *a, const ls_page *b);
// A reference to a sealed page with `rows` as in `newer`, and the others as in `older`, or absent
// if that is NULL.
ls_page *ls_page_merge(ls_page *older, ls_page *newer, uint64_t rows);

// The sum of the rows' hashes.
uint32_t ls_slice_digest(ls_slice slice);
// The rows that are in both, and not for different entities.
uint64_t ls_slice_common_rows(ls_slice a, ls_slice b);

#endif
