#include "flags/text_file.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "os/os_error.h"
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>

enum { END = -1, MALFORMED = -2 };

struct ls_text_file {
    FILE *stream;
    char *path;
    bool is_utf16;
    iconv_t decoder;
    char decoded[4]; // One character of a UTF-16 file, as UTF-8.
    size_t decoded_size, decoded_taken;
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
    // Without a byte-order mark, UTF-16 shows by the zero half of its first character.
    bool little = (a == 0xff && b == 0xfe) || (a > 0 && b == 0);
    if (!little && !(a == 0xfe && b == 0xff) && !(a == 0 && b > 0))
        return file;
    file->decoder = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    file->is_utf16 = (intptr_t)file->decoder != -1;
    if (file->is_utf16)
        return file;
    ls_error_set(error, LS_ERROR_SYSTEM, "%s: this system cannot decode UTF-16; save it as UTF-8",
                 file->path);
    ls_text_file_close(file);
    return NULL;
}

void ls_text_file_close(ls_text_file *file) {
    if (!file)
        return;
    if (file->stream != stdin)
        (void)fclose(file->stream);
    if (file->is_utf16)
        iconv_close(file->decoder);
    ls_buffer_free(&file->line);
    free(file->path);
    free(file);
}

static int32_t next_byte(ls_text_file *file) {
    int byte = file->first_taken < LS_COUNT_OF(file->first) ? file->first[file->first_taken++]
                                                            : getc_unlocked(file->stream);
    return byte == EOF ? END : byte;
}

// Converts one character at a time, so that a pipe is not read ahead, and an error has its line.
static int32_t next_utf8_byte(ls_text_file *file) {
    if (!file->is_utf16)
        return next_byte(file);
    char units[4];
    for (size_t size = 0; file->decoded_taken == file->decoded_size;) {
        int32_t byte = size < sizeof units ? next_byte(file) : END;
        if (byte == END)
            return size ? MALFORMED : END;
        units[size++] = (char)byte;
        char *from = units, *to = file->decoded;
        size_t from_left = size, to_left = sizeof file->decoded;
        if (iconv(file->decoder, &from, &from_left, &to, &to_left) == (size_t)-1 && errno != EINVAL)
            return MALFORMED;
        file->decoded_size = sizeof file->decoded - to_left;
        file->decoded_taken = 0;
    }
    return (uint8_t)file->decoded[file->decoded_taken++];
}

// Returns what ended the line.
static int32_t gather_line(ls_text_file *file) {
    file->line.size = 0;
    int32_t byte = next_utf8_byte(file);
    if (file->after_return && byte == '\n')
        byte = next_utf8_byte(file);
    for (; byte > 0 && byte != '\n' && byte != '\r' && file->line.size <= LS_MAX_LINE_BYTES;
         byte = next_utf8_byte(file))
        ls_write_u8(&file->line, (uint8_t)byte);
    file->after_return = byte == '\r';
    return byte;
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
