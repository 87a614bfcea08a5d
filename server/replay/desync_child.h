// The child process in which a server explains a simulating client's desync. It rebuilds the tick
// from the server's own recording, and exchanges these messages with the server through os/ipc.h.
#ifndef LS_REPLAY_DESYNC_CHILD_H
#define LS_REPLAY_DESYNC_CHILD_H

#include "os/ipc.h"
#include "replay/game_search.h"

enum {
    LS_IPC_CLAIM = 8,  // To the child: the client's report, and then each of its answers.
    LS_IPC_QUESTION,   // From the child, for the client.
    LS_IPC_EXPLANATION // From the child: a JSON object, whose "text" says the same in words.
};

// It first limits this process's time, memory and priority, which cannot be undone.
bool ls_desync_child_run(const char *recording, uint64_t tick, const ls_game_flags *flags,
                         ls_error *error);

#endif
