// Splits CSV text into rows and cells, with libcsv.
#ifndef LS_DATA_FILE_SHEET_H
#define LS_DATA_FILE_SHEET_H

#include "base/buffer.h"

// Each cell is its text and a zero. A row is its u32 number, a u32 count and then its cells.
typedef struct ls_spreadsheet {
    ls_buffer rows;
} ls_spreadsheet;

typedef struct ls_row {
    uint32_t number; // From 1, as a spreadsheet counts. Empty rows count.
    uint32_t cell_count;
    const char *cells;
    size_t end;
} ls_row;

// Spaces around a cell are dropped, and a line break inside one becomes LF. After a failure, the
// sheet holds the rows before the fault. The text may hold no zero.
bool ls_spreadsheet_parse(ls_spreadsheet *sheet, ls_bytes text, char delimiter, ls_error *error);
// Moves to the next row that has a cell with text. Start from all zeros.
bool ls_spreadsheet_next(const ls_spreadsheet *sheet, ls_row *row);

static inline const char *ls_next_cell(const char *cell) { return cell + strlen(cell) + 1; }
// Empty past the row's end.
const char *ls_cell_at(const ls_row *row, uint32_t place);

// "A" for 0, and "AA" for 26.
typedef struct ls_column_name {
    char text[8];
} ls_column_name;
ls_column_name ls_column_letters(uint32_t place);

#endif
