// What a join brings, lost links, and the removal of players.
#include "base/module_abi.h"
#include "schema/input_list.h"
#include "unit/engine/trial.h"

LS_STRUCT(Kit, (u8, weapon, LS_RANGE(1, 3), LS_DEFAULT(2)), (list(u16, 4), perks));
LS_STRUCT(Other, (u8, value));
LS_STRUCT(Huge, (array(u8, LS_MAX_JOIN_BYTES + 1), bytes));
LS_COMPONENT(Hero, (u8, player), (u8, team), (nested(Kit), kit), (u32, ticks_away));
LS_SINGLETON(Links, (u32, lost), (u32, back));

enum { BARRED_PERK = 666 };

static void join(ls_context *cx, ls_player player) {
    const Kit *kit = LS_JOIN_VALUE(cx, Kit);
    LS_SPAWN(cx, LS_VALUE(Hero, player, ls_seat_of(cx, player)->team, *kit, 0));
    if (kit->perks.count && kit->perks.items[0] == BARRED_PERK)
        ls_remove_player(cx, player, LS_REMOVAL_BAR);
}

static void link_changed(ls_context *cx, ls_player player, bool connected) {
    assert_int_equal(ls_link_lost(cx, player), !connected);
    Links *links = LS_WRITE_SINGLETON(cx, Links);
    links->lost += !connected;
    links->back += connected;
}

LS_SYSTEM(drop_absent, (write, Hero, hero), (batch, 1)) {
    if (ls_link_lost(cx, hero->player) && ++hero->ticks_away == 3)
        ls_remove_player(cx, hero->player, LS_REMOVAL_KICK);
}

static const ls_game squads = {
    LS_GAME_HEADER,         .name = "squads",        .max_players = 8,       .join = join,
    LS_TYPES(Links, Other), LS_SYSTEMS(drop_absent), .join_type = &Kit_type, .teams = 2,
    .link = link_changed};

static void script(ls_inputs *inputs, uint64_t tick) {
    ls_value none = {0};
    if (tick == 1) {
        Kit kit = {.weapon = 3, .perks = {2, {7, 8}}};
        assert_true(ls_inputs_join_with(inputs, 0, "ann", 1, LS_VALUE_AT(Kit, &kit), NULL));
        assert_true(ls_inputs_join_with(inputs, 1, "bo", 0, none, NULL));
        assert_true(ls_inputs_join(inputs, 3, NULL, NULL));
        kit.perks.items[0] = BARRED_PERK;
        assert_true(
            ls_inputs_join_with(inputs, 4, NULL, LS_DEFAULT_TEAM, LS_VALUE_AT(Kit, &kit), NULL));
    } else if (tick == 2) {
        for (ls_player player = 0; player < 5; player++)
            assert_true(player == 2 || player == 3 || ls_inputs_link(inputs, player, false, NULL));
    } else if (tick == 4) {
        assert_true(ls_inputs_link(inputs, 0, true, NULL));
    }
}

TEST(teams_values_links_and_removals_are_the_same_on_every_executor_and_after_a_restore) {
    ls_world *world = run_everywhere(&squads, 6, script);
    Hero ann = *FETCH(world, nth(0), Hero), bo = *FETCH(world, nth(1), Hero);
    assert_true(ann.team == 1 && ann.kit.weapon == 3 && ann.kit.perks.items[1] == 8);
    assert_true(bo.team == 0 && bo.kit.weapon == 2 && !bo.kit.perks.count);
    assert_string_equal(ls_world_seat(world, 0)->name, "ann");
    assert_int_equal(ls_world_seat(world, 3)->team, 1);
    assert_int_equal(ls_world_seat(world, 4)->team, 0);
    assert_true(ann.ticks_away == 2 && bo.ticks_away == 5);
    assert_true(!ls_world_link_lost(world, 0) && ls_world_link_lost(world, 1));
    assert_int_equal(ls_world_removal(world, 0), LS_REMOVAL_NONE);
    assert_int_equal(ls_world_removal(world, 1), LS_REMOVAL_KICK);
    assert_int_equal(ls_world_removal(world, 4), LS_REMOVAL_BAR); // A later kick does not lift it.

    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_true(ls_inputs_leave(inputs, 4, NULL) && ls_inputs_join(inputs, 4, NULL, NULL));
    step_with(world, inputs);
    assert_true(!ls_world_link_lost(world, 4) && !ls_world_removal(world, 4));
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

static bool wants_removal;
static void ignore_link(ls_context *cx LS_UNUSED, ls_player player LS_UNUSED,
                        bool connected LS_UNUSED) {}
LS_TASK(maybe_remove, (group, LS_SIMULATION)) {
    if (wants_removal)
        ls_remove_player(cx, 0, LS_REMOVAL_KICK);
}

TEST(a_lost_link_and_a_removal_each_change_the_hash) {
    const ls_game *game = GAME(LS_SYSTEMS(maybe_remove), .link = ignore_link);
    uint64_t hashes[3];
    for (int way = 0; way < 3; way++) {
        ls_world *world = open_world(game, NULL);
        ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
        assert_true(ls_inputs_join(inputs, 0, NULL, NULL));
        assert_true(way != 1 || ls_inputs_link(inputs, 0, false, NULL));
        step_with(world, inputs);
        ls_world_hash(world);
        wants_removal = way == 2;
        step(world);
        hashes[way] = ls_world_hash(world);
        ls_inputs_destroy(inputs);
        ls_world_destroy(world);
    }
    assert_true(hashes[0] != hashes[1] && hashes[0] != hashes[2] && hashes[1] != hashes[2]);
}

TEST(the_inputs_survive_encoding) {
    ls_world *world = open_world(&squads, NULL), *copy = open_world(&squads, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    for (uint64_t tick = 1; tick <= 4; tick++) {
        ls_buffer bytes = {0};
        ls_inputs_clear(inputs);
        script(inputs, tick);
        step_with(world, inputs);
        ls_inputs_encode(inputs, &bytes);
        assert_true(ls_inputs_decode(inputs, bytes.data, bytes.size, NULL));
        step_with(copy, inputs);
        assert_int_equal(ls_world_hash(copy), ls_world_hash(world));
        ls_buffer_free(&bytes);
    }
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ls_world_destroy(copy);
}

TEST(damaged_inputs_are_refused_or_can_be_stepped) {
    ls_world *world = open_world(&squads, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    ls_buffer bytes = {0}, start = {0};
    ls_world_save(world, &start);
    script(inputs, 1);
    script(inputs, 2);
    ls_inputs_encode(inputs, &bytes);
    uint32_t refused = 0, stepped = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        for (int add = 0; add < 256; add++) {
            bytes.data[at]++;
            ls_error error;
            bool accepted = ls_inputs_decode(inputs, bytes.data, bytes.size, &error) &&
                            ls_world_step(world, inputs, &error);
            assert_true(accepted ? ls_world_restore(world, start.data, start.size, NULL)
                                 : error.status == LS_ERROR_INVALID);
            refused += !accepted;
            stepped += accepted;
        }
    }
    assert_true(refused > stepped && stepped > bytes.size);
    ls_buffer_free(&bytes);
    ls_buffer_free(&start);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

static void assert_join_refused(const ls_game *game, int team, ls_value value, const char *cause) {
    ls_error error;
    ls_world *world = open_world(game, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_false(ls_inputs_join_with(inputs, 0, NULL, team, value, &error) &&
                 ls_world_step(world, inputs, &error));
    assert_contains(error.message, cause);
    assert_int_equal(ls_world_tick(world), 0);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(a_join_is_checked_against_what_the_game_declares) {
    ls_value none = {0};
    assert_join_refused(&squads, 2, none, "teams 0 to 1");
    assert_join_refused(&squads, -2, none, "no team -2");
    assert_join_refused(&squads, 0, LS_VALUE(Kit, .weapon = 4), "weapon");
    assert_join_refused(&squads, 0, LS_DEFAULTS(Other), "not the join_type");
    assert_join_refused(&squads, 0, LS_DEFAULTS(Hero), "role");
    assert_join_refused(GAME(LS_TYPES(Kit)), 0, none, "declares no teams");
    assert_join_refused(GAME(LS_TYPES(Kit)), LS_DEFAULT_TEAM, LS_DEFAULTS(Kit), "join_type");
    assert_refused(GAME(.join_type = &Hero_type), WORDS("Hero", "LS_STRUCT"));
    assert_refused(GAME(.join_type = &Huge_type), WORDS("Huge", "4096"));
    assert_refused(GAME(.teams = 129), WORDS("teams", "128"));
}

static void assert_link_refused(const ls_game *game, bool first, bool second, const char *cause) {
    ls_error error;
    ls_world *world = open_world(game, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_true(ls_inputs_join(inputs, 0, NULL, NULL) && ls_inputs_link(inputs, 0, first, NULL) &&
                ls_inputs_link(inputs, 0, second, NULL));
    assert_false(ls_world_step(world, inputs, &error));
    assert_contains(error.message, cause);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(link_inputs_must_alternate_and_need_the_hook) {
    assert_link_refused(&squads, false, false, "already lost");
    assert_link_refused(&squads, true, false, "not lost");
    assert_link_refused(GAME(LS_TYPES(Kit)), false, true, "no link hook");
}

LS_TASK(peek, (group, LS_SIMULATION)) { (void)LS_JOIN_VALUE(cx, Kit); }
LS_TASK(evict, (group, LS_PRESENTATION)) { ls_remove_player(cx, 0, LS_REMOVAL_KICK); }

TEST(misuse_fails_the_tick) {
    assert_step_fails(GAME(LS_SYSTEMS(peek), .join_type = &Kit_type), LS_ERROR_GAME,
                      WORDS("peek", "only the join hook"));
    assert_step_fails(GAME(LS_SYSTEMS(evict)), LS_ERROR_GAME, WORDS("evict", "only reads"));
}

TEST(nothing_is_read_past_the_end_of_a_game_of_the_first_abi) {
    ls_game game = squads;
    game.abi = 1;
    game.struct_size = (uint32_t)ls_game_size(1);
    ls_world *world = open_world(&game, NULL);
    const ls_schema *schema = ls_world_schema(world);
    assert_true(!schema->join && !schema->teams && !schema->tracks_links);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            teams_values_links_and_removals_are_the_same_on_every_executor_and_after_a_restore),
        cmocka_unit_test(a_lost_link_and_a_removal_each_change_the_hash),
        cmocka_unit_test(the_inputs_survive_encoding),
        cmocka_unit_test(damaged_inputs_are_refused_or_can_be_stepped),
        cmocka_unit_test(a_join_is_checked_against_what_the_game_declares),
        cmocka_unit_test(link_inputs_must_alternate_and_need_the_hook),
        cmocka_unit_test(misuse_fails_the_tick),
        cmocka_unit_test(nothing_is_read_past_the_end_of_a_game_of_the_first_abi),
    };
    return RUN_TESTS(tests);
}
