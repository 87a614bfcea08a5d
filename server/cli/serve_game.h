// How `serve` comes by its game: through a probe, or with --in-process by loading it.
#ifndef LS_CLI_SERVE_GAME_H
#define LS_CLI_SERVE_GAME_H

#include "cli/game_flags.h"
#include "host/host.h"

// Start from all zeros. It must outlive the host.
typedef struct ls_serve_game {
    ls_found_game found; // Only with --in-process.
    char **arguments;    // The probe's, ending with NULL.
    uint32_t argument_count, argument_capacity;
} ls_serve_game;

// Sets the options' `game` and `probe_arguments`.
bool ls_serve_game_open(ls_serve_game *game, const ls_game_flags *flags, ls_host_options *options,
                        ls_error *error);
void ls_serve_game_close(ls_serve_game *game);

#endif
