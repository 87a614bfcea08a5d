#include "flags/flags.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "os/system.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { HELP_COLUMN = 26, HELP_WIDTH = 100 };

static void insert_text(ls_text_list *list, uint32_t place, const char *text) {
    LS_RESERVE(list->items, list->capacity, list->count + 1);
    memmove((void *)&list->items[place + 1], (const void *)&list->items[place],
            (list->count - place) * sizeof *list->items);
    list->items[place] = text;
    list->count++;
}

static void free_list(ls_text_list *list) {
    free((void *)list->items);
    *list = (ls_text_list){0};
}

// ---- Values.

static bool read_switch(const ls_flag *flag, const char *value, bool *on, ls_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < LS_COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *on = i % 2;
            return true;
        }
    }
    return LS_FAIL(error, LS_ERROR_INVALID, "--%s takes true or false, not '%s'", flag->name,
                   value);
}

static uint64_t most_of(const ls_flag *flag) { return flag->most ? flag->most : UINT64_MAX; }

static bool refuse_number(const ls_flag *flag, const char *value, ls_error *error) {
    const char *kind = flag->number ? "whole number" : "number";
    if (!flag->most)
        return LS_FAIL(error, LS_ERROR_INVALID, "--%s takes a %s of %" PRIu64 " or more, not '%s'",
                       flag->name, kind, flag->least, value);
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "--%s takes a %s from %" PRIu64 " to %" PRIu64 ", not '%s'", flag->name, kind,
                   flag->least, flag->most, value);
}

static bool read_number(const ls_flag *flag, const char *value, uint64_t *number, ls_error *error) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(value, &end, 10);
    // "5.0" is 5, but "5.000" may be five thousand.
    bool whole = !*end || strcmp(end, ".0") == 0 || strcmp(end, ".00") == 0;
    bool digits = value[0] >= '0' && value[0] <= '9';
    if (!digits || !whole || errno || *number < flag->least || *number > most_of(flag))
        return refuse_number(flag, value, error);
    return true;
}

static bool read_decimal(const ls_flag *flag, const char *value, double *decimal, ls_error *error) {
    char *end = NULL;
    *decimal = strtod(value, &end);
    if (end == value || *end || !isfinite(*decimal) || *decimal < (double)flag->least ||
        *decimal > (double)most_of(flag))
        return refuse_number(flag, value, error);
    return true;
}

static void write_choices(ls_buffer *out, const ls_flag *flag) {
    for (uint32_t i = 0; flag->choices[i]; i++)
        ls_write_format(out, "%s%s", i ? "|" : "", flag->choices[i]);
}

static bool read_choice(const ls_flag *flag, const char *value, uint32_t *choice, ls_error *error) {
    for (*choice = 0; flag->choices[*choice]; ++*choice)
        if (strcasecmp(value, flag->choices[*choice]) == 0)
            return true;
    ls_buffer choices = {0};
    write_choices(&choices, flag);
    ls_error_set(error, LS_ERROR_INVALID, "--%s takes %s, not '%s'", flag->name,
                 (const char *)choices.data, value);
    ls_buffer_free(&choices);
    return false;
}

// Checks the value of anything but a list, and stores it if `keep`.
static bool set_single(const ls_flag *flag, const char *value, bool keep, ls_error *error) {
    bool on = false;
    uint64_t number = 0;
    double decimal = 0;
    uint32_t choice = 0;
    if ((flag->on && !read_switch(flag, value, &on, error)) ||
        (flag->number && !read_number(flag, value, &number, error)) ||
        (flag->decimal && !read_decimal(flag, value, &decimal, error)) ||
        (flag->choice && !read_choice(flag, value, &choice, error)))
        return false;
    if (!keep)
        return true;
    if (flag->on)
        *flag->on = on;
    else if (flag->number)
        *flag->number = number;
    else if (flag->decimal)
        *flag->decimal = decimal;
    else if (flag->choice)
        *flag->choice = choice;
    else
        *flag->text = value;
    return true;
}

static bool refuse_empty(const ls_flag *flag, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "--%s needs a value", flag->name);
}

static bool set_parsed(ls_command_line *line, const ls_flag *flag, const char *value,
                       ls_error *error) {
    if (!*value)
        return refuse_empty(flag, error);
    if (flag->list)
        insert_text(flag->list, flag->list->count, value);
    else if (!set_single(flag, value, true, error))
        return false;
    line->parsed[flag - line->flags] = true;
    if (flag->given)
        *flag->given = true;
    return true;
}

static const ls_flag *find_flag(const ls_command_line *line, const char *name, size_t size,
                                ls_error *error) {
    char word[LS_MAX_NAME_BYTES + 1] = {0};
    for (size_t i = 0; i < ls_min_size(size, LS_MAX_NAME_BYTES); i++)
        word[i] = (char)(name[i] == '_' ? '-' : name[i]);
    ls_suggestion nearest = {.word = word};
    for (const ls_flag *flag = line->flags; flag->name; flag++) {
        LS_ASSERT(flag - line->flags < LS_MAX_FLAGS);
        if (strcmp(flag->name, word) == 0)
            return flag;
        ls_suggest(&nearest, flag->name);
    }
    ls_suggest(&nearest, "help");
    if (nearest.best)
        ls_error_set(error, LS_ERROR_INVALID, "there is no flag --%s; did you mean --%s?", word,
                     nearest.best);
    else
        ls_error_set(error, LS_ERROR_INVALID, "there is no flag --%s", word);
    return NULL;
}

// ---- Help.

// Writes `text` from HELP_COLUMN, after `used` columns of its first line.
static void print_wrapped(size_t used, const char *text) {
    if (used + 2 > HELP_COLUMN) {
        putchar('\n');
        used = 0;
    }
    while (*text) {
        size_t size = strlen(text);
        if (size > HELP_WIDTH - HELP_COLUMN) {
            size_t space = HELP_WIDTH - HELP_COLUMN;
            while (space && text[space] != ' ')
                space--;
            size = space ? space : size;
        }
        printf("%*s%.*s\n", (int)(HELP_COLUMN - used), "", (int)size, text);
        text += size + (text[size] == ' ');
        used = 0;
    }
}

static void print_flag(const ls_flag *flag) {
    ls_buffer text = {0};
    ls_write_format(&text, "  --%s", flag->name);
    if (flag->choice) {
        ls_write_text(&text, " ");
        write_choices(&text, flag);
    } else if (flag->placeholder) {
        ls_write_format(&text, " %s", flag->placeholder);
    }
    printf("%s", (const char *)text.data);
    size_t used = text.size;
    text.size = 0;
    ls_write_format(&text, "%s%s", flag->help, flag->required ? " Required." : "");
    if (flag->environment)
        ls_write_format(&text, " Also $%s.", flag->environment);
    print_wrapped(used, (const char *)text.data);
    ls_buffer_free(&text);
}

static void print_help(const ls_command_line *line) {
    printf("Usage: %s [flags]%s%s\n\n%s\n\nFlags:\n", line->command, line->synopsis ? " " : "",
           line->synopsis ? line->synopsis : "", line->summary);
    for (const ls_flag *flag = line->flags; flag->name; flag++)
        print_flag(flag);
    print_flag(&(ls_flag){.name = "help", .help = "Show this page."});
    printf("\nExample:\n  %s\n", line->example);
}

// ---- Parsing.

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

// Reads the flag at `*at`, and moves on to its value if that is the next word.
static bool read_flag(ls_command_line *line, int argc, char **argv, int *at, ls_error *error) {
    const char *word = argv[*at];
    const char *name = word + (word[1] == '-' ? 2 : 1);
    size_t size = strcspn(name, "=");
    const ls_flag *flag = find_flag(line, name, size, error);
    if (!flag)
        return false;
    if (word[1] != '-')
        return LS_FAIL(error, LS_ERROR_INVALID, "write --%s with two dashes", flag->name);
    if (name[size])
        return set_parsed(line, flag, name + size + 1, error);
    if (flag->on)
        return set_parsed(line, flag, "true", error);
    if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)
        return refuse_empty(flag, error);
    return set_parsed(line, flag, argv[++*at], error);
}

static bool read_words(ls_command_line *line, int argc, char **argv, ls_error *error) {
    bool flags_ended = false;
    for (int at = 1; at < argc; at++) {
        if (flags_ended || argv[at][0] != '-' || !argv[at][1])
            insert_text(&line->operands, line->operands.count, argv[at]);
        else if (strcmp(argv[at], "--") == 0)
            flags_ended = true;
        else if (!read_flag(line, argc, argv, &at, error))
            return false;
    }
    if (line->operands.count > line->most_operands)
        return LS_FAIL(error, LS_ERROR_INVALID, "did not expect '%s'",
                       line->operands.items[line->most_operands]);
    if (line->operands.count < line->least_operands)
        return LS_FAIL(error, LS_ERROR_INVALID, "missing %s", line->synopsis);
    return true;
}

static bool read_environment(ls_command_line *line, ls_error *error) {
    for (const ls_flag *flag = line->flags; flag->name; flag++) {
        if (line->parsed[flag - line->flags])
            continue;
        const char *value = flag->environment ? getenv(flag->environment) : NULL;
        // A Kubernetes Service named `lockstep` sets LOCKSTEP_PORT=udp://ADDRESS in every pod.
        if (value && *value && !(flag->number && strstr(value, "://"))) {
            if (!set_parsed(line, flag, value, error))
                return LS_FAIL_WITHIN(error, "$%s", flag->environment);
        } else if (flag->required) {
            return LS_FAIL(error, LS_ERROR_INVALID, "missing --%s", flag->name);
        }
    }
    return true;
}

static int print_version(const char *command) {
    printf("%.*s %s\n", (int)strcspn(command, " "), command, LS_VERSION);
    return LS_EXIT_DONE;
}

static FILE *diverted_results;

FILE *ls_results_stream(void) { return diverted_results ? diverted_results : stdout; }

static void divert_stdout_if_json(const ls_command_line *line) {
    const ls_flag *json = ls_command_line_find(line, "json");
    if (json && json->on && *json->on && !diverted_results)
        diverted_results = ls_divert_stdout();
}

bool ls_command_line_parse(ls_command_line *line, int argc, char **argv) {
    line->exit_status = LS_EXIT_DONE;
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (is_help(argv[at])) {
            print_help(line);
            return false;
        }
        if (strcmp(argv[at], "--version") == 0) {
            print_version(line->command);
            return false;
        }
    }
    ls_error error;
    if (read_words(line, argc, argv, &error) && read_environment(line, &error)) {
        divert_stdout_if_json(line);
        return true;
    }
    line->exit_status = ls_command_misused(line, "%s", error.message);
    ls_command_line_free(line);
    return false;
}

static bool is_copy(const ls_command_line *line, const char *text) {
    for (uint32_t i = 0; i < line->copies.count; i++)
        if (line->copies.items[i] == text)
            return true;
    return false;
}

bool ls_command_line_supply(ls_command_line *line, const char *name, const char *value,
                            ls_error *error) {
    const ls_flag *flag = find_flag(line, name, strlen(name), error);
    if (!flag)
        return false;
    if (!*value)
        return refuse_empty(flag, error);
    const char *copy = ls_copy_text(value);
    insert_text(&line->copies, line->copies.count, copy);
    if (flag->list) {
        uint32_t place = 0;
        while (place < flag->list->count && is_copy(line, flag->list->items[place]))
            place++;
        insert_text(flag->list, place, copy);
    } else if (!set_single(flag, copy, !line->parsed[flag - line->flags], error)) {
        return false;
    }
    if (flag->given)
        *flag->given = true;
    divert_stdout_if_json(line);
    return true;
}

const ls_flag *ls_command_line_find(const ls_command_line *line, const char *name) {
    return find_flag(line, name, strlen(name), NULL);
}

void ls_command_line_free(ls_command_line *line) {
    for (const ls_flag *flag = line->flags; flag->name; flag++)
        if (flag->list)
            free_list(flag->list);
    for (uint32_t i = 0; i < line->copies.count; i++)
        free((void *)line->copies.items[i]);
    free_list(&line->copies);
    free_list(&line->operands);
}

int ls_command_failed(const ls_command_line *line, const ls_error *error) {
    (void)fflush(ls_results_stream());
    (void)fprintf(stderr, "%s: %s\n", line->command, error->message);
    return error->status == LS_ERROR_REFUSED ? LS_EXIT_NO : LS_EXIT_UNUSABLE;
}

int ls_command_misused(const ls_command_line *line, const char *format, ...) {
    ls_error error;
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(&error, LS_ERROR_INVALID, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s: %s\nSee '%s --help'.\n", line->command, error.message,
                  line->command);
    return LS_EXIT_UNUSABLE;
}

// ---- Programs.

static void print_commands(FILE *out, const ls_program *program) {
    (void)fprintf(out, "Usage: %s COMMAND [flags]\n\n%s\n\nCommands:\n", program->name,
                  program->summary);
    for (const ls_subcommand *command = program->commands; command->name; command++)
        (void)fprintf(out, "  %-10s%s\n", command->name, command->summary);
    (void)fprintf(out, "\nExample:\n  %s\n\n'%s COMMAND --help' lists a command's flags.\n",
                  program->example, program->name);
}

static int run_command(const ls_program *program, int argc, char **argv) {
    ls_suggestion nearest = {.word = argv[0]};
    for (const ls_subcommand *command = program->commands; command->name; command++) {
        if (strcmp(command->name, argv[0]) == 0)
            return command->run(argc, argv);
        ls_suggest(&nearest, command->name);
    }
    ls_suggest(&nearest, "--help");
    ls_suggest(&nearest, "--version");
    const ls_command_line line = {.command = program->name};
    if (nearest.best)
        return ls_command_misused(&line, "there is no command '%s'; did you mean '%s'?", argv[0],
                                  nearest.best);
    return ls_command_misused(&line, "there is no command '%s'", argv[0]);
}

static int dispatch(const ls_program *program, int argc, char **argv) {
    if (argc < 2) {
        print_commands(stderr, program);
        return LS_EXIT_UNUSABLE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_version(program->name);
    if (!is_help(argv[1]) && strcmp(argv[1], "help") != 0)
        return run_command(program, argc - 1, argv + 1);
    if (argc > 2) {
        char help[] = "--help";
        return run_command(program, 2, (char *[]){argv[2], help, NULL});
    }
    print_commands(stdout, program);
    return LS_EXIT_DONE;
}

int ls_program_main(const ls_program *program, int argc, char **argv) {
    int status = dispatch(program, argc, argv);
    if (fflush(ls_results_stream()) == 0 && !ferror(ls_results_stream()))
        return status;
    (void)fprintf(stderr, "%s: could not write all of the output\n", program->name);
    return LS_EXIT_UNUSABLE;
}
