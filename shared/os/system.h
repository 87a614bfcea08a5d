// The process and the machine, as the programs see them. The libraries leave these to their host.
#ifndef LS_OS_SYSTEM_H
#define LS_OS_SYSTEM_H

#include "base/buffer.h"
#include <stdio.h>

// Call this first in main. Then the standard streams carry bytes unchanged, a terminal takes them
// as UTF-8, and passing a limit on file size is a failed write, as a full disk is. SIGTERM and
// SIGINT end the program even if it is process 1.
void ls_prepare_program(void);
// A write to a pipe that nobody reads then fails, and does not end the process.
void ls_survive_broken_pipes(void);
// Gives a stream to where stdout leads, and makes stdout lead where stderr does. Call it before
// anything is printed. On failure it changes nothing, and gives stdout.
FILE *ls_divert_stdout(void);
// The absolute path of this program, for free(), or NULL.
char *ls_program_path(void);

// Appends the text as one word of a command for the system's usual shell.
void ls_write_shell_word(ls_buffer *out, const char *text);
// Appends the kind of CPU, and its model or the system's name.
void ls_describe_machine(ls_buffer *out);

typedef enum ls_system_feature {
    LS_READS_IMPORTS,  // See binary.h.
    LS_POISONS_HEAP,   // See below.
    LS_FIXES_ADDRESSES // See ls_process_options.
} ls_system_feature;

bool ls_system_has(ls_system_feature feature);
// From here on, malloc fills new blocks with this byte.
void ls_poison_heap(uint8_t byte);

#endif
