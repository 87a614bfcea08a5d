#include "os/sanitizer.h"

bool ls_sanitizer_can_run(void) { return false; }

bool ls_sanitizer_start(ls_process *process LS_UNUSED, const ls_process_options *options LS_UNUSED,
                        const char *module LS_UNUSED, FILE *output LS_UNUSED, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_SYSTEM, "this system cannot load a sanitized module");
}
