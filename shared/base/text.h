// Users' text: checking it, making it safe to print, and guessing what a misspelling meant.
#ifndef LS_BASE_TEXT_H
#define LS_BASE_TEXT_H

#include <lockstep/common.h>

// The length of the longest prefix that is well-formed UTF-8 and holds no zero.
size_t ls_utf8_prefix(const void *text, size_t size);

// The size of the byte-order mark that the text starts with, or 0.
size_t ls_utf8_mark_size(const void *text, size_t size);

// Replaces control characters (C0, DEL, C1) and broken UTF-8 with '?', in place.
void ls_make_printable(char *text);

// Keeps the candidate that is fewest edits from a word. Start from {.word = ...}.
typedef struct ls_suggestion {
    const char *word;
    const char *best; // NULL while no candidate is plausibly what was meant.
    size_t distance;
} ls_suggestion;

void ls_suggest(ls_suggestion *suggestion, const char *candidate);

#endif
