// Any number of clients on one thread, until they close, time runs out or a signal comes.
#ifndef LS_CLI_CLIENT_GROUP_H
#define LS_CLI_CLIENT_GROUP_H

#include "cli/join_flags.h"
#include "connection/internal.h"
#include <lockstep/world.h>

// Start from all zeros.
typedef struct ls_client_group_flags {
    ls_join_flags join;
    const char *game, *games;
    uint64_t workers;
    double seconds;
    bool seconds_given, simulate, json;
} ls_client_group_flags;

// clang-format off
#define LS_CLIENT_GROUP_FLAGS(to)                                                                         \
    {"seconds", "S", "Leave after this long. The default is to stay until the match ends.",        \
     .decimal = &(to)->seconds, .most = 1000000000, .given = &(to)->seconds_given},                \
    {"simulate", NULL, "Receive inputs in place of state, run the game, and check every hash.",    \
     .on = &(to)->simulate},                                                                       \
    {"game", "NAME|PATH", "The game that the room must run: a name, or the path of a module.",     \
     .text = &(to)->game},                                                                         \
    {"games", "DIR", "A folder of modules, among which --simulate looks for the room's game.",     \
     .text = &(to)->games},                                                                        \
    {"workers", "N", "Threads that simulate. The default is 1.",                                   \
     .number = &(to)->workers, .least = 1, .most = LS_MAX_WORKERS},                                \
    LS_JOIN_FLAGS(&(to)->join),                                                                    \
    {"json", NULL, "Print results as JSON Lines.", .on = &(to)->json}
// clang-format on

typedef struct ls_client_group_member {
    // The caller fills these in. The group adds the game.
    ls_client_options options;
    char address[384], name[LS_MAX_PLAYER_NAME_BYTES + 2];

    ls_client *client;
    uint32_t game;   // The index, in the group's games, of the one that it is trying.
    uint64_t due_ns; // Of its next poll.
    bool closed;
    ls_error error; // Once closed.
} ls_client_group_member;

typedef struct ls_client_group {
    const ls_client_group_flags *flags;
    ls_client_group_member *members;
    uint32_t count;
    bool stop; // A callback may set it.
    // Which game a room runs is not known beforehand, so a simulating client offers each in turn.
    const ls_game **games;
    ls_module **modules;
    uint32_t game_count, game_capacity, module_count, module_capacity;
    ls_pool *pool;
} ls_client_group;

// Gives each member the flags' options, for `address`. Close the group after a failure too.
bool ls_client_group_open(ls_client_group *group, const ls_client_group_flags *flags,
                          const char *address, uint32_t count, ls_error *error);
// False only if a client could not be started. The clients stay readable until the close.
bool ls_client_group_run(ls_client_group *group, ls_error *error);
void ls_client_group_close(ls_client_group *group);

#endif
