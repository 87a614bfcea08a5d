// Any number of clients on one thread, until they close, time runs out or a signal comes.
#ifndef LS_CLI_CLIENT_GROUP_H
#define LS_CLI_CLIENT_GROUP_H

#include "cli/game_flags.h"
#include "cli/join_flags.h"
#include "connection/internal.h"
#include <lockstep/world.h>

// Start from all zeros.
typedef struct ls_client_group_flags {
    ls_join_flags join;
    ls_client_game_flags game;
    uint64_t workers;
    double seconds;
    bool seconds_given, json;
} ls_client_group_flags;

// clang-format off
#define LS_CLIENT_GROUP_FLAGS(to)                                                                         \
    {"seconds", "S", "Leave after this long. The default is to stay until the match ends.",        \
     .decimal = &(to)->seconds, .most = 1000000000, .given = &(to)->seconds_given},                \
    LS_CLIENT_GAME_FLAGS(&(to)->game),                                                             \
    {"workers", "N", "Threads that simulate. The default is 1.",                                   \
     .number = &(to)->workers, .least = 1, .most = LS_MAX_WORKERS},                                \
    LS_JOIN_FLAGS(&(to)->join),                                                                    \
    {"json", NULL, "Print results as JSON Lines.", .on = &(to)->json}
// clang-format on

typedef struct ls_client_group_member {
    // The caller fills these in. The group adds the game.
    ls_client_options options;
    void (*start)(void *user, ls_client *client); // Before a new client's first poll. May be NULL.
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
    ls_game_list games;
    ls_pool *pool;
    bool told_refusal; // It has said why its members do not predict.
} ls_client_group;

// Gives each member the flags' options, for `address`. Close the group after a failure too.
bool ls_client_group_open(ls_client_group *group, const ls_client_group_flags *flags,
                          const char *address, uint32_t count, ls_error *error);
// False only if a client could not be started. The clients stay readable until the close.
bool ls_client_group_run(ls_client_group *group, ls_error *error);
void ls_client_group_close(ls_client_group *group);

#endif
