// Public structs that can grow start with their size, since a caller may be built against other
// headers than this library was.
#ifndef LS_BASE_SIZED_H
#define LS_BASE_SIZED_H

#include <lockstep/common.h>

// Lays the caller's struct, which may be NULL, over the defaults in `ours`. A longer one is
// refused, since it may ask for something that this library would not do.
bool ls_take_sized(void *ours, size_t size, const void *theirs, const char *name, ls_error *error);

// Fills all of the caller's struct but its size. Members that `ours` lacks become zero.
void ls_give_sized(void *theirs, const void *ours, size_t size);

#endif
