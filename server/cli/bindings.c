#include "cli/commands.h"
#include "cli/csharp.h"
#include "cli/game_flags.h"
#include "cli/output.h"

static bool print_csharp(const ls_game_flags *flags, const char *name_space, ls_error *error) {
    ls_found_game found;
    if (!ls_find_game(flags, &found, error))
        return false;
    ls_buffer out = {0};
    bool written = ls_write_csharp(found.schema, name_space, &out, error);
    if (written)
        ls_print_buffer(&out);
    ls_buffer_free(&out);
    ls_found_game_close(&found);
    return written;
}

int ls_command_bindings(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    bool csharp = false;
    const char *name_space = NULL;
    const ls_flag flags[] = {{"csharp", NULL, "Write C#, for .NET, Mono and Unity.", .on = &csharp},
                             {"namespace", "NAME",
                              "The namespace of the types. The default is the game's name.",
                              .text = &name_space},
                             LS_GAME_CHOICE_FLAGS(&shared),
                             {0}};
    ls_command_line line = {.command = "lockstep bindings",
                            .summary = "Prints a game's types as source code in another language.",
                            .example = "lockstep bindings --csharp --game skirmish > Skirmish.cs",
                            .flags = flags};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    int status = !csharp ? ls_command_misused(&line, "name the language, which is --csharp")
                 : print_csharp(&shared, name_space, &error) ? LS_EXIT_DONE
                                                             : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
