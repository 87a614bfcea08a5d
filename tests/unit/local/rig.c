#include "unit/local/rig.h"

ls_local_options stepped(uint32_t players) {
    ls_local_options options = ls_local_defaults();
    options.game = &ls_game_module;
    options.stepped = true;
    options.players = players;
    return options;
}

ls_local *create(ls_local_options options) {
    ls_error error;
    ls_local *local = ls_local_create(&options, &error);
    assert_ok(local, error);
    return local;
}

ls_client *join(ls_local *local, const ls_client_options *options) {
    ls_error error;
    ls_client *client = ls_local_connect(local, options, NULL, &error);
    assert_ok(client && ls_client_poll(client, &error), error);
    return client;
}

void step(ls_local *local, uint32_t ticks) {
    ls_error error;
    assert_ok(ls_local_step(local, ticks, &error), error);
}

void walk(ls_client *client, int move) {
    ls_error error;
    assert_ok(ls_client_hold(client, LS_VALUE(Pad, (int8_t)move), &error), error);
}

Scout scout_seen_by(ls_client *client, int seat) {
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    Scout scout;
    for (uint32_t i = 0; i < count; i++)
        if (LS_CLIENT_GET(client, entities[i], Scout, &scout) && scout.seat == seat)
            return scout;
    return (Scout){.x = UNSEEN};
}

LS_QUERY(every_scout, (read, Scout, scout));

Scout true_scout(ls_local *local, int seat) {
    ls_world *world = ls_local_world(local);
    uint32_t count;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &every_scout, NULL), &count);
    Scout scout;
    for (const ls_batch *batch = batches; batch < batches + count; batch++)
        for (uint32_t i = 0; i < batch->count; i++)
            if (LS_WORLD_GET(world, batch->entities[i], Scout, &scout) && scout.seat == seat)
                return scout;
    return (Scout){.x = UNSEEN};
}

ls_client_field field_of(ls_client *client, const char *type, const char *path) {
    ls_client_field field;
    assert_true(ls_client_find_field(client, ls_client_type(client, type), path, &field));
    return field;
}

void assert_refused(ls_local_options options, const char *cause) {
    ls_error error = {0};
    assert_null(ls_local_create(&options, &error));
    assert_contains(error.message, cause);
}
