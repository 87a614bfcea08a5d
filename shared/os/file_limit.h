// The limit on open files and sockets.
#ifndef LS_OS_FILE_LIMIT_H
#define LS_OS_FILE_LIMIT_H

#include <lockstep/common.h>

// Raises the limit towards `wanted`, as far as the system allows, and returns what it now is.
uint64_t ls_raise_file_limit(uint64_t wanted);

#endif
