#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

static ls_simd simd_of_cpu(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return LS_SIMD_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return LS_SIMD_AVX2;
#endif
    return LS_SIMD_SCALAR;
}

const char *ls_simd_name(ls_simd simd) {
    static const char *const names[LS_SIMD_LEVELS] = {"scalar", "avx2", "avx512"};
    return names[simd];
}

ls_simd ls_simd_available(void) {
    const char *wanted = getenv("LS_SIMD");
    ls_simd widest = simd_of_cpu();
    for (ls_simd level = LS_SIMD_SCALAR; wanted && level < widest; level++)
        if (!strcmp(wanted, ls_simd_name(level)))
            return level;
    return widest;
}
