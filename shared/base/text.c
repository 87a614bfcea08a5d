#include "base/text.h"

#include "base/numbers.h"
#include <string.h>

// The length of the character at `at`, or 0 if it is a zero or malformed.
static size_t character_length(const uint8_t *at, size_t left) {
    if (at[0] < 0x80)
        return at[0] != 0;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc2 || at[0] > 0xf4 || length > left)
        return 0;
    uint32_t code = at[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fu);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

size_t ls_utf8_prefix(const void *text, size_t size) {
    size_t done = 0;
    while (done < size) {
        size_t length = character_length((const uint8_t *)text + done, size - done);
        if (!length)
            break;
        done += length;
    }
    return done;
}

size_t ls_utf8_mark_size(const void *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

void ls_make_printable(char *text) {
    uint8_t *at = (uint8_t *)text;
    for (const uint8_t *end = at + strlen(text); at < end;) {
        size_t length = character_length(at, (size_t)(end - at));
        if (!length || at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0))
            *at++ = '?';
        else
            at += length;
    }
}

enum { LONGEST_WORD = 64 };

static uint8_t folded(char letter) {
    uint8_t byte = (uint8_t)letter;
    return byte >= 'A' && byte <= 'Z' ? (uint8_t)(byte + ('a' - 'A')) : byte;
}

static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replaced = diagonal + (folded(a[i - 1]) != folded(b[j - 1]));
            diagonal = row[j];
            row[j] = ls_min_size(replaced, ls_min_size(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_size];
}

void ls_suggest(ls_suggestion *suggestion, const char *candidate) {
    size_t word_size = strlen(suggestion->word), candidate_size = strlen(candidate);
    if (word_size > LONGEST_WORD || candidate_size > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->word, word_size, candidate, candidate_size);
    if (distance <= word_size / 3 + 1 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
