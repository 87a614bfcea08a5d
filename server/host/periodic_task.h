// Work that may block, repeated on a thread of its own so that the loop never waits for it.
#ifndef LS_HOST_PERIODIC_TASK_H
#define LS_HOST_PERIODIC_TASK_H

#include <lockstep/common.h>

typedef struct ls_periodic_task ls_periodic_task;

// Calls `work` at once, and again after each pause.
ls_periodic_task *ls_periodic_task_start(const char *name, void (*work)(void *data), void *data,
                                         uint64_t pause_ns, ls_error *error);
// Cuts the pause short, or skips the next one.
void ls_periodic_task_wake(ls_periodic_task *task);
// Waits for a call that is under way. Takes NULL.
void ls_periodic_task_stop(ls_periodic_task *task);

#endif
