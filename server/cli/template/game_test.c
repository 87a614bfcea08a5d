// Plays the module whose path is the argument, with no server: a world, and inputs for each tick.
#include "game.h"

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

LS_QUERY(players, (read, Player, player), (read, Position, at));

int main(int argc, char **argv) {
    ls_error error = {0};
    CHECK(argc == 2);
    ls_module *module = ls_module_open(argv[1], &error);
    CHECK(module);
    ls_world_options options = ls_world_defaults();
    options.settings_json = "{\"coins\": 1}";
    ls_world *world = ls_world_create(ls_module_game(module), &options, &error);
    CHECK(world);
    ls_view *view = ls_world_view(world, &players, &error);
    CHECK(view);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));

    // Joining makes a player.
    CHECK(ls_inputs_join(inputs, 0, "tester", &error));
    CHECK(ls_world_step(world, inputs, &error));
    uint32_t batches;
    const ls_batch *batch = ls_view_batches(view, &batches);
    CHECK(batches == 1 && batch->count == 1);
    ls_entity me = batch->entities[0];

    // With a coin four units away, walking to it scores.
    ls_value here = LS_VALUE(Position, LS_FIXED(10), LS_FIXED(10));
    CHECK(ls_world_apply(world, LS_COMMAND_SET, &me, 1, here, &error));
    ls_value coin[] = {LS_VALUE(Position, LS_FIXED(14), LS_FIXED(10)), LS_VALUE(Coin, .worth = 50)};
    ls_entity prize = ls_world_spawn(world, coin, 2, &error);
    CHECK(prize != LS_NO_ENTITY);
    ls_inputs_clear(inputs);
    CHECK(ls_inputs_hold(inputs, 0, LS_VALUE(Pad, .move_x = 1), &error));
    for (int tick = 0; tick < 14; tick++)
        CHECK(ls_world_step(world, tick == 0 ? inputs : NULL, &error));
    Player player;
    CHECK(LS_WORLD_GET(world, me, Player, &player) && player.score >= 40);
    CHECK(!ls_world_alive(world, prize));

    // Leaving removes the player.
    ls_inputs_clear(inputs);
    CHECK(ls_inputs_leave(inputs, 0, &error));
    CHECK(ls_world_step(world, inputs, &error));
    CHECK(!ls_world_alive(world, me));

    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ls_module_close(module);
    return 0;
}
