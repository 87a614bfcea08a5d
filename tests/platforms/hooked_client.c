// An embedder of both shared libraries, with the offset allocator and an event loop of its own:
// hooked_client ADDRESS MODULE. A thin client and a simulating one play to the end of the match.
#include "support/offset_allocator.h"
#include <lockstep/client.h>
#include <lockstep/world.h>
#include <stdio.h>

#ifdef _WIN32
#include <winsock2.h>
#define poll WSAPoll
#else
#include <poll.h>
#endif

static int fail(const ls_error *error) {
    (void)fprintf(stderr, "%s\n", error->message);
    return 1;
}

// Returns whether the client's socket was readable.
static bool await(const ls_client *client) {
    struct pollfd watch = {.events = POLLIN};
    watch.fd = (__typeof__(watch.fd))ls_client_socket(client);
    return poll(&watch, 1, (int)ls_client_timeout_ms(client)) == 1 && watch.revents & POLLIN;
}

int main(int argc, char **argv) {
    static offset_heap heap;
    ls_hooks hooks = {sizeof hooks, &heap, offset_allocate, offset_resize, offset_release};
    ls_error error = {.message = "give an address and a module"};
    ls_module *module = NULL;
    if (argc != 3 || !ls_set_hooks(&hooks, &error) || !ls_client_set_hooks(&hooks, &error) ||
        !(module = ls_module_open(argv[2], &error)))
        return fail(&error);
    ls_pool *pool = ls_pool_create(2, NULL);
    ls_client_options options = ls_client_defaults();
    options.address = argv[1];
    ls_client *thin = ls_client_connect(&options, &error);
    options.simulator = LS_SIMULATE;
    options.game = ls_module_game(module);
    options.executor = ls_pool_executor(pool);
    ls_client *simulating = thin ? ls_client_connect(&options, &error) : NULL;
    if (!simulating)
        return fail(&error);

    ls_error ends[2] = {{0}};
    unsigned wakes = 0;
    while (ls_client_poll(thin, &ends[0]) + ls_client_poll(simulating, &ends[1]))
        wakes += await(thin);
    if (ends[0].status || ends[1].status)
        return fail(&ends[!ends[0].status]);
    unsigned tick = (unsigned)ls_client_get_status(simulating).tick;
    ls_client_destroy(thin);
    ls_client_destroy(simulating);
    ls_pool_destroy(pool);
    ls_module_close(module);
    printf("{\"tick\":%u,\"wakes\":%u,\"blocks\":%ld,\"leaked\":%ld}\n", tick, wakes,
           (long)heap.total, (long)heap.live);
    return 0;
}
