// Printing what commands gather in buffers.
#ifndef LS_CLI_OUTPUT_H
#define LS_CLI_OUTPUT_H

#include "base/buffer.h"
#include "schema/json.h"

// Writes the text to ls_results_stream() and empties the buffer. False once that has failed.
bool ls_print_buffer(ls_buffer *text);

// Appends a user's text with control characters replaced, for a terminal.
void ls_write_printable(ls_buffer *out, const char *text);
// The same as one word of a command that the user may paste into a shell.
void ls_write_argument(ls_buffer *out, const char *text);

// Appends ": it writes the static variable `name`". The name may be empty.
void ls_write_static_write(ls_buffer *out, const char *variable);

// A recording's lack of the ticks between two others, as a JSON object or in words.
void ls_write_gap(ls_buffer *out, const char *separator, bool json, uint64_t after,
                  uint64_t before);

#endif
