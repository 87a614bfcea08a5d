// The engine's module loader, under the client library's names.
#include "connection/internal.h"
#include <lockstep/bindings.h>
#include <lockstep/world.h>

ls_module *ls_client_module_open(const char *path, ls_error *error) {
    return LS_GIVEN(path, error) ? ls_module_open(path, error) : NULL;
}

const ls_game *ls_client_module_game(const ls_module *module) {
    return module ? ls_module_game(module) : NULL;
}

void ls_client_module_close(ls_module *module) { ls_module_close(module); }
