#include "market.h"

#include "base/memory.h"

#define NO_VALUE ((ls_value){0})

static void join(ls_context *cx, ls_player player) { ls_set_team(cx, player, market_team(player)); }

static const ls_type *const types[] = {LS_TYPE(Body),    LS_TYPE(Fog),     LS_TYPE(Purse),
                                       LS_TYPE(Stall),   LS_TYPE(Cargo),   LS_TYPE(Marked),
                                       LS_TYPE(Terrain), LS_TYPE(Weather), LS_TYPE(Dice),
                                       LS_TYPE(Rules),   LS_TYPE(Shout),   NULL};
static const ls_system *const systems[] = {NULL};
static const ls_game game = {LS_GAME_HEADER, .name = "market", .rules_version = 1,
                             .join = join,   .types = types,   .systems = systems};

ls_entity market_spawn(market *town, const ls_value *values, uint32_t count) {
    ls_error error;
    ls_entity entity = ls_world_spawn(town->world, values, count, &error);
    assert_ok(entity, error);
    assert_true(town->entity_count < MARKET_CAPACITY);
    return town->entities[town->entity_count++] = entity;
}

void market_apply(market *town, ls_command command, ls_entity entity, ls_value value) {
    ls_error error;
    assert_ok(ls_world_apply(town->world, command, &entity, entity != LS_NO_ENTITY, value, &error),
              error);
    for (uint32_t i = 0; command == LS_COMMAND_DESTROY && i < town->entity_count; i++)
        if (town->entities[i] == entity)
            town->entities[i] = town->entities[--town->entity_count];
}

static void randomise(market *town, ls_command command, ls_entity entity, const ls_type *type) {
    const ls_layout *layout = ls_schema_find(town->schema, type->name);
    uint8_t packed[sizeof(Terrain)];
    uint64_t native[sizeof(Terrain) / 8];
    ls_value_random(layout, &town->seed, town->entities, town->entity_count, packed);
    ls_value_unpack(layout, packed, native);
    if (type == LS_TYPE(Purse))
        ((Purse *)native)->player %= MARKET_SEATS + 1;
    market_apply(town, command, entity, (ls_value){type, layout->size ? native : NULL});
}

static const ls_type *optional_component(market *town) {
    const ls_type *const common[] = {LS_TYPE(Fog), LS_TYPE(Fog), LS_TYPE(Purse), LS_TYPE(Stall),
                                     LS_TYPE(Marked)};
    return draw(&town->seed, 40) ? common[draw(&town->seed, LS_COUNT_OF(common))] : LS_TYPE(Cargo);
}

static void spawn_at_random(market *town) {
    Body body = {.x = (int32_t)draw(&town->seed, 1u << 20) - (1 << 19),
                 .y = draw(&town->seed, 50) ? 0 : INT32_MIN,
                 .secret = 0xa5};
    ls_entity entity = market_spawn(town, &(ls_value){LS_TYPE(Body), &body}, 1);
    for (uint32_t extra = draw(&town->seed, 4); extra > 0; extra--)
        randomise(town, LS_COMMAND_ADD, entity, optional_component(town));
}

static void capture(market *town) {
    ls_capture_release(town->capture);
    town->capture = ls_stream_capture(town->stream, ls_world_frame(town->world));
}

market *market_create(uint64_t seed, uint32_t entity_count) {
    ls_error error;
    market *town = LS_NEW(market);
    town->seed = seed;
    assert_ok(town->world = ls_world_create(&game, NULL, &error), error);
    town->schema = ls_world_schema(town->world);
    town->stream = ls_stream_create(town->schema);
    ls_inputs *inputs = ls_inputs_create(town->schema);
    const char *const names[MARKET_SEATS] = {"Zo\xc3\xab", "<b>\"",
                                             "a name of thirty-one characters"};
    for (uint32_t seat = 0; seat < MARKET_SEATS; seat++)
        assert_ok(ls_inputs_join(inputs, (ls_player)seat, names[seat], &error), error);
    assert_ok(ls_world_step(town->world, inputs, &error), error);
    ls_inputs_destroy(inputs);
    if (entity_count)
        randomise(town, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_TYPE(Terrain));
    while (town->entity_count < entity_count)
        spawn_at_random(town);
    capture(town);
    return town;
}

void market_destroy(market *town) {
    ls_capture_release(town->capture);
    ls_stream_destroy(town->stream);
    ls_world_destroy(town->world);
    free(town);
}

static void move(market *town, ls_entity entity) {
    Body body;
    assert_true(LS_WORLD_GET(town->world, entity, Body, &body));
    body.x += (int32_t)(ls_entity_index(entity) % 7 * 50 + draw(&town->seed, 40)) - 170;
    body.y += (int32_t)draw(&town->seed, 3);
    body.stamp = (uint32_t)ls_world_tick(town->world) + 1;
    market_apply(town, LS_COMMAND_SET, entity, (ls_value){LS_TYPE(Body), &body});
}

static void reshape(market *town, ls_entity entity) {
    const ls_type *type = optional_component(town);
    uint32_t choice = draw(&town->seed, 6);
    if (choice == 0)
        market_apply(town, LS_COMMAND_DESTROY, entity, NO_VALUE);
    else if (choice == 1)
        market_apply(town, LS_COMMAND_REMOVE, entity, (ls_value){type, NULL});
    else if (choice == 2 && ls_world_has(town->world, entity, LS_TYPE(Stall)))
        market_apply(town, draw(&town->seed, 2) ? LS_COMMAND_ENABLE : LS_COMMAND_DISABLE, entity,
                     LS_DEFAULTS(Stall));
    else
        randomise(town, LS_COMMAND_ADD, entity, type);
}

static void change_singletons(market *town) {
    uint32_t choice = draw(&town->seed, 24);
    if (choice == 0) {
        market_apply(town, LS_COMMAND_REMOVE_SINGLETON, LS_NO_ENTITY, LS_DEFAULTS(Weather));
    } else if (choice < 3) {
        randomise(town, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_TYPE(Weather));
    } else if (choice < 6) {
        Terrain terrain = *LS_WORLD_SINGLETON(town->world, Terrain);
        terrain.heights[draw(&town->seed, sizeof terrain.heights)]++;
        market_apply(town, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY,
                     (ls_value){LS_TYPE(Terrain), &terrain});
    }
}

void market_mutate(market *town, uint32_t percent) {
    for (uint32_t i = 0; i < town->entity_count; i++)
        if (draw(&town->seed, 100) < percent)
            move(town, town->entities[i]);
    for (uint32_t left = draw(&town->seed, 7); left > 0 && town->entity_count; left--)
        reshape(town, town->entities[draw(&town->seed, town->entity_count)]);
    if (draw(&town->seed, 2))
        spawn_at_random(town);
    change_singletons(town);
}

void market_tick(market *town) {
    ls_error error;
    assert_ok(ls_world_step(town->world, NULL, &error), error);
    capture(town);
}

static bool owns(market *town, ls_entity entity, ls_viewer viewer) {
    Purse purse;
    return viewer == LS_VIEWER_ALL ||
           (viewer < MARKET_SEATS && LS_WORLD_GET(town->world, entity, Purse, &purse) &&
            purse.player == viewer);
}

bool market_shows(market *town, ls_entity entity, ls_viewer viewer) {
    Fog fog;
    if (!LS_WORLD_GET(town->world, entity, Fog, &fog))
        return ls_world_alive(town->world, entity);
    uint32_t team = market_team(viewer);
    return owns(town, entity, viewer) ||
           (viewer < MARKET_SEATS && fog.teams[team / 8] >> team % 8 & 1);
}

bool market_read(const market *town, const ls_mirror *mirror, ls_entity entity, const ls_type *type,
                 void *native) {
    const ls_layout *layout = ls_schema_find(town->schema, type->name);
    uint8_t packed[sizeof(Terrain)];
    bool found = entity ? ls_mirror_read(mirror, entity, layout, packed)
                        : ls_mirror_read_singleton(mirror, layout, packed);
    if (found) {
        ls_error error;
        assert_ok(ls_value_check(layout, packed, 0, &error), error);
        ls_value_unpack(layout, packed, native);
    }
    return found;
}

static int64_t round_down(int64_t value, int64_t step, int64_t least) {
    int64_t excess = (value % step + step) % step;
    return value < least + excess ? value + (step - excess) : value - excess;
}

// `expected` is NULL where the mirror must lack the value.
static void assert_value(market *town, const ls_mirror *mirror, ls_entity entity,
                         const ls_type *type, const void *expected) {
    const ls_layout *layout = ls_schema_find(town->schema, type->name);
    uint64_t native[sizeof(Terrain) / 8];
    uint8_t got[sizeof(Terrain)], wanted[sizeof(Terrain)];
    assert_int_equal(market_read(town, mirror, entity, type, native), expected != NULL);
    if (!expected)
        return;
    ls_value_pack(layout, native, got);
    ls_value_pack(layout, expected, wanted);
    assert_memory_equal(got, wanted, layout->size);
}

static void assert_entity(market *town, const ls_mirror *mirror, ls_entity entity, bool owned) {
    ls_world *world = town->world;
    Body body;
    Purse purse = {0};
    Stall stall = {0};
    Cargo cargo;
    assert_true(LS_WORLD_GET(world, entity, Body, &body));
    body = (Body){(int32_t)round_down(body.x, 16, INT32_MIN),
                  (int32_t)round_down(body.y, 3, INT32_MIN), body.stamp, 0};
    assert_value(town, mirror, entity, LS_TYPE(Body), &body);
    bool has = LS_WORLD_GET(world, entity, Purse, &purse);
    purse.gold = owned ? round_down(purse.gold, 10, INT64_MIN) : 0;
    assert_value(town, mirror, entity, LS_TYPE(Purse), has ? &purse : NULL);
    has = LS_WORLD_GET(world, entity, Stall, &stall);
    stall.wares.count = ls_min_u32(stall.wares.count, 3);
    for (Ware *ware = stall.wares.items; ware < stall.wares.items + stall.wares.count; ware++)
        *ware = (Ware){ware->item & ~3, (int16_t)(owned ? ware->price & ~1 : 0), 0};
    assert_value(town, mirror, entity, LS_TYPE(Stall), has ? &stall : NULL);
    assert_int_equal(ls_mirror_enabled(mirror, entity, ls_schema_find(town->schema, "Stall")),
                     has && ls_world_is_enabled(world, entity, LS_TYPE(Stall)));
    has = LS_WORLD_GET(world, entity, Cargo, &cargo);
    assert_value(town, mirror, entity, LS_TYPE(Cargo), has ? &cargo : NULL);
    assert_int_equal(ls_mirror_read(mirror, entity, ls_schema_find(town->schema, "Marked"), NULL),
                     ls_world_has(world, entity, LS_TYPE(Marked)));
    assert_value(town, mirror, entity, LS_TYPE(Fog), NULL);
}

void market_assert_mirrored(market *town, ls_viewer viewer, const ls_mirror *mirror) {
    uint32_t shown = 0, walked = 0;
    for (uint32_t i = 0; i < town->entity_count; i++) {
        ls_entity entity = town->entities[i];
        bool shows = market_shows(town, entity, viewer);
        assert_int_equal(ls_mirror_contains(mirror, entity), shows);
        if (shows)
            assert_entity(town, mirror, entity, owns(town, entity, viewer));
        shown += shows;
    }
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(mirror, entity));)
        walked++;
    assert_int_equal(walked, shown);
    assert_int_equal(ls_mirror_entity_count(mirror), shown);
    const Weather *weather = LS_WORLD_SINGLETON(town->world, Weather);
    Weather seen = {.wind = (int16_t)(weather ? round_down(weather->wind, 5, INT16_MIN) : 0)};
    assert_value(town, mirror, LS_NO_ENTITY, LS_TYPE(Weather), weather ? &seen : NULL);
    assert_value(town, mirror, LS_NO_ENTITY, LS_TYPE(Terrain),
                 LS_WORLD_SINGLETON(town->world, Terrain));
    assert_value(town, mirror, LS_NO_ENTITY, LS_TYPE(Rules), &(Rules){.tax = 7});
    assert_value(town, mirror, LS_NO_ENTITY, LS_TYPE(Dice), NULL);
    for (uint32_t player = 0; player <= MARKET_SEATS; player++) {
        ls_seat seat;
        assert_int_equal(ls_mirror_read_seat(mirror, (ls_player)player, &seat),
                         player < MARKET_SEATS);
        if (player == MARKET_SEATS)
            break;
        assert_string_equal(seat.name, ls_world_seat(town->world, (ls_player)player)->name);
        assert_true(seat.occupied && seat.occupancy == 1 && seat.team == market_team(player));
    }
}
