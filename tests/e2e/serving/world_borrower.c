// world_borrower ADDRESS GAME.so ENGINE.so: simulates a match, and has that engine library read the
// client's world.
#include <dlfcn.h>
#include <lockstep/client.h>
#include <lockstep/descriptors.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    void *game = argc == 4 ? dlopen(argv[2], RTLD_NOW) : NULL;
    void *engine = game ? dlopen(argv[3], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!engine)
        return 2;
    ls_client_options options = ls_client_defaults();
    options.address = argv[1];
    options.game = dlsym(game, LS_GAME_SYMBOL);
    options.simulator = LS_SIMULATE;
    ls_client *client = ls_client_connect(&options, NULL);
    while (client && ls_client_poll(client, NULL) && ls_client_get_stats(client).updates < 3)
        ls_client_wait(client, 100);
    if (!client || !ls_client_get_status(client).exact)
        return 2;

    uint32_t (*count)(struct ls_world *, const ls_type *), seen;
    void *symbol = dlsym(engine, "ls_world_count");
    memcpy((void *)&count, (const void *)&symbol, sizeof count);
    ls_client_entities(client, &seen);
    printf("{\"version\":\"%s\",\"client\":%u,\"engine\":%d}\n", ls_client_version(), seen,
           ls_client_world(client) ? (int)count(ls_client_world(client), NULL) : -1);
    ls_client_destroy(client);
    return 0;
}
