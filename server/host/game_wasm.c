#include "host/game_wasm.h"

#include "os/folder.h"

static bool has_hidden_data(const ls_schema *schema) {
    for (uint32_t i = 0; i < schema->type_count; i++)
        if (schema->types[i].role == LS_ROLE_DATA && (schema->types[i].flags & LS_HIDDEN))
            return true;
    return false;
}

ls_game_wasm ls_game_wasm_find(const ls_host_options *options, const ls_served_game *game) {
    if (options->http.no_wasm)
        return (ls_game_wasm){.why_not = "the server runs with --no-wasm"};
    if (!game->predicts)
        return (ls_game_wasm){.why_not = "the game marks no system as (predicted)"};
    if (!options->http.wasm && has_hidden_data(game->schema))
        return (ls_game_wasm){.why_not = "the game has hidden data, which its .wasm file may hold; "
                                         "--wasm FILE serves it all the same"};
    const char *path = options->http.wasm ? options->http.wasm : game->wasm_path;
    bool exists = ls_status_of_path(path, true).kind == LS_PATH_FILE;
    return (ls_game_wasm){path, exists ? NULL : "the server has no .wasm file of the game"};
}

void ls_game_wasm_report(const ls_host_options *options, const ls_served_game *game) {
    ls_game_wasm wasm = ls_game_wasm_find(options, game);
    if (!wasm.why_not)
        ls_log(options->logger, LS_LOG_INFO, "the page predicts with %s", wasm.path);
    else if (!wasm.path)
        ls_log(options->logger, LS_LOG_INFO, "the page does not predict: %s", wasm.why_not);
    else
        ls_log(options->logger, options->http.wasm ? LS_LOG_WARNING : LS_LOG_INFO,
               "the page does not predict until there is a file %s; web.md says how to build it",
               wasm.path);
}
