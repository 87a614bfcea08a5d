#include "cli/output.h"

#include "base/text.h"
#include "flags/flags.h"
#include "os/system.h"
#include <inttypes.h>
#include <stdio.h>

bool ls_print_buffer(ls_buffer *text) {
    bool written =
        !text->size || fwrite(text->data, 1, text->size, ls_results_stream()) == text->size;
    text->size = 0;
    return written;
}

void ls_write_printable(ls_buffer *out, const char *text) {
    size_t start = out->size;
    ls_write_text(out, text);
    ls_make_printable((char *)out->data + start);
}

void ls_write_argument(ls_buffer *out, const char *text) {
    size_t start = out->size;
    ls_write_shell_word(out, text);
    ls_make_printable((char *)out->data + start);
}

void ls_write_static_write(ls_buffer *out, const char *variable) {
    if (*variable)
        ls_write_format(out, ": it writes the static variable `%s`", variable);
    else
        ls_write_text(out, ": it writes a static variable, for which the module has no symbol");
}

void ls_write_gap(ls_buffer *out, const char *separator, bool json, uint64_t after,
                  uint64_t before) {
    if (json)
        ls_write_format(out, "%s{\"after\":%" PRIu64 ",\"before\":%" PRIu64 "}", separator, after,
                        before);
    else
        ls_write_format(out, "%sbetween ticks %" PRIu64 " and %" PRIu64, separator, after, before);
}
