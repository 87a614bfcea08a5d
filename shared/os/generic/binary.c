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

uint32_t ls_binary_areas(const void *inside LS_UNUSED,
                         ls_binary_area areas[LS_MAX_BINARY_AREAS] LS_UNUSED) {
    return 0;
}

void ls_binary_variables(const void *inside LS_UNUSED, ls_buffer *variables LS_UNUSED) {}

bool ls_binary_libraries(const char *path LS_UNUSED, ls_buffer *names LS_UNUSED,
                         ls_buffer *folders LS_UNUSED, ls_error *error LS_UNUSED) {
    return true;
}

bool ls_binary_disassemble(const void *inside LS_UNUSED, ls_instruction_visitor *visit LS_UNUSED,
                           void *self LS_UNUSED) {
    return false;
}

void ls_binary_trap(const void *inside LS_UNUSED, uint64_t place LS_UNUSED,
                    void (*function)(int) LS_UNUSED) {}
