// What stands in for `serve`, `replay` and their child processes where the server is not built.
#include "cli/commands.h"
#include "flags/flags.h"
#include "replay/desync_child.h"
#include "room_process/room_process.h"
#include <stdio.h>

static int refuse(const char *command) {
    (void)fprintf(stderr,
                  "lockstep %s: this build has no server, which runs on Linux only. On another "
                  "system, use the container image: see docs/operating.md.\n",
                  command);
    return LS_EXIT_UNUSABLE;
}

int ls_command_serve(int argc LS_UNUSED, char **argv LS_UNUSED) { return refuse("serve"); }

int ls_command_replay(int argc LS_UNUSED, char **argv LS_UNUSED) { return refuse("replay"); }

bool ls_desync_child_run(const char *recording LS_UNUSED, uint64_t tick LS_UNUSED,
                         const ls_game_flags *flags LS_UNUSED, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "--client-tick is for `lockstep serve` alone");
}

int ls_command_probe(int argc LS_UNUSED, char **argv) { return refuse(argv[0]); }

int ls_room_process_main(int argc LS_UNUSED, char **argv) { return refuse(argv[0]); }
