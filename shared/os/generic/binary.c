#include "os/binary.h"

bool ls_binary_imports(const void *inside LS_UNUSED, ls_buffer *names LS_UNUSED,
                       ls_error *error LS_UNUSED) {
    return true;
}

void ls_binary_redirect(const void *inside LS_UNUSED, const char *name LS_UNUSED,
                        void (*function)(void) LS_UNUSED) {}

bool ls_binary_build_notes(const void *inside LS_UNUSED, ls_buffer *tools LS_UNUSED,
                           ls_buffer *flags LS_UNUSED) {
    return false;
}
