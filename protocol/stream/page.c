#include "stream/page.h"

#include "base/memory.h"

ls_page *ls_page_create(const ls_sheet *sheet, uint32_t number, const uint64_t *part_rows) {
    uint32_t starts[LS_SHEET_CAPACITY], count = 0;
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        starts[p] = count;
        count += ls_count_rows(part_rows[p]) * sheet->parts[p].lane_count;
    }
    size_t bytes =
        sizeof(ls_page) + sheet->part_count * sizeof(ls_page_part) + count * sizeof(uint32_t);
    ls_page *page = ls_resize(NULL, bytes, 1);
    *page = (ls_page){sheet, number, 1, (uint32_t)bytes, .value_count = count};
    uint32_t *values = (uint32_t *)&page->parts[sheet->part_count];
    for (uint32_t p = 0; p < sheet->part_count; p++)
        page->parts[p] = (ls_page_part){part_rows[p], values + starts[p]};
    return page;
}

void ls_page_seal(ls_page *page) {
    const ls_sheet *sheet = page->sheet;
    uint32_t seed = ls_fold(0, sheet->number + 1);
    for (uint64_t rows = page->parts[0].rows; rows;) {
        uint32_t row = ls_take_row(&rows);
        page->hashes[row] = ls_fold(seed, page->number * LS_PAGE_ROWS + row);
    }
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        const uint32_t *values = page->parts[p].values;
        uint32_t lane_count = sheet->parts[p].lane_count;
        for (uint64_t rows = page->parts[p].rows; rows;) {
            uint32_t row = ls_take_row(&rows), hash = ls_fold(page->hashes[row], p + 1);
            for (uint32_t lane = 0; lane < lane_count; lane++)
                hash = ls_fold(hash, *values++);
            page->hashes[row] = hash;
        }
    }
    uint32_t digest = 0;
    for (uint32_t row = 0; row < LS_PAGE_ROWS; row++) {
        page->hashes[row] = ls_fold(page->hashes[row], 0);
        digest += page->hashes[row];
    }
    page->digest = digest;
}

void ls_page_release(ls_page *page) {
    if (page && --page->references == 0)
        free(page);
}

bool ls_page_equal(const ls_page *a, const ls_page *b) {
    for (uint32_t p = 0; p < a->sheet->part_count; p++)
        if (a->parts[p].rows != b->parts[p].rows)
            return false;
    return memcmp(a->parts[0].values, b->parts[0].values, a->value_count * sizeof(uint32_t)) == 0;
}

ls_page *ls_page_merge(ls_page *older, ls_page *newer, uint64_t rows) {
    ls_slice kept = ls_slice_of(older, ~rows);
    if (!kept.rows && !(newer->parts[0].rows & ~rows))
        return ls_page_retain(newer);
    const ls_sheet *sheet = newer->sheet;
    uint64_t part_rows[LS_SHEET_CAPACITY] = {0};
    for (uint32_t p = 0; p < sheet->part_count; p++)
        part_rows[p] = ls_slice_part_rows(kept, p) | (newer->parts[p].rows & rows);
    ls_page *page = ls_page_create(sheet, newer->number, part_rows);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        uint32_t *values = page->parts[p].values, lane_count = sheet->parts[p].lane_count;
        for (uint64_t left = part_rows[p]; left; values += lane_count) {
            uint32_t row = ls_take_row(&left);
            const ls_page *from = older && (kept.rows >> row & 1) ? older : newer;
            memcpy(values, ls_page_lanes(from, p, row), lane_count * sizeof *values);
        }
    }
    ls_page_seal(page);
    return page;
}

uint32_t ls_slice_digest(ls_slice slice) {
    if (slice.rows && slice.rows == slice.page->parts[0].rows)
        return slice.page->digest;
    uint32_t digest = 0;
    while (slice.rows)
        digest += slice.page->hashes[ls_take_row(&slice.rows)];
    return digest;
}

uint64_t ls_slice_common_rows(ls_slice a, ls_slice b) {
    uint64_t common = a.rows & b.rows;
    if (!common || !ls_sheet_has_entities(a.page->sheet))
        return common;
    const ls_page_part *left = &a.page->parts[0], *right = &b.page->parts[0];
    if (left->rows == right->rows &&
        memcmp(left->values, right->values, ls_count_rows(left->rows) * sizeof(uint32_t)) == 0)
        return common;
    for (uint64_t rows = common; rows;) {
        uint32_t row = ls_take_row(&rows);
        if (*ls_page_lanes(a.page, 0, row) != *ls_page_lanes(b.page, 0, row))
            common &= ~ls_row_bit(row);
    }
    return common;
}
