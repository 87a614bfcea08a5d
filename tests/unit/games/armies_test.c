#include "games/armies/armies.h"
#include "match.h"

enum { UNITS = 400 };

LS_QUERY(units, (with, Unit));

static Position position_of(match *game, ls_entity unit) {
    return *FETCH(game->world, unit, Position);
}

static uint8_t team_of(match *game, ls_entity entity) {
    return FETCH(game->world, entity, Unit)->team;
}

// The first unit of each team, alone on the map. Players 0 and 1 command them.
static match two_units(uint64_t seed, ls_entity pair[2]) {
    match game = match_open("armies", seed, "{\"units\": 2}");
    assert_int_equal(match_entities(&game, &units, pair, 2), 2);
    assert_int_equal(team_of(&game, pair[1]), 1);
    match_join(&game, 0);
    match_join(&game, 1);
    return game;
}

static void order_move(match *game, ls_player player, ls_entity unit, ls_vec2 to) {
    match_order(game, player, LS_VALUE(Move, {1, {unit}}, to));
}

static void assert_at(match *game, ls_entity unit, ls_vec2 place) {
    assert_true(ls_vec2_distance(position_of(game, unit).at, place) < LS_FIXED(1.5));
}

// A rock with open ground four cells to its left and to its right.
static uint32_t lone_rock(const Map *map) {
    for (uint32_t cell = 8 * GRID; cell < CELLS; cell++)
        if (cell % GRID > 8 && cell % GRID < GRID - 8 && map->ground[cell - 1] == ROCK &&
            map->ground[cell + 1] == ROCK && map->ground[cell - GRID] == ROCK &&
            map->ground[cell + GRID] == ROCK && map->ground[cell - 4] != ROCK &&
            map->ground[cell + 4] != ROCK)
            return cell;
    fail_msg("the map has no outcrop");
    return 0;
}

TEST(a_path_goes_round_rock) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        ls_entity pair[2];
        match game = two_units(seed, pair);
        const Map map = *LS_WORLD_SINGLETON(game.world, Map);
        uint32_t rock = lone_rock(&map);
        ls_vec2 from = centre_of(&map, rock - 4), to = centre_of(&map, rock + 4);
        apply(game.world, LS_COMMAND_SET, pair[0], LS_VALUE(Position, from, cell_at(&map, from)));
        order_move(&game, 0, pair[0], to);
        order_move(&game, 1, pair[1], centre_of(&map, CELLS - 2 * GRID - 3));
        uint32_t detour = 0;
        for (int tick = 0; tick < 400; tick++) {
            match_step(&game, 1);
            ls_vec2 at = position_of(&game, pair[0]).at;
            assert_int_not_equal(map.ground[cell_at(&map, at)], ROCK);
            detour = (uint32_t)ls_max32((int32_t)detour, (int32_t)ls_magnitude32(at.y - from.y));
        }
        assert_at(&game, pair[0], to);
        assert_true(detour > (uint32_t)map.cell_size);
        match_close(&game);
    }
}

TEST(orders_for_other_units_and_wild_places_do_no_harm) {
    ls_entity pair[2];
    match game = two_units(1, pair);
    ls_vec2 post = position_of(&game, pair[1]).at;
    order_move(&game, 1, pair[1], post);
    match_order(&game, 0,
                LS_VALUE(Move, {4, {pair[1], LS_NO_ENTITY, pair[0] + 77, pair[0]}},
                         {LS_FIXED_MIN, LS_FIXED_MIN}));
    match_order(&game, 0, LS_VALUE(Attack, {1, {pair[1]}}));
    match_order(&game, 0, LS_VALUE(Rally, GRID - 1, GRID - 1));
    match_step(&game, 600);
    ls_fixed corner = LS_WORLD_SINGLETON(game.world, Map)->cell_size;
    assert_at(&game, pair[1], post);
    assert_at(&game, pair[0], ls_vec2_of(corner, corner));
    match_close(&game);
}

TEST(a_rally_heals_and_then_ends) {
    ls_entity pair[2];
    match game = two_units(1, pair);
    uint16_t cell = position_of(&game, pair[0]).cell;
    apply(game.world, LS_COMMAND_SET, pair[0], LS_VALUE(Health, 10));
    order_move(&game, 1, pair[1], position_of(&game, pair[1]).at);
    match_order(&game, 0, LS_VALUE(Rally, cell % GRID, (uint8_t)(cell / GRID)));
    match_step(&game, 110);
    assert_int_equal(position_of(&game, pair[0]).cell, cell);
    assert_int_equal(ls_world_count(game.world, LS_TYPE(Effect)), 1);
    match_step(&game, 60);
    assert_int_equal(FETCH(game.world, pair[0], Health)->hp, 10 + 12 * 3);
    assert_int_equal(ls_world_count(game.world, LS_TYPE(Effect)), 0);
    assert_int_not_equal(position_of(&game, pair[0]).cell, cell);
    match_close(&game);
}

TEST(the_last_army_standing_wins) {
    ls_entity pair[2];
    match game = two_units(1, pair);
    apply(game.world, LS_COMMAND_SET, pair[0], LS_VALUE(Health, 10));
    while (!ls_world_ended(game.world)) {
        assert_true(ls_world_tick(game.world) < 2000);
        match_step(&game, 1);
    }
    match_assert_result(&game, "{\"team\":1,\"survivors\":[0,1]}");
    match_close(&game);
}

TEST(a_quarter_of_a_large_battle_falls_without_any_order) {
    match game = match_open("armies", 2, "{\"units\": 20000}");
    match_step(&game, 300);
    assert_true(ls_world_count(game.world, NULL) <= 15000);
    match_close(&game);
}

static bool in_sight(uint16_t a, uint16_t b) {
    int dx = a % GRID - b % GRID, dy = a / GRID - b / GRID;
    return dx * dx + dy * dy <= SIGHT_CELLS * SIGHT_CELLS;
}

TEST(a_team_sees_exactly_what_is_near_its_units) {
    match game = match_open("armies", 3, "{\"units\": 400}");
    uint32_t hidden = 0, seen = 0;
    for (int look = 0; look < 6; look++) {
        match_step(&game, 30);
        ls_entity all[UNITS];
        uint16_t cells[UNITS];
        uint8_t teams[UNITS];
        uint32_t count = match_entities(&game, &units, all, UNITS);
        for (uint32_t i = 0; i < count; i++) {
            cells[i] = position_of(&game, all[i]).cell;
            teams[i] = team_of(&game, all[i]);
        }
        for (uint32_t i = 0; i < count; i++) {
            unsigned expected = 0;
            for (uint32_t other = 0; other < count; other++)
                expected |= (unsigned)in_sight(cells[i], cells[other]) << teams[other];
            assert_int_equal(FETCH(game.world, all[i], Visibility)->teams, expected);
            ++*(expected == 3 ? &seen : &hidden);
        }
    }
    assert_true(hidden && seen);
    match_close(&game);
}

TEST(any_number_of_units_starts_on_open_ground_in_even_teams) {
    static const uint32_t sizes[] = {2, 3, 9, 63, 64, 71, 127, 1001, 3199, 7201};
    static ls_entity all[7201];
    for (size_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        ls_world_options options = ls_world_defaults();
        options.settings = LS_VALUE(Muster, sizes[i]);
        options.seed = i;
        match game = match_open_with(ls_bundled_game("armies"), &options);
        assert_int_equal(match_entities(&game, &units, all, sizes[i]), sizes[i]);
        const Map *map = LS_WORLD_SINGLETON(game.world, Map);
        uint32_t second_team = 0;
        for (uint32_t unit = 0; unit < sizes[i]; unit++) {
            assert_int_not_equal(map->ground[position_of(&game, all[unit]).cell], ROCK);
            second_team += team_of(&game, all[unit]);
        }
        assert_int_equal(second_team, sizes[i] / 2);
        match_close(&game);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_goes_round_rock),
        cmocka_unit_test(orders_for_other_units_and_wild_places_do_no_harm),
        cmocka_unit_test(a_rally_heals_and_then_ends),
        cmocka_unit_test(the_last_army_standing_wins),
        cmocka_unit_test(a_quarter_of_a_large_battle_falls_without_any_order),
        cmocka_unit_test(a_team_sees_exactly_what_is_near_its_units),
        cmocka_unit_test(any_number_of_units_starts_on_open_ground_in_even_teams),
    };
    return RUN_TESTS(tests);
}
