// Data from a CSV file. In a table, a header row names the fields, and each row below is an item of
// the type's only span. A type with no span takes a table of one row, or else named values: a
// column names the fields, and each row gives one. The names are the row or the column that has the
// most fields, and the delimiter is the one under which it does.
#include "base/memory.h"
#include "data_file/cell.h"
#include "data_file/numerals.h"
#include "data_file/sheet.h"

enum { SEARCH_BYTES = 64 << 10, SEARCH_COLUMNS = 26 };
#define NO_PLACE UINT32_MAX

typedef struct csv_file {
    const ls_layout *type; // Of a row, or of the whole value.
    const ls_member *span; // NULL for a type that has none.
    ls_spreadsheet sheet;
    ls_cell_reader cells;
    ls_row header;
    uint32_t header_width; // Up to its last cell with text.
    uint32_t names_place;  // For named values, the column of names. Otherwise NO_PLACE.
    uint32_t *fields;      // For a table, the type's column that each cell of the header names.
} csv_file;

// ---- Finding the names.

static uint32_t field_named(const ls_layout *type, const char *name) {
    uint32_t found = NO_PLACE;
    for (uint32_t i = 0; i < type->column_count; i++)
        if (found == NO_PLACE ? ls_same_name(type->columns[i].path, name)
                              : !strcmp(type->columns[i].path, name))
            found = i;
    return found;
}

typedef struct candidate {
    uint32_t count, place;
    char delimiter;
} candidate;

static void keep_better(candidate *best, candidate other) {
    if (other.count > best->count)
        *best = other;
}

static void count_names(const csv_file *from, char delimiter, candidate *best_row,
                        candidate *best_column) {
    uint32_t in_column[SEARCH_COLUMNS] = {0};
    for (ls_row row = {0}; ls_spreadsheet_next(&from->sheet, &row);) {
        const char *cell = row.cells;
        for (uint32_t i = 0, in_row = 0; i < row.cell_count; i++, cell = ls_next_cell(cell)) {
            if (field_named(from->type, cell) == NO_PLACE)
                continue;
            keep_better(best_row, (candidate){++in_row, row.number, delimiter});
            if (!from->span && i < SEARCH_COLUMNS && row.cell_count > 1)
                keep_better(best_column, (candidate){++in_column[i], i, delimiter});
        }
    }
}

static void set_header(csv_file *from, ls_row header) {
    from->header = header;
    const char *cell = header.cells;
    for (uint32_t i = 0; i < header.cell_count; i++, cell = ls_next_cell(cell))
        from->header_width = *cell ? i + 1 : from->header_width;
}

static bool find_names(csv_file *from, ls_bytes text, ls_error *error) {
    ls_bytes start = {text.data, ls_min_size(text.size, SEARCH_BYTES)};
    candidate row = {0}, column = {0};
    ls_error fault = {.status = LS_OK};
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        ls_spreadsheet_parse(&from->sheet, start, *delimiter, fault.status ? NULL : &fault);
        count_names(from, *delimiter, &row, &column);
    }
    if (!row.count) {
        for (uint32_t i = 0; i < from->type->column_count; i++)
            ls_write_format(&from->cells.text, "%s`%s`", i ? ", " : "",
                            from->type->columns[i].path);
        return REFUSE(error, "%s%s%s %s", fault.message, fault.status ? "; or else " : "",
                      from->span ? "no row is a header with the columns"
                                 : "no cell names any of the fields",
                      (const char *)from->cells.text.data);
    }
    bool is_table = row.count > column.count;
    from->cells.delimiter = (is_table ? &row : &column)->delimiter;
    from->names_place = is_table ? NO_PLACE : column.place;
    if (!ls_spreadsheet_parse(&from->sheet, text, from->cells.delimiter, error))
        return false;
    for (ls_row header = {0}; is_table && ls_spreadsheet_next(&from->sheet, &header);)
        if (header.number == row.place) {
            set_header(from, header);
            break;
        }
    return true;
}

// ---- What both forms check.

// `cell` names no field, and the file lacks `absent`.
static bool check_spelling(const char *cell, uint32_t row, uint32_t place, const ls_column *absent,
                           ls_error *error) {
    return !ls_is_misspelling(cell, absent->path) ||
           REFUSE(error, "row %u, column %s: `%.64s` is no field; did you mean `%s`?", row,
                  ls_column_letters(place).text, cell, absent->path);
}

// A longer row has lost or gained a delimiter, so its cells may lie under the wrong names.
static bool check_width(const csv_file *from, const ls_row *row, ls_error *error) {
    const char *cell = row->cells, delimiter[] = {from->cells.delimiter, 0};
    for (uint32_t i = 0; i < row->cell_count; i++, cell = ls_next_cell(cell))
        if (i >= from->header_width && *cell)
            return REFUSE(error,
                          "row %u, column %s: `%.64s` lies past the header's last column; put a "
                          "cell that holds a `%s` in quotation marks",
                          row->number, ls_column_letters(i).text, cell,
                          *delimiter == '\t' ? "tab" : delimiter);
    return true;
}

static bool read_field(csv_file *from, const ls_column *column, const char *cell, uint32_t row,
                       uint32_t place, uint8_t *packed, ls_error *error) {
    return ls_read_cell(&from->cells, column->member, cell, packed + column->offset, error) ||
           REFUSE(error, "row %u, column %s (`%s`)%s", row, ls_column_letters(place).text,
                  column->path, error->message);
}

// ---- A table.

static bool check_absent_column(const csv_file *from, const ls_column *column, ls_error *error) {
    const char *cell = from->header.cells;
    for (uint32_t i = 0; i < from->header.cell_count; i++, cell = ls_next_cell(cell))
        if (from->fields[i] == NO_PLACE &&
            !check_spelling(cell, from->header.number, i, column, error))
            return false;
    return column->member->has_default || REFUSE(error, "row %u: the header has no column `%s`",
                                                 from->header.number, column->path);
}

static bool place_columns(csv_file *from, ls_error *error) {
    const ls_layout *type = from->type;
    uint32_t places[LS_MAX_COLUMNS];
    memset(places, 0xff, sizeof places);
    from->fields = ls_allocate(from->header.cell_count, sizeof *from->fields);
    const char *cell = from->header.cells;
    for (uint32_t i = 0; i < from->header.cell_count; i++, cell = ls_next_cell(cell)) {
        uint32_t field = from->fields[i] = field_named(type, cell);
        if (field == NO_PLACE)
            continue;
        if (places[field] != NO_PLACE)
            return REFUSE(error, "row %u: columns %s and %s are both `%s`", from->header.number,
                          ls_column_letters(places[field]).text, ls_column_letters(i).text,
                          type->columns[field].path);
        places[field] = i;
    }
    for (uint32_t i = 0; i < type->column_count; i++)
        if (places[i] == NO_PLACE && !check_absent_column(from, &type->columns[i], error))
            return false;
    return true;
}

static const ls_column *column_at(const csv_file *from, uint32_t place) {
    return place < from->header_width && from->fields[place] != NO_PLACE
               ? &from->type->columns[from->fields[place]]
               : NULL;
}

static bool read_row(csv_file *from, const ls_row *row, uint8_t *item, ls_error *error) {
    if (!check_width(from, row, error))
        return false;
    const char *cell = row->cells;
    for (uint32_t i = 0; i < from->header_width; i++) {
        const ls_column *column = column_at(from, i);
        const char *text = i < row->cell_count ? cell : "";
        if (column && !read_field(from, column, text, row->number, i, item, error))
            return false;
        cell = i < row->cell_count ? ls_next_cell(cell) : cell;
    }
    return true;
}

static bool read_table(csv_file *from, ls_draft *draft, ls_error *error) {
    if (!place_columns(from, error))
        return false;
    uint32_t row_count = 0;
    for (ls_row row = from->header; ls_spreadsheet_next(&from->sheet, &row); row_count++) {
        const char *cell = row.cells;
        for (uint32_t i = 0; i < row.cell_count; i++, cell = ls_next_cell(cell))
            if (column_at(from, i))
                ls_note_decimal_mark(&from->cells, column_at(from, i)->member, cell);
    }
    if (!from->span && row_count != 1)
        return REFUSE(error, "`%s` has no span, so it takes one row below the header, and not %u",
                      from->type->name, row_count);
    for (ls_row row = from->header; ls_spreadsheet_next(&from->sheet, &row);) {
        uint8_t *item = from->span ? ls_draft_append(draft, from->span, error) : draft->fields;
        if (!item || !read_row(from, &row, item, error))
            return false;
    }
    return true;
}

// ---- Named values.

// Fills in the row of each field. A header is a row above those with a cell `value`, which then
// gives the place of the values.
static bool place_rows(csv_file *from, ls_row *rows, uint32_t *value_place, ls_error *error) {
    bool has_begun = false;
    for (ls_row row = {0}; ls_spreadsheet_next(&from->sheet, &row);) {
        uint32_t field = field_named(from->type, ls_cell_at(&row, from->names_place));
        has_begun |= field != NO_PLACE;
        const char *cell = row.cells;
        for (uint32_t i = 0; !has_begun && i < row.cell_count; i++, cell = ls_next_cell(cell))
            if (i != from->names_place && ls_same_name(cell, "value")) {
                set_header(from, row);
                *value_place = i;
                break;
            }
        if (field == NO_PLACE)
            continue;
        const ls_column *column = &from->type->columns[field];
        if (rows[field].number)
            return REFUSE(error, "rows %u and %u are both `%s`", rows[field].number, row.number,
                          column->path);
        rows[field] = row;
        ls_note_decimal_mark(&from->cells, column->member, ls_cell_at(&row, *value_place));
    }
    return true;
}

static bool check_absent_row(const csv_file *from, const ls_column *column, ls_error *error) {
    for (ls_row row = from->header; ls_spreadsheet_next(&from->sheet, &row);) {
        const char *name = ls_cell_at(&row, from->names_place);
        if (field_named(from->type, name) == NO_PLACE &&
            !check_spelling(name, row.number, from->names_place, column, error))
            return false;
    }
    return column->member->has_default ||
           REFUSE(error, "column %s has no row `%s`", ls_column_letters(from->names_place).text,
                  column->path);
}

// With no header, a second number may be the decimals of the first, or the value that is meant.
static bool check_one_value(const ls_row *row, uint32_t place, ls_error *error) {
    const char *next = ls_cell_at(row, place + 1);
    return !ls_possible_marks(next) ||
           REFUSE(error,
                  "row %u, column %s: `%.64s` is a second value; put a number that holds a comma "
                  "in quotation marks, or write `value` above the column to read",
                  row->number, ls_column_letters(place + 1).text, next);
}

static bool read_named_values(csv_file *from, uint8_t *packed, ls_error *error) {
    ls_row rows[LS_MAX_COLUMNS] = {0};
    uint32_t place = from->names_place + 1;
    bool read = place_rows(from, rows, &place, error);
    for (uint32_t i = 0; read && i < from->type->column_count; i++) {
        const ls_column *column = &from->type->columns[i];
        const ls_row *row = &rows[i];
        if (!row->number)
            read = check_absent_row(from, column, error);
        else
            read =
                (from->header.number ? check_width(from, row, error)
                                     : check_one_value(row, place, error)) &&
                read_field(from, column, ls_cell_at(row, place), row->number, place, packed, error);
    }
    return read;
}

// ---- The file.

static bool has_span(const ls_layout *layout) {
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (layout->members[i].shape == LS_SHAPE_SPAN)
            return true;
    return false;
}

bool ls_read_csv_data(ls_draft *draft, ls_bytes text, ls_error *error) {
    const ls_member *span = ls_only_span(draft->layout);
    if (span ? !span->nested : has_span(draft->layout))
        return REFUSE(error,
                      "a CSV file fills a type that has one span, of structs, or no span, and `%s` "
                      "is neither; give it JSON",
                      draft->layout->name);
    csv_file from = {.type = span ? span->nested : draft->layout, .span = span};
    bool read = find_names(&from, text, error) &&
                (from.names_place == NO_PLACE ? read_table(&from, draft, error)
                                              : read_named_values(&from, draft->fields, error));
    ls_buffer_free(&from.sheet.rows);
    ls_buffer_free(&from.cells.text);
    ls_free(from.fields);
    return read;
}
