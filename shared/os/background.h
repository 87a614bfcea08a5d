// A bounded queue of work for low-priority threads, which start with the first piece.
#ifndef LS_OS_BACKGROUND_H
#define LS_OS_BACKGROUND_H

#include <lockstep/common.h>

#define LS_MAX_BACKGROUND_QUEUE 1024

typedef struct ls_background ls_background;

// `threads` is 1 to LS_MAX_WORKERS.
ls_background *ls_background_create(uint32_t threads);
// First finishes all that was accepted.
void ls_background_destroy(ls_background *background);
// From any thread. False if the queue is full or no thread will start.
bool ls_background_start(ls_background *background, void (*work)(void *data), void *data);

#endif
