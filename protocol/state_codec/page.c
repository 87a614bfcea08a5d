#include "state_codec/page.h"

#include "base/cpu.h"
#include "base/memory.h"

#define LS_VECTOR_LANES 8
typedef uint32_t ls_vector __attribute__((vector_size(LS_VECTOR_LANES * sizeof(uint32_t))));

LS_INLINE ls_page *ls_page_create_inline(const ls_sheet *sheet, uint32_t number,
                                         const uint64_t *part_rows) {
    LS_ASSERT(sheet->part_count <= LS_SHEET_CAPACITY);
    ls_page_part parts[LS_SHEET_CAPACITY];
    uint32_t count = 0;
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        parts[p] = (ls_page_part){part_rows[p], ls_count_rows(part_rows[p]), count};
        count += parts[p].count * sheet->parts[p].lane_count;
    }
    size_t part_bytes = sheet->part_count * sizeof *parts;
    size_t bytes = sizeof(ls_page) + part_bytes + (count + LS_PAGE_ROWS) * sizeof(uint32_t);
    ls_page *page = ls_resize(NULL, bytes, 1);
    uint32_t *values = (uint32_t *)&page->parts[sheet->part_count];
    *page =
        (ls_page){sheet, number, 1, (uint32_t)bytes, .values = values, .hashes = values + count};
    memcpy(page->parts, parts, part_bytes);
    return page;
}

LS_AVX2_DISPATCH(ls_page *, ls_page_create,
                 (const ls_sheet *sheet, uint32_t number, const uint64_t *part_rows),
                 (sheet, number, part_rows));

// Whole vectors at a time. What it reads past a part's end is still the page's, and is not used.
LS_INLINE void fold_part(const ls_page *page, uint32_t part, uint32_t *hashes) {
    size_t count = page->parts[part].count, lane_count = page->sheet->parts[part].lane_count;
    const uint32_t *first = ls_page_lane(page, part, 0);
    for (size_t i = 0; i < count; i += LS_VECTOR_LANES) {
        ls_vector hash, values = (ls_vector){0} + (part + 1);
        memcpy(&hash, hashes + i, sizeof hash);
        for (size_t lane = 0;; lane++) {
            hash = (hash ^ values) * LS_FOLD_FACTOR;
            hash ^= hash >> LS_FOLD_SHIFT;
            if (lane == lane_count)
                break;
            memcpy(&values, first + lane * count + i, sizeof values);
        }
        memcpy(hashes + i, &hash, sizeof hash);
    }
}

LS_INLINE void ls_page_seal_inline(ls_page *page) {
    uint32_t hashes[LS_PAGE_ROWS], ranked[LS_PAGE_ROWS] = {0};
    uint32_t seed = ls_fold(0, page->sheet->number + 1), first_row = page->number * LS_PAGE_ROWS;
    for (uint32_t row = 0; row < LS_PAGE_ROWS; row++)
        hashes[row] = ls_fold(seed, first_row + row);
    for (uint32_t p = 0, part_count = page->sheet->part_count; p < part_count;) {
        uint64_t rows = page->parts[p].rows;
        if (rows == LS_ALL_ROWS || !rows) {
            fold_part(page, p++, hashes);
            continue;
        }
        uint32_t *next = ranked;
        for (uint64_t left = rows; left;)
            *next++ = hashes[ls_take_row(&left)];
        // The parts of one kind of entity have the same rows, and so share a gather and a scatter.
        for (; p < part_count && (page->parts[p].rows == rows || !page->parts[p].rows); p++)
            fold_part(page, p, ranked);
        for (next = ranked; rows;)
            hashes[ls_take_row(&rows)] = *next++;
    }
    for (uint64_t absent = ~page->parts[0].rows; absent;)
        hashes[ls_take_row(&absent)] = 0; // The last fold leaves a zero as it is.
    uint32_t digest = 0;
    for (uint32_t row = 0; row < LS_PAGE_ROWS; row++)
        digest += hashes[row] = ls_fold(hashes[row], 0);
    memcpy(page->hashes, hashes, sizeof hashes);
    page->digest = digest;
}

LS_AVX2_DISPATCH_VOID(ls_page_seal, (ls_page * page), (page));

uint64_t ls_page_changed_rows(const ls_page *before, const ls_page *page) {
    if (page->previous_serial && page->previous_serial == before->serial)
        return page->changed_rows;
    return ls_differing_rows(before->hashes, page->hashes, LS_PAGE_ROWS);
}

void ls_page_release_among(ls_page *page, bool threads) {
    if (!page)
        return;
    uint32_t before = threads ? atomic_fetch_sub(&page->references, 1)
                              : atomic_load_explicit(&page->references, memory_order_relaxed);
    LS_ASSERT(before);
    if (before == 1)
        ls_free(page);
    else if (!threads)
        atomic_store_explicit(&page->references, before - 1, memory_order_relaxed);
}

bool ls_page_equal(const ls_page *a, const ls_page *b) {
    for (uint32_t p = 0; p < a->sheet->part_count; p++)
        if (a->parts[p].rows != b->parts[p].rows)
            return false;
    return memcmp(a->values, b->values, (size_t)(a->hashes - a->values) * sizeof(uint32_t)) == 0;
}

ls_page *ls_page_merge(ls_page *older, ls_page *newer, uint64_t rows) {
    LS_ASSERT(!older || (older->sheet == newer->sheet && older->number == newer->number));
    ls_slice kept = ls_slice_of(older, ~rows);
    if (!kept.rows && !(newer->parts[0].rows & ~rows))
        return ls_page_retain(newer);
    const ls_sheet *sheet = newer->sheet;
    uint64_t part_rows[LS_SHEET_CAPACITY] = {0};
    for (uint32_t p = 0; p < sheet->part_count; p++)
        part_rows[p] = ls_slice_part_rows(kept, p) | (newer->parts[p].rows & rows);
    ls_page *page = ls_page_create(sheet, newer->number, part_rows);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        uint32_t rank = 0;
        for (uint64_t left = part_rows[p]; left; rank++) {
            uint32_t row = ls_take_row(&left);
            ls_cells from = ls_page_cells(older && (kept.rows >> row & 1) ? older : newer, p, row);
            for (uint32_t lane = 0; lane < sheet->parts[p].lane_count; lane++)
                ls_page_lane(page, p, lane)[rank] = from.first[lane * from.stride];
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

LS_INLINE uint64_t ls_slice_common_rows_inline(ls_slice a, ls_slice b) {
    uint64_t common = a.rows & b.rows;
    if (!common || !ls_sheet_has_entities(a.page->sheet))
        return common;
    // Between the rows that only one page has, both list their generations in step.
    uint64_t a_rows = a.page->parts[0].rows, b_rows = b.page->parts[0].rows;
    for (uint64_t both = a_rows & b_rows; both;) {
        uint64_t passed = (both & -both) - 1, breaks = (a_rows ^ b_rows) & ~passed;
        uint64_t run = both & ((breaks & -breaks) - 1);
        const uint32_t *left = a.page->values + ls_count_rows(a_rows & passed);
        const uint32_t *right = b.page->values + ls_count_rows(b_rows & passed);
        both &= ~run;
        uint32_t count = ls_count_rows(run);
        if (memcmp(left, right, count * sizeof *left) == 0)
            continue;
        for (uint32_t i = 0; i < count; i++)
            common &= ~((uint64_t)(left[i] != right[i]) << ls_take_row(&run));
    }
    return common;
}

LS_AVX2_DISPATCH(uint64_t, ls_slice_common_rows, (ls_slice a, ls_slice b), (a, b));
