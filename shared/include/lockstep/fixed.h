// Q16.16 arithmetic that gives the same bits on every machine.
#ifndef LOCKSTEP_FIXED_H
#define LOCKSTEP_FIXED_H

#include <lockstep/common.h>

#define LS_FIXED_ONE 65536
// For constants: rounds a number to the nearest fixed-point value.
#define LS_FIXED(number) ((ls_fixed)((number)*65536.0 + ((number) < 0 ? -0.5 : 0.5)))

#endif
