// Child processes that can load a module which was built with AddressSanitizer.
#ifndef LS_OS_SANITIZER_H
#define LS_OS_SANITIZER_H

#include "os/process.h"
#include <stdio.h>

bool ls_sanitizer_can_run(void);
// As ls_process_start, but the sanitizer's runtime that `module` needs is loaded first, and the
// child's stdout and stderr go to `output`. No other thread may be running.
bool ls_sanitizer_start(ls_process *process, const ls_process_options *options, const char *module,
                        FILE *output, ls_error *error);

#endif
