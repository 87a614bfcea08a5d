// Reads a file that a person typed, a line at a time, as UTF-8. A byte-order mark, UTF-16 of either
// order, CRLF, a lone CR and a missing last newline all read as the clean file does.
#ifndef LS_FLAGS_TEXT_FILE_H
#define LS_FLAGS_TEXT_FILE_H

#include "base/error.h"

#define LS_MAX_LINE_BYTES (1 << 20)

typedef struct ls_text_file ls_text_file;

// "-" is standard input. Pipes work too.
ls_text_file *ls_text_file_open(const char *path, ls_error *error);
void ls_text_file_close(ls_text_file *file);

// The next line without its ending, or NULL at the end. It is valid until the next call.
// Bytes that are not text are an error.
bool ls_text_file_next(ls_text_file *file, const char **line, ls_error *error);

// The number of the line last read, from 1.
uint64_t ls_text_file_line(const ls_text_file *file);
// Puts "<path>: line <line>: " before the error's message. Always false.
bool ls_text_file_blame(const ls_text_file *file, uint64_t line, ls_error *error);

#endif
