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

// Memory of a module that it can write: a segment, or the calling thread's thread-local variables.
typedef struct ls_binary_area {
    const uint8_t *bytes; // NULL while this thread has not used its variables.
    size_t size;          // Past `initial`, they start as zeros.
    ls_bytes initial;     // Only for thread-local variables.
    uint64_t place;       // Where it starts, as the places of variables count.
    bool is_thread_local;
} ls_binary_area;

#define LS_MAX_BINARY_AREAS 8

// Returns how many there are, which is 0 if `inside` is part of the program itself.
uint32_t ls_binary_areas(const void *inside, ls_binary_area areas[LS_MAX_BINARY_AREAS]);

typedef struct ls_binary_variable {
    char name[128];
    uint64_t place, size;
    bool is_thread_local;
} ls_binary_variable;

// Appends an ls_binary_variable for each that has a symbol. A stripped module has none.
void ls_binary_variables(const void *inside, ls_buffer *variables);

// The file at `path` is no loaded module. Appends the name of each library that it needs, with a
// zero after each, and the folders in which it has the loader look for them.
bool ls_binary_libraries(const char *path, ls_buffer *names, ls_buffer *folders, ls_error *error);

// ---- Instructions.

// `function` is the nearest symbol before the instruction.
typedef void ls_instruction_visitor(void *self, const char *mnemonic, const char *function,
                                    uint64_t place);
// Runs the system's objdump. False if there is none, or it cannot read this CPU's code.
bool ls_binary_disassemble(const void *inside, ls_instruction_visitor *visit, void *self);
// From here on, reaching the instruction at `place` calls `function`, which must not return.
void ls_binary_trap(const void *inside, uint64_t place, void (*function)(int));

#endif
