// A room process runs one room with its recorder. It is the only place in a server where a game's
// rules run, and it talks to the front process only through room messages.
#ifndef LS_ROOM_PROCESS_ROOM_PROCESS_H
#define LS_ROOM_PROCESS_ROOM_PROCESS_H

#include "os/process.h"

// The hidden command that a room process is started with. It must lead to ls_room_process_main.
#define LS_ROOM_COMMAND "internal-room"

int ls_room_process_main(void);
// Runs a room on the calling thread, until it finishes or the other end of the channel closes.
void ls_room_process_run(ls_ipc_channel channel);

#endif
