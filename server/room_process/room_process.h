// A room process runs one room with its recorder. It is the only place in a server where a game's
// rules run, and it talks to the front process only through room messages.
#ifndef LS_ROOM_PROCESS_ROOM_PROCESS_H
#define LS_ROOM_PROCESS_ROOM_PROCESS_H

#include "os/process.h"

// The hidden command that starts the template of all room processes. It must lead to
// ls_room_process_main. Its one operand is space for the label that `ps` shows.
#define LS_ROOM_COMMAND "internal-room"
#define LS_ROOM_TEMPLATE_LABEL "template                        "

int ls_room_process_main(int argc, char **argv);
// Runs a room on the calling thread, until it finishes or the other end of the channel closes.
void ls_room_process_run(ls_ipc_channel channel);

#endif
