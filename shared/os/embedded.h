// Files that lockstep_embed() has compiled into the program.
#ifndef LS_OS_EMBEDDED_H
#define LS_OS_EMBEDDED_H

#include <lockstep/common.h>

// A table of these is sorted by name, and ends with one whose name is NULL.
typedef struct ls_embedded_file {
    const char *name;
    const uint8_t *bytes; // Followed by a zero that `size` does not count.
    size_t size;
} ls_embedded_file;

#endif
