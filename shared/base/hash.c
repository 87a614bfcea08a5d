#include "base/hash.h"

#include "base/cpu.h"
#include "base/hash_avx2.h"
#include <xxhash.h>

#ifdef LS_HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h>

// The dispatcher picks its path on the first long input, with no lock: do so before any thread.
__attribute__((constructor)) static void choose_path(void) {
    static const uint8_t long_input[1024];
    volatile uint64_t kept = XXH3_64bits(long_input, sizeof long_input);
    (void)kept;
}
#endif

uint64_t ls_hash(const void *bytes, size_t size) {
#ifdef LS_HAVE_AVX2_HASH
    if (size >= 1024 && ls_cpu_simd == LS_SIMD_AVX2)
        return ls_hash_avx2(bytes, size);
#endif
    return XXH3_64bits(bytes, size);
}
