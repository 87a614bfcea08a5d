// Where the files lie that are installed with this program.
#ifndef LS_CLI_PACKAGE_H
#define LS_CLI_PACKAGE_H

#include "os/folder.h"
#include "os/system.h"
#include <stdlib.h>

// The folder above the program's bin/, installed or in a build folder, for free().
static inline char *ls_package_folder(void) {
    char *program = ls_program_path();
    char *bin = ls_path_parent(program ? program : "/usr/bin/lockstep");
    char *prefix = ls_path_parent(bin);
    free(bin);
    free(program);
    return prefix;
}

#endif
