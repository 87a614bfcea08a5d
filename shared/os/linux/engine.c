#include "os/engine.h"

#include <dlfcn.h>
#include <string.h>

const char *ls_loaded_engine_release(void) {
    void *symbol = dlsym(RTLD_DEFAULT, "ls_version");
    if (!symbol) // The first release has no such function.
        return dlsym(RTLD_DEFAULT, "ls_world_create") ? "1.0.0 (without ls_version)" : NULL;
    const char *(*version)(void);
    memcpy((void *)&version, (const void *)&symbol, sizeof version);
    return version();
}
