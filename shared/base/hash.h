// XXH3-64 on the widest vectors that this CPU has. Every path gives the same value.
#ifndef LS_BASE_HASH_H
#define LS_BASE_HASH_H

#include <lockstep/common.h>

uint64_t ls_hash(const void *bytes, size_t size);

#endif
