// A state record's body. One walk over its parts and lanes serves both encoding and decoding.
#include "base/cpu.h"
#include "schema/frame.h"
#include "state_codec/lanes.h"
#include "state_codec/record.h"

// The state of encoding or decoding one body.
typedef struct body_coder {
    ls_slice now;
    const ls_record_bases *from;
    ls_bit_writer *writer;
    ls_bit_reader *reader;
} body_coder;

// Where a group's rows lie in one part of a page: runs of adjacent ranks.
typedef struct selection {
    uint32_t *values; // The part's first lane.
    size_t stride;
    uint32_t run_count;
    struct {
        uint8_t rank, place, length; // `place` counts among the group's rows.
    } runs[LS_PAGE_ROWS];
} selection;

// Of the group's `rows`, only those in `taken` are in the selection.
static void select_rows(selection *to, uint64_t rows, const ls_page *page, uint32_t part,
                        uint64_t taken) {
    LS_ASSERT(page || !taken);
    uint64_t held = taken ? page->parts[part].rows : 0;
    to->values = taken ? ls_page_lane(page, part, 0) : NULL;
    to->stride = taken ? page->parts[part].count : 0;
    to->run_count = 0;
    for (uint64_t left = taken; left; to->run_count++) {
        uint64_t passed = (left & -left) - 1, breaks = (rows | held) & ~taken & ~passed;
        uint64_t run = left & ((breaks & -breaks) - 1);
        to->runs[to->run_count].rank = (uint8_t)ls_count_rows(held & passed);
        to->runs[to->run_count].place = (uint8_t)ls_count_rows(rows & passed);
        to->runs[to->run_count].length = (uint8_t)ls_count_rows(run);
        left &= ~run;
    }
}

// For 1 to 64 values. gcc makes a memcpy of such a size a string instruction, which is slow to
// start.
LS_INLINE void copy_run(uint32_t *to, const uint32_t *from, size_t count) {
    if (count >= 4) {
        for (size_t i = 0; i + 4 < count; i += 4)
            memcpy(to + i, from + i, 4 * sizeof *to);
        memcpy(to + count - 4, from + count - 4, 4 * sizeof *to);
    } else {
        to[0] = from[0];
        to[count / 2] = from[count / 2];
        to[count - 1] = from[count - 1];
    }
}

// Points at the lane inside the page, to save a copy, if the group's rows are adjacent there.
static uint32_t *in_place(const selection *from, uint32_t count, uint32_t lane) {
    bool adjacent = from->run_count == 1 && from->runs[0].length == count;
    return adjacent ? from->values + lane * from->stride + from->runs[0].rank : NULL;
}

// Rows that are not in the selection get their value in `otherwise`, if that is given.
static const uint32_t *gather(const selection *from, uint32_t count, uint32_t lane,
                              const uint32_t *otherwise, uint32_t *scratch) {
    const uint32_t *direct = in_place(from, count, lane);
    if (direct || !from->run_count)
        return direct ? direct : otherwise;
    if (otherwise)
        copy_run(scratch, otherwise, count);
    for (uint32_t r = 0; r < from->run_count; r++)
        copy_run(scratch + from->runs[r].place,
                 from->values + lane * from->stride + from->runs[r].rank, from->runs[r].length);
    return scratch;
}

static void scatter(const selection *to, uint32_t lane, const uint32_t *values) {
    for (uint32_t r = 0; r < to->run_count; r++)
        copy_run(to->values + lane * to->stride + to->runs[r].rank, values + to->runs[r].place,
                 to->runs[r].length);
}

static void code_group(const body_coder *body, uint32_t part, uint64_t rows, bool has_base,
                       uint64_t trending) {
    static const uint32_t zeros[LS_PAGE_ROWS];
    uint32_t count = ls_count_rows(rows), scratch[3][LS_PAGE_ROWS];
    selection now, base, older;
    select_rows(&now, rows, body->now.page, part, rows);
    select_rows(&base, rows, body->from->base.page, part, has_base ? rows : 0);
    select_rows(&older, rows, body->from->older.page, part, trending);
    for (uint32_t lane = 0; lane < body->now.page->sheet->parts[part].lane_count; lane++) {
        ls_lane_bases bases = {count, body->from->weight,
                               .base = gather(&base, count, lane, NULL, scratch[0])};
        const uint32_t *unchanged = bases.base ? bases.base : zeros, *values = unchanged;
        bool changed;
        if (body->writer) {
            values = gather(&now, count, lane, NULL, scratch[1]);
            changed = memcmp(values, unchanged, count * sizeof *values) != 0;
            ls_put_bits(body->writer, changed, 1);
        } else {
            changed = ls_get_bits(body->reader, 1);
        }
        if (changed)
            bases.older = gather(&older, count, lane, bases.base, scratch[2]);
        if (changed && body->writer)
            ls_put_lane(body->writer, &bases, values);
        else if (changed)
            ls_get_lane(body->reader, &bases, scratch[1]);
        if (!body->writer)
            scatter(&now, lane, changed ? scratch[1] : unchanged);
    }
}

// The common case: a part with the same rows as in the base, and no value changed.
static bool code_unchanged(const body_coder *body, uint32_t part, uint64_t known) {
    const ls_page *page = body->now.page, *base = body->from->base.page;
    uint32_t lane_count = page->sheet->parts[part].lane_count;
    LS_ASSERT(base);
    if (known != page->parts[part].rows || known != base->parts[part].rows || lane_count > 56)
        return false;
    size_t bytes = (size_t)lane_count * page->parts[part].count * sizeof(uint32_t);
    if (body->writer) {
        if (memcmp(ls_page_lane(page, part, 0), ls_page_lane(base, part, 0), bytes) != 0)
            return false;
        ls_put_bits(body->writer, 0, lane_count);
    } else {
        if (ls_peek_bits(body->reader) & ls_first_rows(lane_count))
            return false;
        body->reader->position += lane_count;
        memcpy(ls_page_lane(page, part, 0), ls_page_lane(base, part, 0), bytes);
    }
    return true;
}

LS_INLINE void code_values_inline(const body_coder *body) {
    if (!body->now.rows)
        return;
    const ls_sheet *sheet = body->now.page->sheet;
    ls_slice base = body->from->base, older = body->from->older;
    older.rows = ls_slice_common_rows(older, base);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        // The generations are known from here on. A new entity is not predicted from the entity
        // that last had its slot.
        if (p == 1)
            base.rows = ls_slice_common_rows(base, body->now);
        uint64_t rows = ls_slice_part_rows(body->now, p);
        if (!rows || !sheet->parts[p].lane_count)
            continue;
        uint64_t known = rows & ls_slice_part_rows(base, p);
        if (known && !code_unchanged(body, p, known))
            code_group(body, p, known, true, known & ls_slice_part_rows(older, p));
        if (rows != known)
            code_group(body, p, rows & ~known, false, 0);
    }
}

static LS_AVX2_DISPATCH_VOID(code_values, (const body_coder *body), (body));

void ls_put_body(ls_bit_writer *writer, const ls_sheet *sheet, uint64_t range, ls_slice now,
                 const ls_record_bases *from) {
    if (from->older.page)
        ls_page_prefetch(from->older.page, from->older.page->bytes);
    bool reshaped = false;
    for (uint32_t p = 0; p < sheet->part_count; p++)
        reshaped |= ls_slice_part_rows(now, p) != ls_slice_part_rows(from->base, p);
    ls_put_bits(writer, reshaped, 1);
    for (uint32_t p = 0; reshaped && p < sheet->part_count; p++) {
        uint64_t candidates = p ? now.rows : range;
        uint64_t flips = ls_slice_part_rows(now, p) ^ ls_slice_part_rows(from->base, p);
        ls_put_subset(writer, flips & candidates, candidates);
    }
    code_values(&(body_coder){now, from, .writer = writer});
}

ls_page *ls_get_body(ls_bit_reader *reader, const ls_sheet *sheet, const ls_record_head *head,
                     const ls_record_bases *from) {
    uint64_t part_rows[LS_SHEET_CAPACITY];
    bool reshaped = ls_get_bits(reader, 1);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        uint64_t candidates = p ? part_rows[0] : ls_record_range(head);
        part_rows[p] = ls_slice_part_rows(from->base, p) & candidates;
        if (reshaped)
            part_rows[p] ^= ls_get_subset(reader, candidates);
    }
    ls_page *page = ls_page_create(sheet, head->page, part_rows);
    ls_slice now = ls_slice_of(page, LS_ALL_ROWS);
    code_values(&(body_coder){now, from, .reader = reader});
    if (ls_sheet_has_entities(sheet))
        for (uint32_t i = 0, count = ls_count_rows(now.rows); i < count; i++)
            reader->failed |= page->values[i] - 1 >= LS_MAX_GENERATION;
    if (ls_sheet_has_entities(sheet) && sheet->parts[0].lane_count > 1)
        for (uint32_t i = 0; i < page->parts[0].count; i++)
            reader->failed |= ls_page_lane(page, 0, 1)[i] >= LS_FIRST_DENSE_PAGE * LS_PAGE_ROWS;
    ls_page_seal(page);
    return page;
}
