// The client library's calls that concern no one client.
#include "base/memory.h"
#include <lockstep/client.h>

const char *ls_client_version(void) { return LS_VERSION; }

bool ls_client_set_hooks(const ls_hooks *hooks, ls_error *error) {
    return ls_replace_hooks(hooks, error);
}
