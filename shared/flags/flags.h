// The command line of both programs: a table of commands, and for each a table of flags.
#ifndef LS_FLAGS_FLAGS_H
#define LS_FLAGS_FLAGS_H

#include "base/error.h"
#include <stdio.h>

enum ls_exit {
    LS_EXIT_DONE = 0,
    LS_EXIT_NO = 1,      // A divergence, a failed check, a refused or lost connection.
    LS_EXIT_UNUSABLE = 2 // Bad usage, or a file that cannot be used.
};

typedef struct ls_text_list {
    const char **items;
    uint32_t count, capacity;
} ls_text_list;

// Exactly one of the pointers under "Where the value goes" is set, and gives the flag its kind.
// What it points at beforehand is the default. Texts last until ls_command_line_free.
typedef struct ls_flag {
    const char *name;        // "tick-rate", with no dashes in front.
    const char *placeholder; // "HZ". NULL for a switch or a choice.
    const char *help;        // A sentence, which should give the default.

    // Where the value goes.
    bool *on;           // A switch: --name, or --name=true|false|yes|no|on|off|1|0.
    const char **text;  // Never empty.
    uint64_t *number;   // A whole number from `least` to `most`.
    double *decimal;    // A number from `least` to `most`.
    uint32_t *choice;   // A place in `choices`.
    ls_text_list *list; // The flag may repeat.

    uint64_t least, most;       // A `most` of 0 means no limit.
    const char *const *choices; // Ends with NULL.
    const char *environment;    // A variable that is read when the flag is absent, or NULL.
    bool *given;                // Set once any source gives a value. May be NULL.
    bool required;
} ls_flag;

#define LS_MAX_FLAGS 128

typedef struct ls_command_line {
    const char *command;  // "lockstep verify"
    const char *synopsis; // What follows the flags: "FILE|DIR...", or NULL.
    const char *summary;
    const char *example;
    const ls_flag *flags; // Ends with {0}.
    uint32_t least_operands, most_operands;

    // Filled by parsing.
    ls_text_list operands;
    int exit_status;
    ls_text_list copies;       // Private.
    bool parsed[LS_MAX_FLAGS]; // Private.
} ls_command_line;

// Reads argv[1] onward, then the environment. False means that the command is over, with
// `exit_status`: help or an error has been printed, and the line has been freed.
bool ls_command_line_parse(ls_command_line *line, int argc, char **argv);

// After parsing, gives a flag a value from a file such as an INI. The value is checked and copied,
// but the command line and the environment win; a list gets it before their items. '_' in the name
// reads as '-'. The error has the nearest name, and the caller adds the file and the line.
bool ls_command_line_supply(ls_command_line *line, const char *name, const char *value,
                            ls_error *error);

// The flag that such a name gives, or NULL.
const ls_flag *ls_command_line_find(const ls_command_line *line, const char *name);

void ls_command_line_free(ls_command_line *line);

// Where a command prints its results. It leads to the program's standard output. Once the switch
// `json` is on, stdout itself leads to stderr, so that what a game prints cannot spoil the JSON.
FILE *ls_results_stream(void);

// Print "<command>: <message>" to stderr. Both return LS_EXIT_UNUSABLE, but for an error of
// LS_ERROR_REFUSED, which gives LS_EXIT_NO.
int ls_command_failed(const ls_command_line *line, const ls_error *error);
LS_PRINTF(2, 3) int ls_command_misused(const ls_command_line *line, const char *format, ...);

typedef struct ls_subcommand {
    const char *name, *summary;
    int (*run)(int argc, char **argv); // argv[0] is the command's name. Returns the exit status.
} ls_subcommand;

typedef struct ls_program {
    const char *name, *summary, *example;
    const ls_subcommand *commands; // Ends with {0}.
} ls_program;

// All of a main function: --help, `help COMMAND`, --version, the nearest name for a misspelt
// command, and a check that stdout was written.
int ls_program_main(const ls_program *program, int argc, char **argv);

#endif
