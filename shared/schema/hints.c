#include "schema/hints.h"

#include "base/numbers.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

static ls_hint_text copy_until(const char *text, const char *stops) {
    ls_hint_text copy = {{0}};
    memcpy(copy.text, text, ls_min_size(strcspn(text, stops), LS_MAX_HINT_BYTES));
    return copy;
}

ls_hint_text ls_hint_role(const char *hint) { return copy_until(hint + strspn(hint, " "), " "); }

// What follows the key, or NULL.
static const char *find(const char *hint, const char *key) {
    while (*(hint += strspn(hint, " "))) {
        size_t length = strcspn(hint, " =");
        if (length == strlen(key) && memcmp(hint, key, length) == 0)
            return hint + length;
        hint += length;
        if (strncmp(hint, "=\"", 2) == 0)
            hint += 2 + strcspn(hint + 2, "\"");
        hint += strcspn(hint, " ");
    }
    return NULL;
}

bool ls_hint_has(const char *hint, const char *key) { return find(hint, key) != NULL; }

ls_hint_text ls_hint_value(const char *hint, const char *key) {
    const char *rest = find(hint, key);
    if (!rest || *rest != '=')
        return copy_until("", "");
    return rest[1] == '"' ? copy_until(rest + 2, "\"") : copy_until(rest + 1, " ");
}

ls_hint_text ls_hint_item(const char *hint, const char *key, uint32_t index) {
    ls_hint_text list = ls_hint_value(hint, key);
    const char *item = list.text;
    for (; index > 0 && *item; index--) {
        item += strcspn(item, ",");
        item += *item == ',';
    }
    return copy_until(item, ",");
}

bool ls_hint_lists(const char *hint, const char *key, const char *item) {
    for (uint32_t index = 0;; index++) {
        ls_hint_text listed = ls_hint_item(hint, key, index);
        if (!listed.text[0] || strcmp(listed.text, item) == 0)
            return listed.text[0] != 0;
    }
}

double ls_hint_number(const char *hint, const char *key, uint32_t index, double fallback) {
    ls_hint_text item = ls_hint_item(hint, key, index);
    // strtod follows the locale of the program that embeds us.
    char *point = strchr(item.text, '.'), *end = NULL;
    if (point)
        *point = *localeconv()->decimal_point;
    double number = strtod(item.text, &end);
    return end != item.text && isfinite(number) ? number : fallback;
}
