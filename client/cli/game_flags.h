// The flags by which a client runs the game's code, and the games that they make known.
#ifndef LS_CLI_CLIENT_GAME_FLAGS_H
#define LS_CLI_CLIENT_GAME_FLAGS_H

#include "flags/flags.h"
#include <lockstep/client.h>
#include <lockstep/world.h>

// Start from all zeros.
typedef struct ls_client_game_flags {
    const char *game, *games;
    bool simulate, predict;
} ls_client_game_flags;

// clang-format off
#define LS_CLIENT_GAME_FLAGS(to)                                                                   \
    {"simulate", NULL, "Receive inputs in place of state, run the game, and check every hash.",    \
     .on = &(to)->simulate},                                                                       \
    {"predict", NULL, "Run ahead of the server, so that inputs show at once.",                     \
     .on = &(to)->predict},                                                                        \
    {"game", "NAME|PATH", "The game that the room must run: a name, or the path of a module.",     \
     .text = &(to)->game},                                                                         \
    {"games", "DIR", "A folder of modules, in which --simulate and --predict look for the game.",  \
     .text = &(to)->games}
// clang-format on

// Which game a room runs is not known beforehand, so a client offers each of these in turn.
// Start from all zeros.
typedef struct ls_game_list {
    const ls_game **games;
    ls_module **modules;
    uint32_t count, capacity, module_count, module_capacity;
} ls_game_list;

// Sets the options' simulator and predictor. The list stays empty if no flag needs a game. Close it
// after a failure too.
bool ls_game_list_open(ls_game_list *list, const ls_client_game_flags *flags,
                       ls_client_options *options, ls_error *error);
void ls_game_list_close(ls_game_list *list);

#endif
