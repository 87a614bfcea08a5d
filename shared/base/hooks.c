#include "base/hooks.h"

#include <stdio.h>

ls_hooks ls_installed_hooks;

void ls_log_to_embedder(const char *message) {
    if (ls_installed_hooks.log)
        ls_installed_hooks.log(ls_installed_hooks.user, message);
    else
        (void)fprintf(stderr, "lockstep: %s\n", message);
}
