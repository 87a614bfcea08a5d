// The embedder's hooks. The engine library and the client library each have a copy of this state.
#ifndef LS_BASE_HOOKS_H
#define LS_BASE_HOOKS_H

#include <lockstep/common.h>

// Members that the embedder did not set are NULL. Only ls_replace_hooks writes it.
extern ls_hooks ls_installed_hooks;

// To the log hook, or else to stderr. For what cannot be returned as an ls_error.
void ls_log_to_embedder(const char *message);

#endif
