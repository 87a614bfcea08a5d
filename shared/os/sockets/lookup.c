// Looking up a name in the background. No system lets a lookup be cancelled, so the thread and its
// caller share the result, and the last of them frees it.
#include "os/socket.h"
#include "os/thread.h"
#include <stdio.h>
#include <stdlib.h>

struct ls_lookup {
    char host[256];
    uint16_t port;
    ls_endpoints found;
    atomic_uint owners;
};

void ls_lookup_release(ls_lookup *lookup) {
    if (lookup && atomic_fetch_sub(&lookup->owners, 1) == 1)
        free(lookup);
}

static void *run(void *data) {
    ls_lookup *lookup = data;
    (void)ls_endpoints_look_up(lookup->host, lookup->port, &lookup->found, NULL);
    ls_lookup_release(lookup);
    return NULL;
}

ls_lookup *ls_lookup_start(const char *host, uint16_t port) {
    // Not from the embedder's allocator, which may be gone by the time that the thread ends.
    ls_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    (void)snprintf(lookup->host, sizeof lookup->host, "%s", host);
    lookup->port = port;
    atomic_init(&lookup->owners, 2);
    pthread_t thread;
    if (!ls_thread_start(&thread, "ls-lookup", run, lookup, NULL)) {
        free(lookup);
        return NULL;
    }
    (void)pthread_detach(thread);
    return lookup;
}

bool ls_lookup_result(const ls_lookup *lookup, ls_endpoints *found) {
    if (atomic_load(&lookup->owners) > 1)
        return false;
    *found = lookup->found;
    return true;
}
