// Skirmish's rules, on its default map. The places below are that map's.
#include "games/skirmish/skirmish.h"
#include "match.h"

enum { HEROES = TEAMS * HEROES_PER_TEAM, EAST = 0, SOUTH = 16384, MOST_BODIES = 64 };
static const ls_player seats = HEROES;
#define AT(x, y) ((ls_vec2){LS_FIXED(x), LS_FIXED(y)})

LS_QUERY(heroes, (with, Hero));
LS_QUERY(minions, (with, Minion));
LS_QUERY(bodies, (with, ls_body));

static ls_entity hero_of(match *game, ls_player player) {
    ls_entity all[HEROES];
    assert_int_equal(match_entities(game, &heroes, all, HEROES), HEROES);
    for (int i = 0; i < HEROES; i++) {
        if (FETCH(game->world, all[i], Hero)->player == player)
            return all[i];
    }
    return LS_NO_ENTITY;
}

static ls_entity ball_of(match *game) { return LS_WORLD_SINGLETON(game->world, Pitch)->ball; }

static ls_vec2 place_of(match *game, ls_entity entity) {
    return FETCH(game->world, entity, Position)->at;
}

static int hp_of(match *game, ls_entity entity) { return FETCH(game->world, entity, Health)->hp; }

static bool is_seen_by(match *game, ls_entity entity, uint8_t team) {
    return FETCH(game->world, entity, Visibility)->teams & team_bit(team);
}

static void put(match *game, ls_entity entity, ls_vec2 at) {
    apply(game->world, LS_COMMAND_SET, entity, LS_VALUE(Position, .at = at));
}

static void join_as(match *game, ls_player player, int team, uint8_t kind) {
    ls_error error;
    assert_ok(
        ls_inputs_join_with(game->inputs, player, "Ada", team, LS_VALUE(Loadout, kind), &error),
        error);
}

// Six soldiers who stand still, and no minions. Seat 0 is blue, and seat 1 red.
static match open_duel(ls_vec2 blue, ls_vec2 red) {
    match game = match_open("skirmish", 1, "{\"minions\": 0, \"goals\": 2}");
    for (ls_player player = 0; player < seats; player++)
        match_join(&game, player);
    match_step(&game, 1);
    // The others wait in far corners.
    for (ls_player player = 2; player < seats; player++)
        put(&game, hero_of(&game, player),
            ls_vec2_of(ls_fixed_from_int(player % 2 ? 35 + player : 6 + player), LS_FIXED(25)));
    put(&game, hero_of(&game, 0), blue);
    put(&game, hero_of(&game, 1), red);
    return game;
}

// Worked out without the kit: the distance from each body's centre to the walls round it.
static void assert_no_body_is_in_a_wall(match *game) {
    const Map *map = LS_WORLD_SINGLETON(game->world, Map);
    ls_entity all[MOST_BODIES];
    for (uint32_t i = 0, count = match_entities(game, &bodies, all, MOST_BODIES); i < count; i++) {
        const ls_collider collider = *FETCH(game->world, all[i], ls_collider);
        const ls_vec2 at = place_of(game, all[i]);
        for (int32_t row = (at.y >> 16) - 1; row <= (at.y >> 16) + 1; row++)
            for (int32_t column = (at.x >> 16) - 1; column <= (at.x >> 16) + 1; column++) {
                const uint8_t tile = map->tiles.items[row * map->width + column];
                const ls_vec2 nearest = {ls_clamp32(at.x, column << 16, (column + 1) << 16),
                                         ls_clamp32(at.y, row << 16, (row + 1) << 16)};
                if (tile == Tile_wall || tile == Tile_glass)
                    assert_true(ls_vec2_distance(at, nearest) >= collider.shape.radius - 2);
            }
    }
}

TEST(the_ai_plays_whole_matches_and_either_side_can_win) {
    unsigned wins[TEAMS] = {0};
    for (uint64_t seed = 1; !wins[Team_blue] || !wins[Team_red]; seed++) {
        assert_true(seed <= 12);
        match game = match_open("skirmish", seed, "{\"seconds\": 90}");
        while (!ls_world_ended(game.world)) {
            assert_true(ls_world_tick(game.world) < UINT64_C(400) * TICKS_PER_SECOND);
            match_step(&game, 1);
            if (ls_world_tick(game.world) % 8 == 0)
                assert_no_body_is_in_a_wall(&game);
        }
        Outcome outcome;
        assert_true(LS_WORLD_RESULT(game.world, Outcome, &outcome, NULL));
        assert_in_range(outcome.winner, Winner_blue, Winner_red);
        assert_true(outcome.goals[outcome.winner] > outcome.goals[!outcome.winner]);
        assert_true(outcome.kills[Team_blue] > 0 && outcome.kills[Team_red] > 0);
        wins[outcome.winner]++;
        match_close(&game);
    }
}

TEST(a_join_brings_a_team_and_a_loadout_and_a_full_team_sends_it_to_the_other) {
    match game = match_open("skirmish", 1, NULL);
    for (ls_player player = 0; player < 4; player++)
        join_as(&game, player, Team_red, Kind_heavy);
    match_step(&game, 1);
    for (ls_player player = 0; player < 4; player++) {
        const Unit unit = *FETCH(game.world, hero_of(&game, player), Unit);
        assert_int_equal(unit.kind, Kind_heavy);
        assert_int_equal(hp_of(&game, hero_of(&game, player)), 270);
        assert_int_equal(unit.team, player < 3 ? Team_red : Team_blue);
        assert_int_equal(ls_world_seat(game.world, player)->team, unit.team);
    }
    assert_false(ls_inputs_join_with(game.inputs, 4, "", 0, LS_VALUE(Loadout, Kind_minion), NULL));
    match_close(&game);
}

TEST(joining_again_as_another_kind_does_not_heal) {
    match game = open_duel(AT(10, 13), AT(40, 3));
    const ls_entity hero = hero_of(&game, 0);
    apply(game.world, LS_COMMAND_SET, hero, LS_VALUE(Health, 90, 180, .heals_at = 1000));
    assert_true(ls_inputs_leave(game.inputs, 0, NULL));
    join_as(&game, 0, Team_blue, Kind_scout);
    match_step(&game, 2);
    assert_int_equal(hero_of(&game, 0), hero);
    assert_int_equal(hp_of(&game, hero), 70);
    assert_false(ls_world_is_enabled(game.world, hero, LS_TYPE(Bot)));
    match_close(&game);
}

static bool moves_within_a_second(match *game, ls_entity hero) {
    match_step(game, 20); // Any earlier motion dies down.
    const ls_vec2 before = place_of(game, hero);
    match_step(game, TICKS_PER_SECOND);
    return ls_vec2_distance(before, place_of(game, hero)) > LS_FIXED(0.5);
}

TEST(the_ai_has_a_hero_while_its_link_is_lost_and_after_a_leave) {
    match game = open_duel(AT(4, 11), AT(40, 3));
    const ls_entity hero = hero_of(&game, 0);
    assert_false(moves_within_a_second(&game, hero));
    assert_true(ls_inputs_link(game.inputs, 0, false, NULL));
    assert_true(moves_within_a_second(&game, hero));
    assert_true(ls_inputs_link(game.inputs, 0, true, NULL));
    assert_false(moves_within_a_second(&game, hero));
    assert_int_equal(hero_of(&game, 0), hero);
    assert_true(ls_inputs_leave(game.inputs, 0, NULL));
    assert_true(moves_within_a_second(&game, hero));
    assert_int_equal(hero_of(&game, 0), LS_NO_ENTITY);
    match_close(&game);
}

TEST(walls_stop_sight_and_shots_and_glass_stops_only_shots) {
    const struct {
        ls_vec2 blue, red;
        uint16_t aim;
        bool seen, hit;
    } cases[] = {{AT(12, 13.5), AT(17, 13.5), EAST, true, true},
                 {AT(12, 11), AT(17, 11), EAST, false, false},
                 {AT(17.5, 4), AT(17.5, 9), SOUTH, true, false},
                 {AT(18, 8.5), AT(29, 8.5), EAST, true, false},
                 {AT(18, 8.5), AT(31, 8.5), EAST, false, false}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        match game = open_duel(cases[i].blue, cases[i].red);
        match_hold(&game, 0, LS_VALUE(Pad, .aim = cases[i].aim, .fire = true));
        match_step(&game, 1);
        assert_int_equal(is_seen_by(&game, hero_of(&game, 1), Team_blue), cases[i].seen);
        assert_true(is_seen_by(&game, hero_of(&game, 1), Team_red));
        assert_int_equal(hp_of(&game, hero_of(&game, 1)), cases[i].hit ? 180 - 11 : 180);
        match_close(&game);
    }
}

// Whether a shot to the east hurts an enemy who stood there until five ticks before it.
static bool hits_runaway(ls_vec2 blue, ls_vec2 red, ls_fixed rewind) {
    match game = open_duel(blue, red);
    const ls_entity enemy = hero_of(&game, 1);
    const int full = hp_of(&game, enemy);
    match_step(&game, REWIND_TICKS);
    put(&game, enemy, ls_vec2_add(red, AT(0, 2)));
    match_step(&game, 4);
    match_hold(&game, 0, LS_VALUE(Pad, .aim = EAST, .fire = true, .rewind = rewind));
    match_step(&game, 1);
    const bool hurt = hp_of(&game, enemy) < full;
    match_close(&game);
    return hurt;
}

TEST(the_gun_hits_a_unit_where_its_player_saw_it) {
    assert_true(hits_runaway(AT(12, 13.5), AT(17, 13.5), LS_FIXED(5)));
    assert_false(hits_runaway(AT(12, 13.5), AT(17, 13.5), LS_FIXED(4)));
    assert_false(hits_runaway(AT(12, 13.5), AT(17, 13.5), 0));
    assert_false(hits_runaway(AT(12, 11), AT(17, 11), LS_FIXED(5)));
}

TEST(a_rocket_kills_and_the_hero_respawns_at_home) {
    match game = open_duel(AT(18, 8.5), AT(26, 8.5));
    const ls_entity victim = hero_of(&game, 1);
    apply(game.world, LS_COMMAND_SET, victim, LS_VALUE(Health, 40, 180, .heals_at = 1000));
    match_hold(&game, 0, LS_VALUE(Pad, .aim = EAST, .rocket = true));
    match_step(&game, 10);
    assert_int_equal(hp_of(&game, victim), 40);
    match_step(&game, 10);
    assert_true(ls_world_has(game.world, victim, LS_TYPE(Wreck)));
    assert_int_equal(LS_WORLD_SINGLETON(game.world, Score)->kills[Team_blue], 1);
    match_step(&game, 5 * TICKS_PER_SECOND);
    assert_int_equal(hp_of(&game, victim), 180);
    assert_int_equal(place_of(&game, victim).x, LS_FIXED(37.5));
    match_close(&game);
}

TEST(heroes_slide_along_walls_push_one_another_and_dash) {
    match game = open_duel(AT(16, 1.5), AT(19, 1.48));
    const ls_entity blue = hero_of(&game, 0), red = hero_of(&game, 1);
    match_hold(&game, 0, LS_VALUE(Pad, .move_x = 1, .move_y = -1));
    match_step(&game, TICKS_PER_SECOND);
    assert_in_range(place_of(&game, blue).y, LS_FIXED(1.47), LS_FIXED(1.5));
    assert_true(place_of(&game, red).x > LS_FIXED(19.5));

    put(&game, blue, AT(16, 8.5));
    match_hold(&game, 0, LS_VALUE(Pad, .aim = EAST, .dash = true));
    match_step(&game, TICKS_PER_SECOND);
    assert_in_range(place_of(&game, blue).x, LS_FIXED(19), LS_FIXED(20));
    match_close(&game);
}

TEST(a_goal_counts_once_and_enough_of_them_end_the_match) {
    match game = open_duel(AT(10, 13), AT(40, 3));
    match_hold(&game, 0, LS_VALUE(Pad, .aim = EAST, .kick = true));
    for (int goal = 1; goal <= 2; goal++) {
        put(&game, hero_of(&game, 0), AT(38.7, 13.5));
        put(&game, ball_of(&game), AT(40, 13.5));
        for (int tick = 0; tick < 100 && !ls_world_ended(game.world); tick++)
            match_step(&game, 1);
        assert_int_equal(LS_WORLD_SINGLETON(game.world, Score)->goals[Team_blue], goal);
        assert_int_equal(place_of(&game, ball_of(&game)).x == LS_FIXED(23.5), goal == 1);
    }
    match_assert_result(&game, "{\"winner\":\"blue\",\"goals\":[2,0],\"kills\":[0,0]}");
    match_close(&game);
}

// Where a blue minion that meets nobody is after this many seconds.
static ls_vec2 march(ls_vec2 from, uint32_t seconds) {
    match game = match_open("skirmish", 1, "{\"minions\": 1}");
    for (ls_player player = 0; player < seats; player++)
        match_join(&game, player);
    match_step(&game, 1);
    ls_entity both[2];
    assert_int_equal(match_entities(&game, &minions, both, 2), 2);
    apply(game.world, LS_COMMAND_DESTROY, both[1], (ls_value){0});
    put(&game, both[0], from);
    for (ls_player player = 1; player < seats; player += 2)
        put(&game, hero_of(&game, player), ls_vec2_of(ls_fixed_from_int(7 + player), LS_FIXED(25)));
    match_step(&game, seconds * TICKS_PER_SECOND);
    const ls_vec2 reached = place_of(&game, both[0]);
    match_close(&game);
    return reached;
}

TEST(a_minion_walks_round_a_wall) {
    // From the inside of a corner that opens away from where it is going.
    assert_true(ls_vec2_distance(march(AT(34.5, 4.5), 6), AT(38.55, 13.5)) < LS_FIXED(1));
}

TEST(searching_again_never_keeps_a_minion_at_the_edge_of_mud) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 60; trial++) {
        const ls_vec2 from = {LS_FIXED(20) + (ls_fixed)draw(&seed, LS_FIXED(7)),
                              LS_FIXED(21) + (ls_fixed)draw(&seed, LS_FIXED(4))};
        assert_true(ls_vec2_distance(march(from, 3), from) > LS_FIXED(4));
    }
}

static void assert_data_refused(const char *name, const char *text, const char *cause) {
    const ls_game *game = ls_bundled_game("skirmish");
    const ls_data_file file = {NULL, name, text, strlen(text)};
    ls_error error;
    ls_world_options options = ls_world_defaults();
    options.data = ls_data_load(game, &file, 1, NULL, &error);
    assert_ok(options.data, error);
    assert_null(ls_world_create(game, &options, &error));
    assert_contains(error.message, cause);
    ls_data_release(options.data);
}

#define HERO(team) "{\"kind\":\"hero\",\"team\":\"" team "\"}"
#define SIX                                                                                        \
    HERO("blue") "," HERO("blue") "," HERO("blue") "," HERO("red") "," HERO("red") "," HERO("red")
#define MAP(tiles, spawns)                                                                         \
    "{\"width\":2,\"height\":1,\"tiles\":[" tiles "],\"spawns\":[" spawns "]}"

TEST(data_that_makes_no_game_is_refused_with_the_cause) {
    assert_data_refused("units.json", "[{\"kind\":\"scout\"}]", "one row each");
    assert_data_refused("map.json", MAP("\"floor\"", SIX), "`width` times `height`");
    assert_data_refused("map.json", MAP("\"wall\",\"floor\"", SIX), "lies in a wall");
    assert_data_refused("map.json", MAP("\"floor\",\"floor\"", HERO("red")), "three points");
    assert_data_refused("map.json", MAP("\"floor\",\"floor\"", SIX), "class `ball`");
    assert_data_refused("map.json", MAP("\"floor\",\"blue_goal\"", SIX ",{\"kind\":\"ball\"}"),
                        "`red_goal`");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ai_plays_whole_matches_and_either_side_can_win),
        cmocka_unit_test(a_join_brings_a_team_and_a_loadout_and_a_full_team_sends_it_to_the_other),
        cmocka_unit_test(joining_again_as_another_kind_does_not_heal),
        cmocka_unit_test(the_ai_has_a_hero_while_its_link_is_lost_and_after_a_leave),
        cmocka_unit_test(walls_stop_sight_and_shots_and_glass_stops_only_shots),
        cmocka_unit_test(the_gun_hits_a_unit_where_its_player_saw_it),
        cmocka_unit_test(a_rocket_kills_and_the_hero_respawns_at_home),
        cmocka_unit_test(heroes_slide_along_walls_push_one_another_and_dash),
        cmocka_unit_test(a_goal_counts_once_and_enough_of_them_end_the_match),
        cmocka_unit_test(a_minion_walks_round_a_wall),
        cmocka_unit_test(searching_again_never_keeps_a_minion_at_the_edge_of_mud),
        cmocka_unit_test(data_that_makes_no_game_is_refused_with_the_cause),
    };
    return RUN_TESTS(tests);
}
