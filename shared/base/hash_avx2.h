// Private to hash.c.
#ifndef LS_BASE_HASH_AVX2_H
#define LS_BASE_HASH_AVX2_H

#include <lockstep/common.h>

uint64_t ls_hash_avx2(const void *bytes, size_t size);

#endif
