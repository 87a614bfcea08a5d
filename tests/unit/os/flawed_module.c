// A module with the one flaw that its build defines, or with none.
#include <lockstep/game.h>

#include <fenv.h>

#ifdef FLAW_rounding
__attribute__((constructor)) static void round_upward(void) { (void)fesetround(FE_UPWARD); }
#endif

#ifdef FLAW_flush
// What the start-up code that -ffast-math links in does.
__attribute__((constructor)) static void flush_to_zero(void) {
#ifdef __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(1) << 24));
#else
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
}
#endif

#ifdef FLAW_import
void function_of_no_library(ls_context *cx);
#define START function_of_no_library
#else
#define START NULL
#endif

#ifdef FLAW_abi
#undef LS_MODULE_ABI
#define LS_MODULE_ABI 999
#endif

#ifdef FLAW_simulation
#undef LS_SIMULATION_VERSION
#define LS_SIMULATION_VERSION 999
#endif

#ifndef FLAW_no_game
LS_GAME(.name = "flawed", .rules_version = 7, .start = START);
#endif
