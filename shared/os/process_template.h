// A template is a child that has only loaded the program, and forks on request. Its copies start
// sooner than a child that loads the program itself, and share the memory that the loader wrote to.
// They inherit none of the parent's memory. Linux only.
//
// The parent never waits for a copy, since a busy machine may not run a new process for a long
// time.
#ifndef LS_OS_PROCESS_TEMPLATE_H
#define LS_OS_PROCESS_TEMPLATE_H

#include "os/process.h"

#define LS_COPY_LABEL_BYTES 32

typedef struct ls_template {
    ls_process process;
    uint32_t awaited; // Copies that were asked for, and have yet to give their ids.
} ls_template;

// The copy's channel takes messages at once, but its `id` is 0 until ls_template_take_id. `file` is
// as in ls_process_options. A template that has died is reaped, which clears its own `id`.
bool ls_template_ask(ls_template *original, ls_process *copy, const char *label, int file,
                     ls_error *error);
// Sets the copy's `id` if that has come, and the copy is then a child of this process. False if it
// never will: with an error if the fork failed, and without one if the template or the copy died.
bool ls_template_take_id(ls_template *original, ls_process *copy, ls_error *error);
// For a copy that has no id yet, and whose channel is being closed.
void ls_template_give_up(ls_template *original);

// In the template, after ls_process_attach and before any thread. It returns true in each copy,
// which is attached already and has its label, and false when the parent has gone.
bool ls_template_serve(char label[LS_COPY_LABEL_BYTES]);

#endif
