// What `serve` is told, from its flags, the environment and its config file.
#ifndef LS_CLI_SERVE_FLAGS_H
#define LS_CLI_SERVE_FLAGS_H

#include "cli/game_flags.h"
#include "cli/hosting.h"

typedef struct ls_serve_flags {
    ls_game_flags shared;
    ls_hosting hosting; // Its options are filled in from the flags.
    const char *key_file, *join_key_file, *admin_token_file, *webhook_key_file;
    bool resume;
    ls_flag table[LS_MAX_FLAGS];
    ls_command_line line;
} ls_serve_flags;

// As ls_command_line_parse: false means that the command is over, with `line.exit_status`.
bool ls_serve_flags_parse(ls_serve_flags *flags, int argc, char **argv);

#endif
