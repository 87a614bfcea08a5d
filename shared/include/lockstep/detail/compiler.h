// All that the headers ask of a compiler beyond standard C and C++. Nothing here is for games to
// use.
//
// A game, and Lockstep's own source, need gcc or clang. A client or an embedder needs only the
// first half of this file, so MSVC compiles those too.
#ifndef LOCKSTEP_DETAIL_COMPILER_H
#define LOCKSTEP_DETAIL_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define LS_PP_GNU 1
#define LS_UNUSED __attribute__((unused))
#define LS_INLINE static inline __attribute__((always_inline, unused))
#define LS_PP_PRINTF(at) __attribute__((format(LS_PP_PRINTF_STYLE, at, at + 1)))
#define LS_PP_SQRT __builtin_sqrt
#define LS_PP_SQRTF __builtin_sqrtf
#else
#include <math.h>
#define LS_PP_GNU 0
#define LS_UNUSED
#define LS_INLINE static inline
#define LS_PP_PRINTF(at)
#define LS_PP_SQRT sqrt
#define LS_PP_SQRTF sqrtf
#endif

// clang-format off
// The number itself. A fraction, which C would drop silently, does not compile. C++ refuses it unaided.
// clang lets a static assertion compute with floats only behind __builtin_constant_p.
#if LS_PP_GNU && !defined(__cplusplus)
#define LS_PP_WHOLE(number, option) __extension__ _Generic((struct { char unused; _Static_assert(__builtin_constant_p(1) ? \
    __builtin_classify_type(number) != 8 || (number) == (__typeof__(number))(long long)(number) : 1, \
    option " takes a whole number; for a fraction, use a fixed field and write LS_FIXED(" #number ")"); } *)0, default: (number))
#else
#define LS_PP_WHOLE(number, option) (number)
#endif

// The field itself. Anything but an array of char does not compile.
#if LS_PP_GNU && !defined(__cplusplus)
#define LS_PP_TEXT_FIELD(field) __extension__ _Generic((struct { char unused; _Static_assert( \
    __builtin_types_compatible_p(__typeof__(field), char[]), \
    "LS_SET_TEXT takes the text field itself, and not a pointer, since it needs the size"); } *)0, default: (field))
#else
#define LS_PP_TEXT_FIELD(field) (*(1 ? &(field) : (char(*)[sizeof(field)])0))
#endif
// clang-format on

// LS_API marks a library's functions, and LS_PP_EXPORT a module's game. A library's DLL exports by
// a list, so that the same declarations serve the static library.
#ifdef _WIN32
#define LS_API
#define LS_PP_EXPORT __declspec(dllexport)
#else
#define LS_API __attribute__((visibility("default")))
#define LS_PP_EXPORT LS_API
#endif

// ---- For gcc and clang alone.
#if LS_PP_GNU

#define LS_PP_TYPEOF __typeof__
// The classes below 5 are the integers, enums and bool, and 8 is the floats.
#define LS_PP_IS_INTEGER(T) (__builtin_classify_type(*(T *)0) < 5)
#define LS_PP_IS_NUMBER(T) (LS_PP_IS_INTEGER(T) || __builtin_classify_type(*(T *)0) == 8)
#define LS_PP_CLEANUP(function) __attribute__((cleanup(function)))

// gcc for Windows takes `printf` to mean Microsoft's formats, which lack %zu.
#if defined(_WIN32) && !defined(__clang__)
#define LS_PP_PRINTF_STYLE gnu_printf
#else
#define LS_PP_PRINTF_STYLE printf
#endif

// Tells the CPU that this thread is spinning.
#if defined(__x86_64__) || defined(__i386__)
#define LS_PP_PAUSE() __builtin_ia32_pause()
#elif defined(__aarch64__)
#define LS_PP_PAUSE() __asm__ volatile("isb")
#else
#define LS_PP_PAUSE() ((void)0)
#endif

// LS_INDEPENDENT_ROWS goes before a loop in which each turn touches its own row alone, and sums
// nothing. Columns never overlap, which the compiler cannot see through the engine's pointers.
#ifdef __clang__
#define LS_INDEPENDENT_ROWS _Pragma("clang loop vectorize(enable)")
#pragma clang diagnostic ignored "-Wpass-failed" // Many bodies cannot vectorise, and need not.
#else
#define LS_INDEPENDENT_ROWS _Pragma("GCC ivdep")
#endif

// The count itself, which clang learns only when it decides __builtin_constant_p. That is after it
// unrolls short loops, and before it vectorises.
LS_INLINE size_t ls_pp_known_late(size_t count) {
    size_t hidden = count;
    __asm__("" : "+r"(hidden));
    return __builtin_constant_p(hidden) ? hidden : count;
}

// A loop over SIMD lanes, which should become one vector operation. Unrolled first, it is no longer
// seen as one. clang gets no pragma against unrolling, since version 14 would then keep the vector
// loop's single turn as a loop, with the sums in memory.
// clang-format off
#ifdef __clang__
#define LS_PP_FOR_EACH_LANE(lane, lanes) _Pragma("clang loop vectorize(enable)") \
    for (uint32_t lane = 0, ls_pp_end = (uint32_t)ls_pp_known_late(lanes); lane < ls_pp_end; lane++)
#else
#define LS_PP_FOR_EACH_LANE(lane, lanes) _Pragma("GCC unroll 1") for (uint32_t lane = 0; lane < (lanes); lane++)
#endif
// clang-format on

// Stops clang from moving earlier loads into the branch that uses them, where they would be masked
// or made lane by lane. It takes a truth that varies with the lane and cannot be proved, and makes
// no code.
#ifdef __clang__
#define LS_PP_KEEP_LOADS_ABOVE(truth) __builtin_assume(truth)
#else
#define LS_PP_KEEP_LOADS_ABOVE(truth) (void)0
#endif

// Hides a counter. gcc would otherwise fuse two turns of its loop, and run out of registers.
#ifndef __clang__
#define LS_PP_OPAQUE(counter) __asm__("" : "+r"(counter))
#else
#define LS_PP_OPAQUE(counter)
#endif

#if defined(__x86_64__) && defined(__clang__)
#define LS_PP_AVX2 __attribute__((target("avx2")))
#define LS_PP_AVX512                                                                               \
    __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq"), min_vector_width(512)))
#elif defined(__x86_64__)
#define LS_PP_AVX2 __attribute__((target("avx2")))
#define LS_PP_AVX512                                                                               \
    __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,prefer-vector-width=512")))
#else
#define LS_PP_AVX2
#define LS_PP_AVX512
#endif

#endif

#endif
