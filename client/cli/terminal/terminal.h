// Plays or watches any game in a terminal, from the hints in its schema.
#ifndef LS_TERMINAL_TERMINAL_H
#define LS_TERMINAL_TERMINAL_H

#include <lockstep/client.h>

// Returns when the player quits or the match ends, whose result it then prints; false for a
// refused or lost connection, or where there is no terminal. It sets the options' callbacks.
bool ls_terminal_play(ls_client_options options, ls_error *error);

#endif
