#include "flags/text_file.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include "os/os_error.h"
#include "os/utf16.h"
#include <inttypes.h>
#include <stdio.h>

enum { END = -1, MALFORMED = -2 };

struct ls_text_file {
    FILE *stream;
    char *path;
    bool is_utf16, is_little_endian;
    int first[2]; // The bytes that were read to find the encoding.
    unsigned first_taken;
    bool after_return;
    uint64_t line_number;
    ls_buffer line, units; // `units` is the line of a UTF-16 file, before it is converted.
};

ls_text_file *ls_text_file_open(const char *path, ls_error *error) {
    bool standard = strcmp(path, "-") == 0;
    FILE *stream = standard ? stdin : ls_open_stream(path);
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
    file->is_little_endian = (a == 0xff && b == 0xfe) || (a > 0 && b == 0);
    file->is_utf16 = file->is_little_endian || (a == 0xfe && b == 0xff) || (a == 0 && b > 0);
    return file;
}

void ls_text_file_close(ls_text_file *file) {
    if (!file)
        return;
    if (file->stream != stdin)
        (void)fclose(file->stream);
    ls_buffer_free(&file->units);
    ls_buffer_free(&file->line);
    free(file->path);
    free(file);
}

static int32_t next_byte(ls_text_file *file) {
    int byte = file->first_taken < LS_COUNT_OF(file->first) ? file->first[file->first_taken++]
                                                            : getc_unlocked(file->stream);
    return byte == EOF ? END : byte;
}

// A byte, or two of a UTF-16 file.
static int32_t next_unit(ls_text_file *file) {
    int32_t first = next_byte(file);
    if (!file->is_utf16 || first == END)
        return first;
    int32_t second = next_byte(file);
    if (second == END)
        return MALFORMED;
    return file->is_little_endian ? second << 8 | first : first << 8 | second;
}

// Returns what ended the line. Converting a line at a time gives an error its line.
static int32_t gather_line(ls_text_file *file) {
    file->line.size = file->units.size = 0;
    int32_t unit = next_unit(file);
    if (file->after_return && unit == '\n')
        unit = next_unit(file);
    for (size_t count = 0; unit > 0 && unit != '\n' && unit != '\r' && count <= LS_MAX_LINE_BYTES;
         unit = next_unit(file), count++) {
        if (file->is_utf16)
            ls_write_u16(&file->units, (uint16_t)unit);
        else
            ls_write_u8(&file->line, (uint8_t)unit);
    }
    file->after_return = unit == '\r';
    return ls_write_from_utf16(&file->line, ls_buffer_bytes(&file->units)) ? unit : MALFORMED;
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
        *line = text + ls_utf8_mark_size(text, size);
        return true;
    }
    return ls_text_file_blame(file, file->line_number, error);
}

uint64_t ls_text_file_line(const ls_text_file *file) { return file->line_number; }

bool ls_text_file_blame(const ls_text_file *file, uint64_t line, ls_error *error) {
    return LS_FAIL_WITHIN(error, "%s: line %" PRIu64, file->path, line);
}
