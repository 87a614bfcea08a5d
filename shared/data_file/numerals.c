#include "data_file/numerals.h"

static bool skip(const char **text, const char *word) {
    bool found = !strncmp(*text, word, strlen(word));
    *text += found ? strlen(word) : 0;
    return found;
}

// An apostrophe, a space or a no-break space, or else the mark that is not the decimal one.
static bool skip_grouping(const char **text, unsigned mark) {
    return skip(text, mark == LS_DECIMAL_POINT ? "," : ".") || skip(text, " ") || skip(text, "'") ||
           skip(text, "\xc2\xa0") || skip(text, "\xe2\x80\xaf") || skip(text, "\xe2\x80\x99");
}

static size_t copy_digits(const char **text, ls_buffer *json) {
    size_t count = strspn(*text, "0123456789");
    if (json)
        ls_write_bytes(json, *text, count);
    *text += count;
    return count;
}

static void write_if(ls_buffer *json, const char *text) {
    if (json)
        ls_write_text(json, text);
}

// `json` may be NULL.
static bool convert(const char *text, unsigned mark, ls_buffer *json) {
    if (skip(&text, "-") || skip(&text, "\xe2\x88\x92"))
        write_if(json, "-");
    else
        skip(&text, "+");
    size_t zeros = strspn(text, "0");
    text += zeros;
    size_t digits = copy_digits(&text, json);
    if (!digits)
        write_if(json, "0");
    while (!zeros && digits && digits <= 3 && skip_grouping(&text, mark))
        if (copy_digits(&text, json) != 3)
            return false;
    if (skip(&text, mark == LS_DECIMAL_POINT ? "." : ",") && *text >= '0' && *text <= '9') {
        write_if(json, ".");
        digits += copy_digits(&text, json);
    }
    if (skip(&text, "e") || skip(&text, "E")) {
        bool negative = skip(&text, "-");
        write_if(json, negative ? "e-" : "e");
        text += !negative && *text == '+';
        if (!copy_digits(&text, json))
            return false;
    }
    write_if(json, "");
    return zeros + digits && !*text;
}

unsigned ls_possible_marks(const char *text) {
    return (convert(text, LS_DECIMAL_POINT, NULL) ? LS_DECIMAL_POINT : 0u) |
           (convert(text, LS_DECIMAL_COMMA, NULL) ? LS_DECIMAL_COMMA : 0u);
}

bool ls_numeral_to_json(const char *text, unsigned mark, ls_buffer *json) {
    json->size = 0;
    return convert(text, mark, json);
}
