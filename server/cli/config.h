// An INI file that gives flags their values.
#ifndef LS_CLI_CONFIG_H
#define LS_CLI_CONFIG_H

#include "flags/flags.h"

// Each key is a flag's name. Sections only group them, but for [settings], whose keys are the
// game's own, as for --set. The command line and the environment win.
bool ls_config_read(const char *path, ls_command_line *line, ls_error *error);

#endif
