#include "cli/config.h"

#include "base/buffer.h"
#include "base/numbers.h"
#include "flags/text_file.h"
#include <ini.h>
#include <inttypes.h>
#include <jansson.h>
#include <pwd.h>
#include <strings.h>
#include <unistd.h>

typedef struct config {
    ls_command_line *line;
    ls_text_file *file;
    ls_error error; // The first.
    int line_bytes; // The size of inih's buffer for a line.
    // The line without its comment, or empty if it leaves a quote open. inih would cut it at a " ;"
    // inside quotes too.
    ls_buffer whole_line;
    json_t *lines_by_key;
    ls_buffer *warnings;
} config;

// A comment starts a line or follows a space, outside quotes. inih knows only the one with ";",
// and would make a "#" and its words part of the value.
static size_t before_comment(const char *line, bool *quote_is_open) {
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
    *quote_is_open = quote;
    while (at && (line[at - 1] == ' ' || line[at - 1] == '\t'))
        at--;
    return at;
}

static char *next_line(char *out, int capacity, void *data) {
    config *self = data;
    // After a line that fills its buffer, inih r59 asks for the rest with a smaller one.
    if (capacity < self->line_bytes)
        return NULL;
    self->line_bytes = capacity;
    const char *line = NULL;
    if (self->error.status != LS_OK || !ls_text_file_next(self->file, &line, &self->error) || !line)
        return NULL;
    // To inih, an indented line would continue the value before it.
    line += strspn(line, " \t");
    bool quote_is_open;
    size_t length = before_comment(line, &quote_is_open);
    // And it would cut a long line without a word.
    if (length >= (size_t)capacity) {
        ls_error_set(&self->error, LS_ERROR_LIMIT, "a line may have %d bytes", capacity - 1);
        ls_text_file_blame(self->file, ls_text_file_line(self->file), &self->error);
        return NULL;
    }
    self->whole_line.size = 0;
    ls_write_format(&self->whole_line, "%.*s", quote_is_open ? 0 : (int)length, line);
    out[length] = 0;
    return memcpy(out, line, length);
}

static bool takes_path(const ls_flag *flag) {
    const char *kind = flag && flag->placeholder ? flag->placeholder : "";
    return strstr(kind, "FILE") || strstr(kind, "DIR") || strstr(kind, "PATH");
}

// As a shell does, for `~/folder` and `~user/folder`. Returns how many bytes it has replaced.
static size_t write_home(ls_buffer *out, const char *path, size_t size) {
    if (!size || *path != '~')
        return 0;
    size_t length = ls_min_size(strcspn(path, "/"), size);
    const char *home = length == 1 ? getenv("HOME") : NULL;
    if (!home || !*home) {
        ls_buffer name = {0};
        ls_write_format(&name, "%.*s", (int)length - 1, path + 1);
        const struct passwd *user = name.size ? getpwnam((char *)name.data) : getpwuid(getuid());
        home = user ? user->pw_dir : NULL;
        ls_buffer_free(&name);
    }
    ls_write_text(out, home ? home : "");
    return home ? length : 0;
}

// It is no error, since release 1.0.0 took such a file.
static void warn_if_repeated(config *self, const char *kind, const char *name) {
    uint64_t line = ls_text_file_line(self->file);
    ls_buffer key = {0};
    ls_write_format(&key, "the %s `%s`", kind, name);
    json_int_t earlier = json_integer_value(json_object_get(self->lines_by_key, (char *)key.data));
    json_object_set_new(self->lines_by_key, (char *)key.data, json_integer((json_int_t)line));
    if (earlier) {
        ls_error warning;
        ls_error_set(&warning, LS_ERROR_INVALID, "%s is on line %" PRId64 " too, and this one wins",
                     (char *)key.data, (int64_t)earlier);
        ls_text_file_blame(self->file, line, &warning);
        ls_write_bytes(self->warnings, warning.message, strlen(warning.message) + 1);
    }
    ls_buffer_free(&key);
}

static int take_pair(void *data, const char *section, const char *key, const char *value) {
    config *self = data;
    bool is_setting = strcasecmp(section, "settings") == 0;
    const ls_flag *flag = is_setting ? NULL : ls_command_line_find(self->line, key);
    if (is_setting || (flag && !flag->list))
        warn_if_repeated(self, flag ? "key" : "setting", flag ? flag->name : key);
    const char *separator = strpbrk((const char *)self->whole_line.data, "=:");
    if (separator)
        value = separator + 1 + strspn(separator + 1, " \t");
    size_t length = strlen(value);
    if (length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value) {
        value++;
        length -= 2;
    }
    ls_buffer text = {0};
    if (is_setting)
        ls_write_format(&text, "%s=", key);
    size_t replaced = takes_path(flag) ? write_home(&text, value, length) : 0;
    ls_write_format(&text, "%.*s", (int)(length - replaced), value + replaced);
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

bool ls_config_read(const char *path, ls_command_line *line, ls_buffer *warnings, ls_error *error) {
    config self = {.line = line, .file = ls_text_file_open(path, error), .warnings = warnings};
    if (!self.file)
        return false;
    self.lines_by_key = json_object();
    int malformed_line = ini_parse_stream(next_line, &self, take_pair, &self);
    if (malformed_line > 0) {
        ls_error_set(&self.error, LS_ERROR_INVALID, "expected `key = value` or `[section]`");
        ls_text_file_blame(self.file, (uint64_t)malformed_line, &self.error);
    }
    ls_text_file_close(self.file);
    ls_buffer_free(&self.whole_line);
    json_decref(self.lines_by_key);
    if (self.error.status != LS_OK && error)
        *error = self.error;
    return self.error.status == LS_OK;
}
