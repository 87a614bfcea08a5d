#include "cli/config.h"

#include "base/buffer.h"
#include "flags/text_file.h"
#include <ini.h>
#include <strings.h>

typedef struct config {
    ls_command_line *line;
    ls_text_file *file;
    ls_error error; // The first.
    int line_room;  // The size of inih's buffer for a line.
} config;

// A comment starts a line or follows a space, outside quotes. inih knows only the one with ";",
// and would make a "#" and its words part of the value.
static size_t before_comment(const char *line) {
    char quote = 0;
    size_t at = 0;
    for (; line[at]; at++) {
        bool after_space = !at || line[at - 1] == ' ' || line[at - 1] == '\t';
        if (quote && line[at] == quote)
            quote = 0;
        else if (!quote && after_space && (line[at] == '#' || line[at] == ';'))
            break;
        else if (!quote && (after_space || line[at - 1] == '=') && strchr("\"'", line[at]))
            quote = line[at];
    }
    return at;
}

static char *next_line(char *out, int room, void *data) {
    config *self = data;
    // After a line that fills its buffer, inih r59 asks for the rest with a smaller one.
    if (room < self->line_room)
        return NULL;
    self->line_room = room;
    const char *line = NULL;
    if (self->error.status != LS_OK || !ls_text_file_next(self->file, &line, &self->error) || !line)
        return NULL;
    // To inih, an indented line would continue the value before it.
    line += strspn(line, " \t");
    size_t length = before_comment(line);
    // And it would cut a long line without a word.
    if (length >= (size_t)room) {
        ls_error_set(&self->error, LS_ERROR_LIMIT, "a line may have %d bytes", room - 1);
        ls_text_file_blame(self->file, ls_text_file_line(self->file), &self->error);
        return NULL;
    }
    out[length] = 0;
    return memcpy(out, line, length);
}

static int take_pair(void *data, const char *section, const char *key, const char *value) {
    config *self = data;
    bool is_setting = strcasecmp(section, "settings") == 0;
    ls_buffer text = {0};
    if (is_setting)
        ls_write_format(&text, "%s=", key);
    size_t length = strlen(value);
    if (length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value)
        ls_write_format(&text, "%.*s", (int)length - 2, value + 1);
    else
        ls_write_text(&text, value);
    if (!is_setting && strcmp(key, "config") == 0)
        ls_error_set(&self->error, LS_ERROR_INVALID, "one config file cannot name another");
    else
        ls_command_line_supply(self->line, is_setting ? "set" : key, (char *)text.data,
                               &self->error);
    if (self->error.status != LS_OK)
        ls_text_file_blame(self->file, ls_text_file_line(self->file), &self->error);
    ls_buffer_free(&text);
    return 1;
}

bool ls_config_read(const char *path, ls_command_line *line, ls_error *error) {
    config self = {.line = line, .file = ls_text_file_open(path, error)};
    if (!self.file)
        return false;
    int malformed_line = ini_parse_stream(next_line, &self, take_pair, &self);
    if (malformed_line > 0) {
        ls_error_set(&self.error, LS_ERROR_INVALID, "expected `key = value` or `[section]`");
        ls_text_file_blame(self.file, (uint64_t)malformed_line, &self.error);
    }
    ls_text_file_close(self.file);
    if (self.error.status != LS_OK && error)
        *error = self.error;
    return self.error.status == LS_OK;
}
