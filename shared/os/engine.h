// Which engine library this process has loaded, for the client library to ask.
#ifndef LS_OS_ENGINE_H
#define LS_OS_ENGINE_H

// Its release, or NULL if there is none or the system cannot tell.
const char *ls_loaded_engine_release(void);

#endif
