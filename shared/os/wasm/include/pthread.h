// WebAssembly runs the engine on one thread, so its locks do nothing, and nothing ever waits.
#ifndef LS_OS_WASM_PTHREAD_H
#define LS_OS_WASM_PTHREAD_H

#include <stdlib.h>
#include <sys/types.h> // wasi-libc has the types.

#define pthread_mutex_init(mutex, attributes) ((void)(mutex))
#define pthread_mutex_destroy(mutex) ((void)(mutex))
#define pthread_mutex_lock(mutex) ((void)(mutex))
#define pthread_mutex_unlock(mutex) ((void)(mutex))
#define pthread_cond_init(condition, attributes) ((void)(condition))
#define pthread_cond_destroy(condition) ((void)(condition))
#define pthread_cond_broadcast(condition) ((void)(condition))
#define pthread_cond_wait(condition, mutex) abort()

#endif
