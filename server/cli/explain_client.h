// The child process in which a server explains a simulating client's desync. It rebuilds the tick
// from the server's own recording, and talks to the server in notes on LS_CHILD_SOCKET.
#ifndef LS_CLI_EXPLAIN_CLIENT_H
#define LS_CLI_EXPLAIN_CLIENT_H

#include "cli/game_flags.h"

// It first limits this process's time, memory and priority, for good.
bool ls_explain_client(const char *recording, uint64_t tick, const ls_game_flags *flags,
                       ls_error *error);

#endif
