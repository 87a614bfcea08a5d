#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/join_flags.h"

#ifdef LS_HAVE_TERMINAL
#include "terminal/terminal.h"
#else
static bool ls_terminal_play(ls_client_options options LS_UNUSED, ls_error *error) {
    return LS_FAIL(
        error, LS_ERROR_INVALID,
        "this build has no terminal client, which needs Linux and -DLOCKSTEP_TERMINAL=ON");
}
#endif

static bool play(ls_client_options options, const ls_game_list *list, ls_error *error) {
    for (uint32_t i = 0;; i++) {
        options.game = list->count ? list->games[i] : NULL;
        if (ls_terminal_play(options, error))
            return true;
        if (error->status != LS_ERROR_VERSION || i + 1 >= list->count)
            return false;
    }
}

int ls_command_play(int argc, char **argv) {
    ls_join_flags chosen = {0};
    ls_client_game_flags game = {0};
    bool spectate = false;
    const ls_flag flags[] = {{"spectate", NULL, "Watch without taking a seat.", .on = &spectate},
                             LS_CLIENT_GAME_FLAGS(&game),
                             LS_JOIN_FLAGS(&chosen),
                             {0}};
    ls_command_line line = {
        .command = "lockstep-client play",
        .synopsis = "ADDRESS",
        .summary = "Plays or spectates in the terminal. The game's own keys come first; then:\n"
                   "  i j k l      move the cursor, and at the edge the view\n"
                   "  Enter, Tab   left and right click; Enter also selects your units in view\n"
                   "  + - c        zoom in, zoom out, centre\n"
                   "  x            stop: a direction is held until this or its opposite\n"
                   "  p [ ]        pause a replay, go back, go forward\n"
                   "  q, Ctrl-C    quit",
        .example = "lockstep-client play 127.0.0.1:7777 --name Ada",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_client_options options;
    ls_error error;
    bool done = ls_join_options(&chosen, line.operands.items[0], &options, &error);
    options.spectate = spectate;
    options.own_timeline = true;
    ls_game_list list = {0};
    done =
        done && ls_game_list_open(&list, &game, &options, &error) && play(options, &list, &error);
    ls_game_list_close(&list);
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
