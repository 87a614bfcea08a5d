// An INI file that gives flags their values.
#ifndef LS_CLI_CONFIG_H
#define LS_CLI_CONFIG_H

#include "base/buffer.h"
#include "flags/flags.h"

// Each key is a flag's name. Sections only group them, but for [settings], whose keys are the
// game's own, as for --set. The command line and the environment win. It appends its warnings, each
// with a terminator.
bool ls_config_read(const char *path, ls_command_line *line, ls_buffer *warnings, ls_error *error);

#endif
