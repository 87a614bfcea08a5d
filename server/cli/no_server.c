// What stands in for `serve` and `replay` where the server is not built.
#include "cli/commands.h"
#include "flags/flags.h"
#include <stdio.h>

static int refuse(const char *command) {
    (void)fprintf(stderr,
                  "lockstep %s: this build has no server, which runs on Linux only. On another "
                  "system, use the container image: see docs/containers.md.\n",
                  command);
    return LS_EXIT_UNUSABLE;
}

int ls_command_serve(int argc LS_UNUSED, char **argv LS_UNUSED) { return refuse("serve"); }

int ls_command_replay(int argc LS_UNUSED, char **argv LS_UNUSED) { return refuse("replay"); }
