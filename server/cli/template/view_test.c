// Plays the module whose path is the argument through two real clients, with no server and no
// clock. Each client holds only what its seat may see, so this is where to test fog and secrets.
#include "game.h"

#include <lockstep/local.h>
#include <lockstep/world.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s failed. %s\n", __FILE__, __LINE__, #condition,              \
                    error.message);                                                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

// Whether the client sees the player of that seat, and if so where.
static bool sees(ls_client *client, ls_player seat, Position *at) {
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    for (uint32_t i = 0; i < count; i++) {
        Player player;
        if (LS_CLIENT_GET(client, entities[i], Player, &player) && player.seat == seat)
            return LS_CLIENT_GET(client, entities[i], Position, at);
    }
    return false;
}

int main(int argc, char **argv) {
    ls_error error = {0};
    CHECK(argc == 2);
    ls_module *module = ls_module_open(argv[1], &error);
    CHECK(module);
    ls_local_options options = ls_local_defaults();
    options.game = ls_module_game(module);
    options.players = 2;
    options.stepped = true;
    ls_local *local = ls_local_create(&options, &error);
    CHECK(local);
    ls_client *ada = ls_local_connect(local, NULL, NULL, &error);
    ls_client *bob = ls_local_connect(local, NULL, NULL, &error);
    CHECK(ada && bob);

    // After the first tick, Bob sees Ada, who has seat 0.
    Position before, after;
    CHECK(ls_local_step(local, 1, &error));
    CHECK(sees(bob, 0, &before));

    // She steps towards the middle, and he sees that on the same tick.
    int8_t way = before.x < FIELD_SIZE / 2 ? 1 : -1;
    CHECK(ls_client_hold(ada, LS_VALUE(Pad, .move_x = way), &error));
    CHECK(ls_local_step(local, 1, &error));
    CHECK(sees(bob, 0, &after) && (after.x - before.x) * way > 0);

    // She leaves, and is gone from his view.
    ls_client_destroy(ada);
    CHECK(ls_local_step(local, 1, &error));
    CHECK(!sees(bob, 0, &after));

    ls_client_destroy(bob);
    ls_local_destroy(local);
    ls_module_close(module);
    return 0;
}
