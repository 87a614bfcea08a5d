#include "data_file/sheet.h"

#include "base/memory.h"
#include <csv.h>

enum { ROW_HEAD_BYTES = 8 };

typedef struct splitter {
    ls_buffer *rows;
    size_t row_start;
    uint32_t row_number, cell_count;
    bool has_text, after_return;
} splitter;

// The size of the space that `at` starts with, or 0. Spreadsheets also write no-break spaces.
static size_t space_size(const uint8_t *at, size_t left) {
    if (left && strchr(" \t\r\n", *at))
        return 1;
    return left >= 2 && at[0] == 0xc2 && at[1] == 0xa0 ? 2 : 0;
}

static void add_cell(void *bytes, size_t size, void *data) {
    splitter *to = data;
    const uint8_t *text = bytes;
    if (!to->cell_count++)
        ls_buffer_extend(to->rows, ROW_HEAD_BYTES);
    size_t at = 0, end = to->rows->size;
    for (size_t space; size && (space = space_size(text + at, size - at));)
        at += space;
    for (size_t space = 0; at<size; at++, space -= space> 0) {
        space = space ? space : space_size(text + at, size - at);
        if (text[at] != '\r' || at + 1 == size || text[at + 1] != '\n')
            ls_write_u8(to->rows, text[at] == '\r' ? '\n' : text[at]);
        if (!space) {
            end = to->rows->size;
            to->has_text = true;
        }
    }
    to->rows->size = end;
    ls_write_u8(to->rows, 0);
}

static void end_row(int terminator, void *data) {
    splitter *to = data;
    if (to->has_text) {
        ls_store_le(to->rows->data + to->row_start, to->row_number, 4);
        ls_store_le(to->rows->data + to->row_start + 4, to->cell_count, 4);
        to->row_start = to->rows->size;
    }
    to->rows->size = to->row_start;
    to->row_number += terminator != '\n' || !to->after_return || to->cell_count;
    to->after_return = terminator == '\r';
    to->cell_count = 0;
    to->has_text = false;
}

static void *resize(void *memory, size_t size) { return ls_resize(memory, size, 1); }

bool ls_spreadsheet_parse(ls_spreadsheet *sheet, ls_bytes text, char delimiter, ls_error *error) {
    struct csv_parser parser;
    splitter to = {.rows = &sheet->rows, .row_number = 1};
    sheet->rows.size = 0;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_realloc_func(&parser, resize);
    csv_set_free_func(&parser, ls_free);
    csv_set_blk_size(&parser, 1 << 20); // A cell's buffer grows by this much at a time.
    bool parsed = csv_parse(&parser, text.data, text.size, add_cell, end_row, &to) == text.size &&
                  csv_fini(&parser, add_cell, end_row, &to) == 0;
    csv_free(&parser);
    sheet->rows.size = to.row_start;
    return parsed ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "row %u, column %s: a quotation mark is not closed or is out of place; put the "
                   "cell in quotation marks, and double those inside it",
                   to.row_number, ls_column_letters(to.cell_count).text);
}

bool ls_spreadsheet_next(const ls_spreadsheet *sheet, ls_row *row) {
    if (row->end == sheet->rows.size)
        return false;
    const uint8_t *head = sheet->rows.data + row->end;
    row->number = (uint32_t)ls_load_le(head, 4);
    row->cell_count = (uint32_t)ls_load_le(head + 4, 4);
    const char *cell = row->cells = (const char *)head + ROW_HEAD_BYTES;
    for (uint32_t i = 0; i < row->cell_count; i++)
        cell = ls_next_cell(cell);
    row->end = (size_t)((const uint8_t *)cell - sheet->rows.data);
    return true;
}

const char *ls_cell_at(const ls_row *row, uint32_t place) {
    if (place >= row->cell_count)
        return "";
    const char *cell = row->cells;
    while (place--)
        cell = ls_next_cell(cell);
    return cell;
}

ls_column_name ls_column_letters(uint32_t place) {
    ls_column_name name = {""};
    for (uint64_t rest = (uint64_t)place + 1; rest; rest = (rest - 1) / 26) {
        memmove(name.text + 1, name.text, sizeof name.text - 2);
        name.text[0] = (char)('A' + (rest - 1) % 26);
    }
    return name;
}
