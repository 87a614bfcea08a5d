// Notices changes to a module's static and thread-local variables, by comparing them with a copy.
// It finds none in a game that is linked in, or on a system without LS_READS_IMPORTS.
#ifndef LS_REPLAY_STATIC_WATCH_H
#define LS_REPLAY_STATIC_WATCH_H

#include <lockstep/world.h>

typedef struct ls_static_watch ls_static_watch;

// `variable` is empty where the module has no symbol for it.
typedef void ls_static_write_visitor(void *self, const char *variable);

// Takes the memory as it is now. Use it on one thread.
ls_static_watch *ls_static_watch_create(const ls_game *game);
void ls_static_watch_destroy(ls_static_watch *watch);
// Visits each variable that has changed since the last call.
void ls_static_watch_look(ls_static_watch *watch, ls_static_write_visitor *visit, void *self);

#endif
