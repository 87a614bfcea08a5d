#include "os/system.h"

#include "os/native.h"

#ifdef _WIN32
#define SYSTEM_NAME "Windows"
#else
#define SYSTEM_NAME "macOS"
#endif

bool ls_system_has(ls_system_feature feature LS_UNUSED) { return false; }

void ls_poison_heap(uint8_t byte LS_UNUSED) {}

#ifdef __aarch64__
void ls_describe_machine(ls_buffer *out) { ls_write_text(out, "arm64 (" SYSTEM_NAME ")"); }

bool ls_native_floats_trap(void) {
    enum { TRAPS_ENABLED = 0x9f00 };
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control & TRAPS_ENABLED;
}
#else
void ls_describe_machine(ls_buffer *out) { ls_write_text(out, "x86_64 (" SYSTEM_NAME ")"); }

bool ls_native_floats_trap(void) {
    enum { TRAPS_MASKED = 0x1f80 };
    return ~__builtin_ia32_stmxcsr() & TRAPS_MASKED;
}
#endif
