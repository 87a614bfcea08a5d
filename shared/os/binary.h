// What the file of a loaded module says about it. `inside` is any address in the module. On a
// system without LS_READS_IMPORTS, these find nothing.
#ifndef LS_OS_BINARY_H
#define LS_OS_BINARY_H

#include "base/buffer.h"

// Appends the name of each symbol that it imports, with a zero after each.
bool ls_binary_imports(const void *inside, ls_buffer *names, ls_error *error);
// From here on, its calls of that import go to `function`.
void ls_binary_redirect(const void *inside, const char *name, void (*function)(void));
// Appends the tools that made it and their command lines, with a zero after each. False if
// `inside` is part of the program itself.
bool ls_binary_build_notes(const void *inside, ls_buffer *tools, ls_buffer *flags);

#endif
