// Which vector instructions this machine has.
#ifndef LS_BASE_CPU_H
#define LS_BASE_CPU_H

#include <lockstep/common.h>

// The widest level that the CPU runs and LS_SIMD in the environment (scalar, avx2, avx512) allows.
ls_simd ls_simd_available(void);
const char *ls_simd_name(ls_simd simd);

// Defines `static result name parameters`, which runs the inline `name##_loop` with AVX2 where the
// CPU has it. Like memcpy it ignores LS_SIMD, so it is for loops that only move or compare bytes.
// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __x86_64__
#define LS_WIDE_LOOP(result, name, parameters, arguments)                                          \
    __attribute__((target("avx2"))) static result name##_avx2 parameters {                         \
        return name##_loop arguments;                                                              \
    }                                                                                              \
    static result name parameters {                                                                \
        return __builtin_cpu_supports("avx2") ? name##_avx2 arguments : name##_loop arguments;     \
    }
#else
#define LS_WIDE_LOOP(result, name, parameters, arguments)                                          \
    static result name parameters { return name##_loop arguments; }
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
