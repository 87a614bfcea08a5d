// Reading a hint: words, key=value and key="value with spaces". docs/hints.md has the vocabulary.
#ifndef LS_SCHEMA_HINTS_H
#define LS_SCHEMA_HINTS_H

#include <lockstep/types.h>

typedef struct ls_hint_text {
    char text[LS_MAX_HINT_BYTES + 1];
} ls_hint_text;

// The first word.
ls_hint_text ls_hint_role(const char *hint);
bool ls_hint_has(const char *hint, const char *key);
// Empty where the key is missing.
ls_hint_text ls_hint_value(const char *hint, const char *key);
// One item of a list with commas. Empty past the last.
ls_hint_text ls_hint_item(const char *hint, const char *key, uint32_t index);
bool ls_hint_lists(const char *hint, const char *key, const char *item);
// `fallback` unless the item is a finite number.
double ls_hint_number(const char *hint, const char *key, uint32_t index, double fallback);

#endif
