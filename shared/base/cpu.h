// Which vector instructions this machine has, and how the engine's hot functions use them.
#ifndef LS_BASE_CPU_H
#define LS_BASE_CPU_H

#include <lockstep/common.h>

// The widest level that the CPU runs. It is set once, before main.
extern ls_simd ls_cpu_simd;

// The widest level that the CPU runs and LS_SIMD in the environment (scalar, avx2, avx512) allows.
ls_simd ls_simd_available(void);
const char *ls_simd_name(ls_simd simd);

#ifdef __x86_64__
#define LS_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#else
#define LS_TARGET_AVX2
#endif

// Defines `result name parameters` from the inline function `name##_inline`. That function, with
// all that it calls in its file, is compiled twice: for any CPU, and for AVX2 with the bit
// instructions that come with it. Each call picks one. Write `static` before the macro for a
// private function. Like memcpy it ignores LS_SIMD, so it must not do floating-point arithmetic.
#define LS_AVX2_DISPATCH(result, name, parameters, arguments)                                      \
    LS_AVX2_DEFINE(result, return, name, parameters, arguments)
#define LS_AVX2_DISPATCH_VOID(name, parameters, arguments)                                         \
    LS_AVX2_DEFINE(void, , name, parameters, arguments)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LS_AVX2_DEFINE(result, return_keyword, name, parameters, arguments)                        \
    result name parameters;                                                                        \
    LS_TARGET_AVX2 __attribute__((flatten)) static result name##_avx2 parameters {                 \
        return_keyword name##_inline arguments;                                                    \
    }                                                                                              \
    __attribute__((flatten, noinline)) static result name##_plain parameters {                     \
        return_keyword name##_inline arguments;                                                    \
    }                                                                                              \
    result name parameters {                                                                       \
        return_keyword ls_cpu_simd >= LS_SIMD_AVX2 ? name##_avx2 arguments                         \
                                                   : name##_plain arguments;                       \
    }                                                                                              \
    _Static_assert(true, "takes the semicolon")
// NOLINTEND(bugprone-macro-parentheses)

#endif
