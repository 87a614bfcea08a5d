#include "stream/record.h"

#include "schema/frame.h"
#include "stream/lanes.h"

#define CHECK_BYTES 4

// One body in the making, for either direction.
typedef struct body_coder {
    ls_slice now;
    const ls_prediction *from;
    ls_bit_writer *writer;
    ls_bit_reader *reader;
} body_coder;

size_t ls_write_state_header(const ls_state_header *header, uint8_t out[LS_MAX_HEADER_BYTES]) {
    uint64_t numbers[] = {header->sequence * 2 + header->last, header->update, header->tick};
    size_t size = CHECK_BYTES + sizeof header->digest;
    ls_store_le(out, header->check, CHECK_BYTES);
    ls_store_le(out + CHECK_BYTES, header->digest, sizeof header->digest);
    for (size_t i = 0; i < LS_COUNT_OF(numbers); i++) {
        for (; numbers[i] >= 0x80; numbers[i] >>= 7)
            out[size++] = (uint8_t)(numbers[i] | 0x80);
        out[size++] = (uint8_t)numbers[i];
    }
    return size;
}

bool ls_read_state_header(ls_reader *reader, ls_state_header *header) {
    header->check = ls_read_u32(reader);
    header->digest = ls_read_u32(reader);
    uint64_t marked = ls_read_varint(reader, LS_MAX_COUNTER);
    header->sequence = marked / 2;
    header->last = marked % 2;
    header->update = ls_read_varint(reader, LS_MAX_COUNTER);
    header->tick = ls_read_varint(reader, UINT64_MAX);
    return !reader->failed && header->sequence && header->update;
}

uint32_t ls_check_record(uint32_t check, const ls_record_head *head, uint32_t digest) {
    check = ls_fold(ls_fold(check, head->sheet), head->page);
    check = ls_fold(check, (1u << head->depth) + head->index);
    check = ls_fold(ls_fold(check, (uint32_t)head->left), (uint32_t)(head->left >> 32));
    return ls_fold(check, digest);
}

uint32_t ls_check_header(uint32_t check, ls_bytes header) {
    for (size_t i = CHECK_BYTES; i < header.size; i++)
        check = ls_fold(check, header.data[i]);
    return check;
}

void ls_put_head(ls_bit_writer *writer, const ls_record_head *head,
                 const ls_record_head *previous) {
    bool moves = head->sheet != previous->sheet || head->page != previous->page + 1;
    ls_put_bits(writer, moves, 1);
    if (moves) {
        ls_put_code(writer, head->sheet, 0);
        ls_put_code(writer, ls_zigzag32(head->page - previous->page), 0);
    }
    ls_put_code(writer, head->depth, 0);
    ls_put_bits(writer, head->index, head->depth);
    bool rebases = head->age != previous->age || head->gap != previous->gap;
    ls_put_bits(writer, rebases, 1);
    if (rebases) {
        ls_put_code(writer, head->age, 0);
        ls_put_code(writer, head->gap, 0);
    }
    if (head->sheet == 0)
        ls_put_subset(writer, head->left, ls_record_range(head));
}

bool ls_get_head(ls_bit_reader *reader, const ls_sheets *sheets, ls_record_head *head) {
    if (ls_get_bits(reader, 1)) {
        head->sheet = ls_get_code(reader, 0);
        head->page += ls_unzigzag32(ls_get_code(reader, 0));
    } else {
        head->page++;
    }
    head->depth = ls_get_code(reader, 0);
    if (head->sheet >= sheets->sheet_count ||
        head->page >= sheets->sheets[head->sheet].page_limit || head->depth > LS_MAX_RANGE_DEPTH)
        return false;
    head->index = ls_get_bits(reader, head->depth);
    if (ls_get_bits(reader, 1)) {
        head->age = ls_get_code(reader, 0);
        head->gap = ls_get_code(reader, 0);
    }
    head->left = head->sheet == 0 ? ls_get_subset(reader, ls_record_range(head)) : 0;
    return !ls_bits_failed(reader) && head->age <= LS_MAX_BASE_AGE &&
           head->gap <= LS_MAX_BASE_AGE &&
           (!head->gap || (head->age && head->age <= LS_MAX_EXTRAPOLATED_AGE));
}

// Lists the lanes of each of `rows`. Those that are not in `taken` keep the entry that they have.
static void point_at(uint32_t **list, uint64_t rows, const ls_page *page, uint32_t part,
                     uint64_t taken) {
    size_t lane_count = page->sheet->parts[part].lane_count;
    if (rows == taken && rows == page->parts[part].rows) {
        uint32_t *values = page->parts[part].values;
        for (uint32_t i = 0, count = ls_count_rows(rows); i < count; i++)
            list[i] = values + i * lane_count;
        return;
    }
    for (; rows; list++) {
        uint32_t row = ls_take_row(&rows);
        if (taken >> row & 1)
            *list = ls_page_lanes(page, part, row);
    }
}

static void code_group(const body_coder *body, uint32_t part, uint64_t rows, bool has_base,
                       uint64_t trending) {
    if (!rows)
        return;
    ls_row_group group;
    group.count = ls_count_rows(rows);
    group.lane_count = body->now.page->sheet->parts[part].lane_count;
    group.has_base = has_base;
    group.weight = body->from->weight;
    point_at(group.values, rows, body->now.page, part, rows);
    if (has_base)
        point_at(group.base, rows, body->from->base.page, part, rows);
    if (has_base && trending != rows)
        memcpy((void *)group.older, (void *)group.base, group.count * sizeof *group.base);
    if (trending)
        point_at(group.older, rows, body->from->older.page, part, trending);
    if (body->writer)
        ls_put_lanes(body->writer, &group);
    else
        ls_get_lanes(body->reader, &group);
}

static void code_values(const body_coder *body) {
    if (!body->now.rows)
        return;
    const ls_sheet *sheet = body->now.page->sheet;
    ls_slice base = body->from->base, older = body->from->older;
    older.rows = ls_slice_common_rows(older, base);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        // The generations are known from here on, and a new entity owes nothing to its slot's last.
        if (p == 1)
            base.rows = ls_slice_common_rows(base, body->now);
        uint64_t rows = ls_slice_part_rows(body->now, p);
        if (!rows || !sheet->parts[p].lane_count)
            continue;
        uint64_t known = rows & ls_slice_part_rows(base, p);
        code_group(body, p, known, true, known & ls_slice_part_rows(older, p));
        code_group(body, p, rows & ~known, false, 0);
    }
}

void ls_put_body(ls_bit_writer *writer, const ls_sheet *sheet, uint64_t range, ls_slice now,
                 const ls_prediction *from) {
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
                     const ls_prediction *from) {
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
            reader->failed |= page->parts[0].values[i] - 1 >= LS_MAX_GENERATION;
    ls_page_seal(page);
    return page;
}
