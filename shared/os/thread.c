#include "os/thread.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/native.h"
#include <stdio.h>
#include <string.h>

// Systems run on any thread, so each gets what a main thread usually has.
#define STACK_BYTES ((size_t)8 << 20)
#define MOST_STATED_CORES 1024

typedef struct thread_start {
    void *(*run)(void *data);
    void *data;
    char name[16];
} thread_start;

// On macOS a thread can name only itself.
static void *name_and_run(void *data) {
    thread_start start = *(thread_start *)data;
    ls_free(data);
    ls_native_name_thread(start.name);
    return start.run(start.data);
}

bool ls_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data,
                     ls_error *error) {
    thread_start *start = LS_NEW(thread_start);
    *start = (thread_start){.run = run, .data = data};
    (void)snprintf(start->name, sizeof start->name, "%s", name);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = ls_native_create_thread(thread, &attributes, name_and_run, start);
    pthread_attr_destroy(&attributes);
    if (code == 0)
        return true;
    ls_free(start);
    return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the thread %s: %s", name, strerror(code));
}

void ls_thread_join(pthread_t thread) { LS_ASSERT(pthread_join(thread, NULL) == 0); }

uint32_t ls_core_count(void) {
    const char *stated = getenv("LS_CORES");
    long stated_cores = stated ? strtol(stated, NULL, 10) : 0;
    if (stated_cores >= 1 && stated_cores <= MOST_STATED_CORES)
        return (uint32_t)stated_cores;
    uint32_t cores = ls_native_core_count();
    return cores ? cores : 1;
}
