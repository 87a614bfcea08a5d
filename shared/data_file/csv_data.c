// Data from a CSV file, whose rows become the items of the type's only span. The header is the row
// that names the most fields, and the delimiter is the one under which it does. The decimal mark is
// the one that the file's other numbers leave possible.
#include "base/memory.h"
#include "base/text.h"
#include "data_file/draft.h"
#include "data_file/numerals.h"
#include "data_file/sheet.h"

enum { HEADER_SEARCH_BYTES = 64 << 10, BOTH_MARKS = LS_DECIMAL_POINT | LS_DECIMAL_COMMA };
#define NO_PLACE UINT32_MAX

typedef struct table {
    const ls_layout *row_type;
    ls_sheet sheet;
    char delimiter;
    ls_row header;
    uint32_t named_cells;            // Up to the header's last cell with text.
    uint32_t places[LS_MAX_COLUMNS]; // Of each of the row type's columns among the cells.
    uint32_t *fields;                // The other way round.
    unsigned marks;                  // The decimal marks that the file's numbers show.
    ls_buffer text;
} table;

// ---- The header.

static uint32_t field_named(const ls_layout *row_type, const char *name) {
    uint32_t found = NO_PLACE;
    for (uint32_t i = 0; i < row_type->column_count; i++)
        if (found == NO_PLACE ? ls_same_name(row_type->columns[i].path, name)
                              : !strcmp(row_type->columns[i].path, name))
            found = i;
    return found;
}

static uint32_t count_named_fields(const ls_layout *row_type, const ls_row *row) {
    uint32_t count = 0;
    const char *cell = row->cells;
    for (uint32_t i = 0; i < row->cell_count; i++, cell = ls_next_cell(cell))
        count += field_named(row_type, cell) != NO_PLACE;
    return count;
}

static bool find_header(table *from, ls_bytes text, ls_error *error) {
    ls_bytes start = {text.data, ls_min_size(text.size, HEADER_SEARCH_BYTES)};
    uint32_t most = 0, number = 0;
    ls_error fault = {.status = LS_OK};
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        ls_sheet_parse(&from->sheet, start, *delimiter, fault.status ? NULL : &fault);
        for (ls_row row = {0}; ls_sheet_next(&from->sheet, &row);) {
            uint32_t count = count_named_fields(from->row_type, &row);
            if (count > most) {
                most = count;
                number = row.number;
                from->delimiter = *delimiter;
            }
        }
    }
    if (!most) {
        for (uint32_t i = 0; i < from->row_type->column_count; i++)
            ls_write_format(&from->text, "%s`%s`", i ? ", " : "", from->row_type->columns[i].path);
        return REFUSE(error, "%s%sno row is a header with the columns %s", fault.message,
                      fault.status ? "; or else " : "", (const char *)from->text.data);
    }
    if (!ls_sheet_parse(&from->sheet, text, from->delimiter, error))
        return false;
    while (from->header.number < number && ls_sheet_next(&from->sheet, &from->header)) {
    }
    return true;
}

static bool check_absent_column(const table *from, const ls_column *column, ls_error *error) {
    const char *cell = from->header.cells;
    for (uint32_t i = 0; i < from->header.cell_count; i++, cell = ls_next_cell(cell))
        if (from->fields[i] == NO_PLACE && ls_is_misspelling(cell, column->path))
            return REFUSE(error, "row %u, column %s: `%s` is no field; did you mean `%s`?",
                          from->header.number, ls_column_letters(i).text, cell, column->path);
    return column->member->has_default || REFUSE(error, "row %u: the header has no column `%s`",
                                                 from->header.number, column->path);
}

static bool place_columns(table *from, ls_error *error) {
    const ls_layout *row_type = from->row_type;
    memset(from->places, 0xff, sizeof from->places);
    from->fields = ls_allocate(from->header.cell_count, sizeof *from->fields);
    const char *cell = from->header.cells;
    for (uint32_t i = 0; i < from->header.cell_count; i++, cell = ls_next_cell(cell)) {
        uint32_t field = from->fields[i] = field_named(row_type, cell);
        if (*cell)
            from->named_cells = i + 1;
        if (field == NO_PLACE)
            continue;
        if (from->places[field] != NO_PLACE)
            return REFUSE(error, "row %u: columns %s and %s are both `%s`", from->header.number,
                          ls_column_letters(from->places[field]).text, ls_column_letters(i).text,
                          row_type->columns[field].path);
        from->places[field] = i;
    }
    for (uint32_t i = 0; i < row_type->column_count; i++)
        if (from->places[i] == NO_PLACE && !check_absent_column(from, &row_type->columns[i], error))
            return false;
    return true;
}

// ---- Cells. A message starts with ": ", as those of ls_json_read_member do.

static bool is_number(const ls_member *member) {
    return member->shape != LS_SHAPE_TEXT && !member->name_count &&
           (ls_kind_is_integer(member->kind) || ls_kind_is_float(member->kind));
}

static const ls_column *column_at(const table *from, uint32_t place) {
    return place < from->named_cells && from->fields[place] != NO_PLACE
               ? &from->row_type->columns[from->fields[place]]
               : NULL;
}

static void find_decimal_mark(table *from) {
    for (ls_row row = from->header; ls_sheet_next(&from->sheet, &row);) {
        const char *cell = row.cells;
        for (uint32_t i = 0; i < row.cell_count; i++, cell = ls_next_cell(cell)) {
            const ls_column *column = column_at(from, i);
            unsigned marks = column && is_number(column->member) ? ls_possible_marks(cell) : 0;
            from->marks |= marks == BOTH_MARKS ? 0 : marks;
        }
    }
}

// The decimal mark for a number such as 1.234, or BOTH_MARKS if the file leaves it open.
static unsigned settle_mark(const table *from, char written) {
    // Between commas a point is the rule, and a stray "2,5" must not turn 1.125 into 1125.
    if (written == '.' && from->delimiter == ',')
        return from->marks == LS_DECIMAL_COMMA ? BOTH_MARKS : LS_DECIMAL_POINT;
    return from->marks ? from->marks : BOTH_MARKS;
}

static json_t *read_number(table *from, const ls_member *member, const char *cell,
                           ls_error *error) {
    unsigned marks = ls_possible_marks(cell);
    const char *mark = strpbrk(cell, ".,");
    if (marks == BOTH_MARKS)
        marks = mark ? settle_mark(from, *mark) : LS_DECIMAL_POINT;
    if (marks == BOTH_MARKS) {
        ls_error_set(error, LS_ERROR_INVALID,
                     ": in `%.64s`, the `%c` may mark decimals or thousands; write `%.64s0` for "
                     "decimals, or leave the mark out",
                     cell, *mark, cell);
        return NULL;
    }
    json_t *json = NULL;
    bool is_whole = ls_kind_is_integer(member->kind) && member->kind != LS_KIND_FIXED;
    if (is_whole && marks && strpbrk(cell, "eE")) {
        ls_error_set(error, LS_ERROR_INVALID, ": `%.64s` may have lost digits; write it in full",
                     cell);
        return NULL;
    }
    if (marks && ls_numeral_to_json(cell, marks, &from->text)) {
        // Past 2^63, a whole number is read from a string.
        const char *text = (const char *)from->text.data;
        json = json_loads(text, JSON_DECODE_ANY | (is_whole ? 0 : JSON_DECODE_INT_AS_REAL), NULL);
        json = json ? json : json_string(text);
    }
    if (!json)
        ls_error_set(error, LS_ERROR_INVALID, ": `%.64s` is not a number", cell);
    return json;
}

static json_t *read_bool(const char *cell, ls_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y"};
    for (size_t i = 0; i < LS_COUNT_OF(words); i++)
        if (ls_same_name(cell, words[i]))
            return json_boolean(i % 2);
    if (!strcmp(cell, "0") || !strcmp(cell, "1"))
        return json_boolean(*cell == '1');
    ls_error_set(error, LS_ERROR_INVALID, ": `%.64s` is none of true, false, yes, no, 1 and 0",
                 cell);
    return NULL;
}

static json_t *read_scalar(table *from, const ls_member *member, const char *cell,
                           ls_error *error) {
    if (member->kind == LS_KIND_BOOL)
        return read_bool(cell, error);
    return is_number(member) ? read_number(from, member, cell, error)
                             : json_string_nocheck(ls_enum_spelling(member, cell));
}

// The items of an array or a list stand in one cell, with spaces between them.
static json_t *read_items(table *from, const ls_member *member, const char *cell, ls_error *error) {
    json_t *items = json_array();
    char *words = ls_copy_text(cell);
    for (char *word = words, *end; items && *(word += strspn(word, " \n")); word = end) {
        end = word + strcspn(word, " \n");
        if (*end)
            *end++ = '\0';
        if (json_array_append_new(items, read_scalar(from, member, word, error)) != 0) {
            json_decref(items);
            items = NULL;
        }
    }
    ls_free(words);
    return items;
}

static bool read_cell(table *from, const ls_member *member, const char *cell, uint8_t *packed,
                      ls_error *error) {
    if (ls_utf8_prefix(cell, strlen(cell)) != strlen(cell))
        return REFUSE(error, ": the cell is not UTF-8; save the sheet as \"CSV UTF-8\"");
    if (!*cell)
        return member->has_default || member->shape > LS_SHAPE_ARRAY ||
               REFUSE(error, ": the cell is empty, and the field has no LS_DEFAULT");
    json_t *json = member->nested ? json_loads(cell, JSON_REJECT_DUPLICATES, NULL)
                   : member->shape == LS_SHAPE_ARRAY || member->shape == LS_SHAPE_LIST
                       ? read_items(from, member, cell, error)
                       : read_scalar(from, member, cell, error);
    bool read = (json || member->nested) &&
                ls_json_read_member(member, json, LS_CHECK_RANGES, packed, error);
    json_decref(json);
    return read;
}

static bool read_row(table *from, const ls_row *row, uint8_t *item, ls_error *error) {
    const char *cell = row->cells;
    // Such a row has lost or gained a delimiter, so its cells may lie under the wrong names.
    for (uint32_t i = 0; i < row->cell_count; i++, cell = ls_next_cell(cell))
        if (i >= from->named_cells && *cell)
            return REFUSE(error,
                          "row %u, column %s: `%.64s` lies past the header's last column; put a "
                          "cell that holds a `%s` in quotation marks",
                          row->number, ls_column_letters(i).text, cell,
                          from->delimiter == '\t' ? "tab" : (char[]){from->delimiter, 0});
    cell = row->cells;
    for (uint32_t i = 0; i < from->named_cells; i++) {
        const ls_column *column = column_at(from, i);
        const char *text = i < row->cell_count ? cell : "";
        if (column && !read_cell(from, column->member, text, item + column->offset, error))
            return REFUSE(error, "row %u, column %s (`%s`)%s", row->number,
                          ls_column_letters(i).text, column->path, error->message);
        cell = i < row->cell_count ? ls_next_cell(cell) : cell;
    }
    return true;
}

bool ls_read_csv_data(ls_draft *draft, ls_bytes text, ls_error *error) {
    const ls_member *span = ls_only_span(draft->layout);
    if (!span || !span->nested)
        return REFUSE(error,
                      "a CSV file fills a type that has one span, of structs, and `%s` is "
                      "not one; give it JSON",
                      draft->layout->name);
    table from = {.row_type = span->nested};
    bool read = find_header(&from, text, error) && place_columns(&from, error);
    if (read)
        find_decimal_mark(&from);
    for (ls_row row = from.header; read && ls_sheet_next(&from.sheet, &row);) {
        uint8_t *item = ls_draft_append(draft, span, error);
        read = item && read_row(&from, &row, item, error);
    }
    ls_buffer_free(&from.sheet.rows);
    ls_buffer_free(&from.text);
    ls_free(from.fields);
    return read;
}
