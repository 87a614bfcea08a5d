// What the commands share that open one recording, and may simulate it.
#ifndef LS_CLI_RECORDING_COMMAND_H
#define LS_CLI_RECORDING_COMMAND_H

#include "flags/flags.h"
#include "replay/opened_recording.h"

typedef bool ls_recording_action(const void *flags, ls_opened_recording *opened, ls_error *error);

// Parses the line, opens its one operand and acts on it. Returns the exit status, which is
// LS_EXIT_NO where the game fails.
int ls_run_on_recording(ls_command_line *line, int argc, char **argv, ls_recording_action *action,
                        const void *flags);

#endif
