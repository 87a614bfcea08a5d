#include "flags/text_file.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "os/os_error.h"
#include <inttypes.h>
#include <stdio.h>

typedef enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;

enum { END = -1, MALFORMED = -2 };

struct ls_text_file {
    FILE *stream;
    char *path;
    encoding encoding;
    int first[2]; // The bytes that were read to find the encoding.
    unsigned first_taken;
    bool after_return;
    uint64_t line_number;
    ls_buffer line;
};

ls_text_file *ls_text_file_open(const char *path, ls_error *error) {
    bool standard = strcmp(path, "-") == 0;
    FILE *stream = standard ? stdin : fopen(path, "rbe");
    if (!stream) {
        ls_report_os_error(error, path, "open");
        return NULL;
    }
    ls_text_file *file = LS_NEW(ls_text_file);
    file->stream = stream;
    file->path = ls_copy_text(standard ? "standard input" : path);
    int a = file->first[0] = getc(stream);
    int b = file->first[1] = a == EOF ? EOF : getc(stream);
    // Without a mark, UTF-16 shows by the zero half of its first character.
    if ((a == 0xff && b == 0xfe) || (a > 0 && b == 0))
        file->encoding = UTF16_LITTLE;
    else if ((a == 0xfe && b == 0xff) || (a == 0 && b > 0))
        file->encoding = UTF16_BIG;
    return file;
}

void ls_text_file_close(ls_text_file *file) {
    if (!file)
        return;
    if (file->stream != stdin)
        (void)fclose(file->stream);
    ls_buffer_free(&file->line);
    free(file->path);
    free(file);
}

static int32_t next_byte(ls_text_file *file) {
    int byte = file->first_taken < LS_COUNT_OF(file->first) ? file->first[file->first_taken++]
                                                            : getc_unlocked(file->stream);
    return byte == EOF ? END : byte;
}

static int32_t next_utf16_unit(ls_text_file *file) {
    int32_t a = next_byte(file);
    if (a == END)
        return END;
    int32_t b = next_byte(file);
    if (b == END)
        return MALFORMED;
    return file->encoding == UTF16_LITTLE ? b << 8 | a : a << 8 | b;
}

// A byte of UTF-8, or a whole character of UTF-16.
static int32_t next_symbol(ls_text_file *file) {
    if (file->encoding == UTF8)
        return next_byte(file);
    int32_t high = next_utf16_unit(file);
    if (high < 0xd800 || high > 0xdfff)
        return high;
    int32_t low = next_utf16_unit(file);
    if (high > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return MALFORMED;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

static void append_symbol(ls_text_file *file, uint32_t symbol) {
    if (file->encoding == UTF8 || symbol < 0x80) {
        ls_write_u8(&file->line, (uint8_t)symbol);
        return;
    }
    unsigned trailing = symbol < 0x800 ? 1 : symbol < 0x10000 ? 2 : 3;
    ls_write_u8(&file->line, (uint8_t)(0xff80u >> trailing | symbol >> (6 * trailing)));
    while (trailing--)
        ls_write_u8(&file->line, (uint8_t)(0x80 | (symbol >> (6 * trailing) & 0x3f)));
}

// Returns what ended the line.
static int32_t gather_line(ls_text_file *file) {
    file->line.size = 0;
    int32_t symbol = next_symbol(file);
    if (file->after_return && symbol == '\n')
        symbol = next_symbol(file);
    for (; symbol > 0 && symbol != '\n' && symbol != '\r' && file->line.size <= LS_MAX_LINE_BYTES;
         symbol = next_symbol(file))
        append_symbol(file, (uint32_t)symbol);
    file->after_return = symbol == '\r';
    return symbol;
}

bool ls_text_file_next(ls_text_file *file, const char **line, ls_error *error) {
    *line = NULL;
    int32_t ending = gather_line(file);
    size_t size = file->line.size;
    if (ferror(file->stream))
        return LS_OS_FAIL(error, file->path, "read");
    if (ending == END && !size)
        return true;
    file->line_number++;
    ls_write_u8(&file->line, 0);
    const char *text = (const char *)file->line.data;
    if (size > LS_MAX_LINE_BYTES) {
        ls_error_set(error, LS_ERROR_LIMIT, "it is longer than %d bytes", LS_MAX_LINE_BYTES);
    } else if (ending == 0 || ending == MALFORMED || ls_utf8_prefix(text, size) != size) {
        ls_error_set(error, LS_ERROR_INVALID, "it is not UTF-8 or UTF-16 text; save it as UTF-8");
    } else {
        // Files that were joined together have a mark on later lines too.
        *line = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
        return true;
    }
    return ls_text_file_blame(file, file->line_number, error);
}

uint64_t ls_text_file_line(const ls_text_file *file) { return file->line_number; }

bool ls_text_file_blame(const ls_text_file *file, uint64_t line, ls_error *error) {
    return LS_FAIL_WITHIN(error, "%s: line %" PRIu64, file->path, line);
}
