#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

ls_simd ls_cpu_simd = LS_SIMD_SCALAR;

#ifdef __x86_64__
#include <cpuid.h>

// Bits of XCR0, which says which registers the operating system saves when it switches threads.
enum { SAVES_AVX = 0x06, SAVES_AVX512 = 0xe6 };

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// This asks the CPU itself, because __builtin_cpu_supports needs a runtime library that some
// toolchains lack.
__attribute__((constructor)) static void detect_simd(void) {
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_POPCNT))
        return;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_AVX) || !__get_cpuid(0x80000001, &a, &b, &c, &d) ||
        !has_all(c, bit_LZCNT))
        return;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has_all(b, bit_AVX2 | bit_BMI | bit_BMI2))
        return;
    bool avx512 = has_all(saved, SAVES_AVX512) &&
                  has_all(b, bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ);
    ls_cpu_simd = avx512 ? LS_SIMD_AVX512 : LS_SIMD_AVX2;
}
#endif

const char *ls_simd_name(ls_simd simd) {
    static const char *const names[LS_SIMD_LEVELS] = {"scalar", "avx2", "avx512"};
    return names[simd];
}

ls_simd ls_simd_available(void) {
    const char *wanted = getenv("LS_SIMD");
    for (ls_simd level = LS_SIMD_SCALAR; wanted && level < LS_SIMD_LEVELS; level++)
        if (level < ls_cpu_simd && !strcmp(wanted, ls_simd_name(level)))
            return level;
    return ls_cpu_simd;
}
