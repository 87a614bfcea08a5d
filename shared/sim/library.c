// The engine library's calls that concern no one world.
#include "base/memory.h"
#include <lockstep/world.h>

const char *ls_version(void) { return LS_VERSION; }

bool ls_set_hooks(const ls_hooks *hooks, ls_error *error) { return ls_replace_hooks(hooks, error); }
