// The engine library's calls that concern no one world.
#include "base/memory.h"
#include "sim/state.h"
#include <stdio.h>

const char *ls_version(void) { return LS_VERSION; }

bool ls_set_hooks(const ls_hooks *hooks, ls_error *error) { return ls_replace_hooks(hooks, error); }

// Most functions that read a world have no ls_error, and none could go on.
void ls_refuse_other_release(const char *stamp) {
    char message[256];
    // A world of 1.0.0 starts with a pointer.
    (void)snprintf(message, sizeof message,
                   "the engine library of release " LS_VERSION
                   " was given a world of release %.14s; "
                   "use the engine and client libraries of one release",
                   memcmp(stamp, "ls", 2) == 0 ? stamp + 2 : "1.0.0");
    ls_die(__FILE__, __LINE__, message);
}
