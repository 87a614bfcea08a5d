#include "games/arena/arena.h"
#include "match.h"

#define EMPTY "\"drones\": 0, \"drones_per_player\": 0, \"pickups\": 0"

LS_QUERY(ships, (with, Ship));

// Two ships with their shields down, six units apart on the x axis, and nothing else.
static match duel(const char *settings, ls_entity pair[2]) {
    match game = match_open("arena", 1, settings);
    match_join(&game, 0);
    match_join(&game, 1);
    match_step(&game, SHIELD_TICKS + 1);
    assert_int_equal(match_entities(&game, &ships, pair, 2), 2);
    apply(game.world, LS_COMMAND_SET, pair[0], LS_VALUE(Position, {0, 0}));
    apply(game.world, LS_COMMAND_SET, pair[1], LS_VALUE(Position, {LS_FIXED(6), 0}));
    return game;
}

static Ship ship_of(match *game, ls_entity entity) { return *FETCH(game->world, entity, Ship); }

static void step_until_wrecked(match *game, ls_entity ship) {
    while (!ls_world_has(game->world, ship, LS_TYPE(Wreck))) {
        assert_true(ls_world_tick(game->world) < 600);
        match_step(game, 1);
    }
}

static Pad random_pad(uint64_t *seed) {
    uint32_t bits = draw(seed, 9 * 2 * 256);
    return (Pad){(int8_t)((int)(bits % 3) - 1), (int8_t)((int)(bits / 3 % 3) - 1), bits / 9 % 2,
                 (uint8_t)(bits / 18)};
}

TEST(a_kill_scores_is_announced_and_ends_in_a_shielded_respawn) {
    ls_entity pair[2];
    match game = duel("{" EMPTY "}", pair);
    match_hold(&game, 0, LS_VALUE(Pad, .fire = true));
    step_until_wrecked(&game, pair[1]);
    assert_int_equal(ship_of(&game, pair[0]).score, 100);
    assert_int_equal(ship_of(&game, pair[0]).kills, 1);
    assert_int_equal(ship_of(&game, pair[1]).deaths, 1);

    uint32_t count;
    const ls_value *notices = ls_world_notices(game.world, &count);
    assert_int_equal(count, 2);
    const ls_value *shot = &notices[strcmp(notices[0].type->name, "ShotDown") != 0];
    assert_memory_equal(shot->data, (&(ShotDown){.killer = 0, .victim = 1}), sizeof(ShotDown));

    match_step(&game, RESPAWN_TICKS - 1);
    assert_true(ls_world_has(game.world, pair[1], LS_TYPE(Wreck)));
    match_step(&game, 1);
    apply(game.world, LS_COMMAND_SET, pair[1], LS_VALUE(Position, {LS_FIXED(6), 0}));
    match_step(&game, SHIELD_TICKS - 1);
    assert_int_equal(FETCH(game.world, pair[1], Hull)->hp, SHIP_HP);
    assert_int_equal(LS_WORLD_SINGLETON(game.world, Tally)->respawns, 1);
    assert_false(ls_world_ended(game.world));
    match_close(&game);
}

TEST(the_score_limit_ends_the_match) {
    ls_entity pair[2];
    match game = duel("{" EMPTY ", \"score_limit\": 100}", pair);
    match_hold(&game, 1, LS_VALUE(Pad, .fire = true, .aim = 128));
    step_until_wrecked(&game, pair[0]);
    assert_true(ls_world_ended(game.world));
    match_assert_result(&game, "{\"winner\":1,\"score\":100}");
    match_close(&game);
}

TEST(two_ships_never_share_a_pickup) {
    ls_entity pair[2];
    match game = duel("{" EMPTY "}", pair);
    apply(game.world, LS_COMMAND_SET, pair[1], LS_VALUE(Position, {0, 0}));
    for (int gem = 0; gem < 40; gem++)
        SPAWN(game.world, LS_VALUE(Pickup, GEM), LS_DEFAULTS(Position));
    match_step(&game, 2);
    uint32_t first = ship_of(&game, pair[0]).score, second = ship_of(&game, pair[1]).score;
    assert_int_equal(first + second, 40 * 5);
    assert_true(first && second);
    assert_int_equal(ls_world_count(game.world, LS_TYPE(Pickup)), 0);
    match_close(&game);
}

TEST(a_spread_pickup_fires_three_bullets) {
    ls_entity pair[2];
    match game = duel("{" EMPTY "}", pair);
    SPAWN(game.world, LS_VALUE(Pickup, SPREAD), LS_DEFAULTS(Position));
    match_step(&game, 1);
    match_hold(&game, 0, LS_VALUE(Pad, .fire = true, .aim = 64));
    match_step(&game, 1);
    assert_int_equal(ls_world_count(game.world, LS_TYPE(Bullet)), 3);
    match_close(&game);
}

TEST(a_leaver_takes_their_ship_even_in_the_tick_of_joining) {
    ls_entity pair[2];
    match game = duel("{" EMPTY "}", pair);
    match_join(&game, 2);
    assert_true(ls_inputs_leave(game.inputs, 2, NULL) && ls_inputs_leave(game.inputs, 0, NULL));
    match_step(&game, 1);
    assert_int_equal(ls_world_count(game.world, NULL), 1);
    assert_true(ls_world_alive(game.world, pair[1]));
    match_close(&game);
}

TEST(the_flight_header_predicts_a_ship_from_what_a_client_gets) {
    ls_entity pair[2];
    match game = duel("{" EMPTY "}", pair);
    ls_vec2 at = {0, 0}, velocity = {0, 0};
    uint64_t seed = 5;
    bool met_wall = false;
    for (int tick = 0; tick < 600; tick++) {
        Pad pad = tick < 200 ? (Pad){.move_x = -1} : random_pad(&seed);
        match_hold(&game, 0, (ls_value){LS_TYPE(Pad), &pad});
        match_step(&game, 1);
        arena_fly(&at, &velocity, pad.move_x, pad.move_y);
        assert_memory_equal(&FETCH(game.world, pair[0], Position)->at, &at, sizeof at);
        assert_int_equal((at.x | at.y | velocity.x | velocity.y) % ARENA_GRAIN, 0);
        met_wall |= at.x == -ARENA_REACH;
    }
    assert_true(met_wall);
    match_close(&game);
}

TEST(eight_random_players_make_a_busy_match) {
    for (uint64_t round = 1; round <= 20; round++) {
        match game = match_open("arena", round, NULL);
        uint64_t seed = round, entity_ticks = 0;
        for (ls_player player = 0; player < 8; player++)
            match_join(&game, player);
        for (int tick = 0; tick < 300; tick++) {
            for (ls_player player = 0; player < 8; player++) {
                Pad pad = random_pad(&seed);
                match_hold(&game, player, (ls_value){LS_TYPE(Pad), &pad});
            }
            match_step(&game, 1);
            entity_ticks += ls_world_count(game.world, NULL);
        }
        const Tally *tally = LS_WORLD_SINGLETON(game.world, Tally);
        assert_true(entity_ticks / 300 > 230);
        assert_true(tally->kills && tally->pickups && tally->respawns);
        match_close(&game);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_scores_is_announced_and_ends_in_a_shielded_respawn),
        cmocka_unit_test(the_score_limit_ends_the_match),
        cmocka_unit_test(two_ships_never_share_a_pickup),
        cmocka_unit_test(a_spread_pickup_fires_three_bullets),
        cmocka_unit_test(a_leaver_takes_their_ship_even_in_the_tick_of_joining),
        cmocka_unit_test(the_flight_header_predicts_a_ship_from_what_a_client_gets),
        cmocka_unit_test(eight_random_players_make_a_busy_match),
    };
    return RUN_TESTS(tests);
}
