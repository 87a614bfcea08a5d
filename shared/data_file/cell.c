#include "data_file/cell.h"

#include "base/memory.h"
#include "base/text.h"
#include "data_file/numerals.h"

enum { BOTH_MARKS = LS_DECIMAL_POINT | LS_DECIMAL_COMMA };

static bool is_number(const ls_member *member) {
    return member->shape != LS_SHAPE_TEXT && !member->name_count &&
           (ls_kind_is_integer(member->kind) || ls_kind_is_float(member->kind));
}

void ls_note_decimal_mark(ls_cell_reader *from, const ls_member *member, const char *cell) {
    unsigned marks = is_number(member) ? ls_possible_marks(cell) : 0;
    from->marks |= marks == BOTH_MARKS ? 0 : marks;
}

// The decimal mark for a number such as 1.234, or BOTH_MARKS if the file leaves it open.
static unsigned settle_mark(const ls_cell_reader *from, char written) {
    // Between commas a point is the rule, and a stray "2,5" must not turn 1.125 into 1125.
    if (written == '.' && from->delimiter == ',')
        return from->marks == LS_DECIMAL_COMMA ? BOTH_MARKS : LS_DECIMAL_POINT;
    return from->marks ? from->marks : BOTH_MARKS;
}

static json_t *read_number(ls_cell_reader *from, const ls_member *member, const char *cell,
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

static json_t *read_scalar(ls_cell_reader *from, const ls_member *member, const char *cell,
                           ls_error *error) {
    if (member->kind == LS_KIND_BOOL)
        return read_bool(cell, error);
    return is_number(member) ? read_number(from, member, cell, error)
                             : json_string_nocheck(ls_enum_spelling(member, cell));
}

// The items of an array or a list stand in one cell, with spaces between them.
static json_t *read_items(ls_cell_reader *from, const ls_member *member, const char *cell,
                          ls_error *error) {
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

bool ls_read_cell(ls_cell_reader *from, const ls_member *member, const char *cell, uint8_t *packed,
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
