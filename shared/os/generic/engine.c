#include "os/engine.h"

#include <stddef.h>

// Only Linux has an engine library that is too old to check a world for itself.
const char *ls_loaded_engine_release(void) { return NULL; }
