// Which vector instructions this machine has.
#ifndef LS_BASE_CPU_H
#define LS_BASE_CPU_H

#include <lockstep/common.h>

// The widest level that the CPU runs and LS_SIMD in the environment (scalar, avx2, avx512) allows.
ls_simd ls_simd_available(void);
const char *ls_simd_name(ls_simd simd);

#endif
