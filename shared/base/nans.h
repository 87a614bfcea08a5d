// Finding NaNs in a column, which every hash, save and restore of floats must do.
#ifndef LS_BASE_NANS_H
#define LS_BASE_NANS_H

#include <lockstep/common.h>

// `floats` are native, of `size` 4 or 8, and at any alignment.
bool ls_holds_nan(const void *floats, size_t size, size_t count);

#endif
