// The game's WebAssembly file, with which the page predicts. It is looked for at each request, so
// it may be built or replaced while the server runs.
#ifndef LS_HOST_GAME_WASM_H
#define LS_HOST_GAME_WASM_H

#include "host/host.h"

typedef struct ls_game_wasm {
    const char *path;    // Where it is looked for, or NULL if it would not be served.
    const char *why_not; // NULL if it is served. It names no path, so anyone may be told.
} ls_game_wasm;

ls_game_wasm ls_game_wasm_find(const ls_host_options *options, const ls_served_game *game);
// Tells the operator whether the page predicts, and if not, what would make it.
void ls_game_wasm_report(const ls_host_options *options, const ls_served_game *game);

#endif
