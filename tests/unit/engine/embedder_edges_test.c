// What an embedder does between ticks, where it might leave a trace in later ones.
#include "unit/engine/trial.h"

LS_TAG(Alpha);
LS_COMPONENT(Count, (u32, value));
LS_COMPONENT(Hand, (list(u8, 4), cards));

LS_SYSTEM(count_up, (write, Count, count)) { count->value++; }

TEST(a_refused_spawn_does_not_disturb_later_ticks) {
    ls_world_options options = ls_world_defaults();
    options.max_entities = 1;
    const ls_game *game = GAME(LS_TYPES(Alpha), LS_SYSTEMS(count_up));
    ls_world *world = open_world_with(game, options, NULL);
    ls_entity entity = SPAWN(world, LS_DEFAULTS(Count));
    step(world);
    // Its table sorts before the one that has rows.
    const ls_value values[] = {LS_DEFAULTS(Alpha), LS_DEFAULTS(Count)};
    assert_int_equal(ls_world_spawn(world, values, 2, NULL), LS_NO_ENTITY);
    step(world);
    assert_int_equal(FETCH(world, entity, Count)->value, 2);
    ls_world_destroy(world);
}

TEST(a_view_follows_its_terms_and_not_their_address) {
    const ls_game *game = GAME(LS_TYPES(Alpha, Count));
    ls_world *world = open_world(game, NULL);
    SPAWN(world, LS_DEFAULTS(Count));
    ls_term term = {.kind = LS_TERM_WITH, .type = ls_world_type(world, "Count")};
    const ls_query query = {"by_name", &term, 1};
    ls_view *counts = ls_world_view(world, &query, NULL);
    assert_ptr_equal(ls_world_view(world, &query, NULL), counts);
    term.type = ls_world_type(world, "Alpha");
    uint32_t batches;
    ls_view_batches(ls_world_view(world, &query, NULL), &batches);
    assert_int_equal(batches, 0);
    ls_view_batches(counts, &batches);
    assert_int_equal(batches, 1);
    ls_world_destroy(world);
}

LS_QUERY(hands, (write, Hand, hand));
LS_SYSTEM(take_blank, (write, Hand, hand)) { hand->cards.count++; }

TEST(a_list_cut_through_a_view_loses_its_tail_before_the_step) {
    const ls_game *game = GAME(LS_SYSTEMS(take_blank));
    for (int hashes_first = 0; hashes_first < 2; hashes_first++) {
        ls_world *world = open_world(game, NULL);
        ls_entity entity = SPAWN(world, LS_VALUE(Hand, .cards = {2, {7, 9}}));
        uint32_t batches;
        hands_rows_of(ls_view_batches(ls_world_view(world, &hands, NULL), &batches))
            .hand.cards->count = 1;
        if (hashes_first)
            ls_world_hash(world);
        step(world);
        assert_int_equal(FETCH(world, entity, Hand)->cards.items[1], 0);
        ls_world_destroy(world);
    }
}

LS_TASK(give_up, (sequential)) { ls_fail_tick(cx, "no luck"); }

TEST(a_failed_world_refuses_changes) {
    const ls_game *game = GAME(LS_TYPES(Count), LS_SYSTEMS(give_up));
    ls_world *world = open_world(game, NULL);
    ls_entity entity = SPAWN(world, LS_DEFAULTS(Count));
    assert_false(ls_world_step(world, NULL, NULL));
    ls_error error;
    assert_int_equal(ls_world_spawn(world, &LS_DEFAULTS(Count), 1, &error), LS_NO_ENTITY);
    assert_mentions(&error, WORDS("only a restore", "no luck"));
    assert_false(ls_world_apply(world, LS_COMMAND_DESTROY, &entity, 1, (ls_value){0}, NULL));
    ls_world_clear(world);
    assert_true(ls_world_alive(world, entity));
    ls_world_destroy(world);
}

LS_RESULT(Outcome, (bool, had_room));

enum { MOST_OF_A_MEGABYTE = 700000 };

LS_TASK(use_memory, (sequential)) { ls_scratch(cx, MOST_OF_A_MEGABYTE); }

static void finish_with_memory(ls_context *cx, void *result) {
    ((Outcome *)result)->had_room = ls_scratch(cx, MOST_OF_A_MEGABYTE) != NULL;
}

TEST(a_result_has_the_whole_limit_each_time) {
    ls_world_options options = ls_world_defaults();
    options.max_tick_megabytes = 1;
    const ls_game *game =
        GAME(.finish = finish_with_memory, LS_TYPES(Outcome), LS_SYSTEMS(use_memory));
    ls_world *world = open_world_with(game, options, NULL);
    step(world);
    for (int i = 0; i < 3; i++) {
        ls_buffer json = {0};
        ls_error error;
        assert_ok(ls_world_result_json(world, &json, &error), error);
        assert_contains((const char *)json.data, "true");
        ls_buffer_free(&json);
    }
    ls_world_destroy(world);
}

LS_SETTINGS(Table, (list(u8, 2), stakes), (text(7), title));

TEST(first_settings_are_refused_and_not_cut_to_fit) {
    const ls_game *game = GAME(LS_TYPES(Table));
    const Table settings[] = {{.stakes.count = 3}, {.title = "\xff"}};
    for (size_t i = 0; i < LS_COUNT_OF(settings); i++) {
        ls_world_options options = ls_world_defaults();
        options.settings = LS_VALUE_AT(Table, &settings[i]);
        ls_error error;
        assert_null(ls_world_create(game, &options, &error));
        assert_contains(error.message, i ? "Table.title" : "Table.stakes");
    }
}

TEST(a_struct_from_newer_headers_is_refused_by_name) {
    struct {
        ls_game known;
        uint64_t added;
    } game = {*GAME(LS_TYPES(Count)), 1};
    struct {
        ls_world_options known;
        uint64_t added;
    } options = {ls_world_defaults(), 1};
    options.known.struct_size = sizeof options;
    ls_error error;
    assert_null(ls_world_create(&game.known, &options.known, &error));
    assert_int_equal(error.status, LS_ERROR_VERSION);
    assert_mentions(&error, WORDS("ls_world_options", "newer"));
    game.known.struct_size = sizeof game;
    assert_null(ls_world_create(&game.known, NULL, &error));
    assert_int_equal(error.status, LS_ERROR_VERSION);
    assert_mentions(&error, WORDS("ls_game", "newer"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_follows_its_terms_and_not_their_address),
        cmocka_unit_test(a_list_cut_through_a_view_loses_its_tail_before_the_step),
        cmocka_unit_test(a_failed_world_refuses_changes),
        cmocka_unit_test(a_result_has_the_whole_limit_each_time),
        cmocka_unit_test(a_refused_spawn_does_not_disturb_later_ticks),
        cmocka_unit_test(first_settings_are_refused_and_not_cut_to_fit),
        cmocka_unit_test(a_struct_from_newer_headers_is_refused_by_name),
    };
    return RUN_TESTS(tests);
}
