// Numbers as spreadsheets write them: 1234.5, "1,234.5", "1.234,5" or "1 234,5".
#ifndef LS_DATA_FILE_NUMERALS_H
#define LS_DATA_FILE_NUMERALS_H

#include "base/buffer.h"

enum ls_decimal_mark { LS_DECIMAL_POINT = 1, LS_DECIMAL_COMMA = 2 };

// The marks under which the text is a number: both for "12" or "1,234", and none for "fast".
unsigned ls_possible_marks(const char *text);

// Replaces `json` with the number in JSON's form. False unless it is a number under that one mark.
bool ls_numeral_to_json(const char *text, unsigned mark, ls_buffer *json);

#endif
