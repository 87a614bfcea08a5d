// What a turn-based game with secrets leans on: orders in order, hooks, lists, audiences, results.
#include "unit/engine/trial.h"

LS_ORDER(Pass);
LS_ORDER(Bid, (u8, amount));
LS_SINGLETON(Minutes, (list(u32, 8), heard));

LS_TASK(listen, (write_singleton, Minutes, minutes)) {
    LS_FOR_EACH_ANY_ORDER(cx, order) {
        const Bid *bid = LS_VALUE_AS(order.value, Bid);
        uint32_t what = bid ? bid->amount : LS_VALUE_AS(order.value, Pass) ? 9 : 0;
        LS_APPEND(minutes->heard, order.player * 100u + (uint32_t)order.sequence * 10 + what);
    }
    LS_FOR_EACH_ORDER(cx, Pass, pass, sender)
        LS_APPEND(minutes->heard, sender);
}

static void bidding(ls_inputs *inputs, uint64_t tick) {
    if (tick == 1)
        assert_true(ls_inputs_join(inputs, 1, NULL, NULL) &&
                    ls_inputs_order(inputs, 1, LS_VALUE(Bid, 4), NULL));
    if (tick == 2)
        assert_true(ls_inputs_order(inputs, 1, LS_DEFAULTS(Pass), NULL) &&
                    ls_inputs_order(inputs, 1, LS_VALUE(Bid, 5), NULL) &&
                    ls_inputs_leave(inputs, 1, NULL) && ls_inputs_join(inputs, 1, NULL, NULL) &&
                    ls_inputs_order(inputs, 1, LS_VALUE(Bid, 6), NULL));
}

TEST(orders_of_all_types_come_as_given_with_their_numbers) {
    const ls_game *game = GAME(LS_TYPES(Pass, Bid), LS_SYSTEMS(listen));
    ls_world *world = run_everywhere(game, 3, bidding);
    const uint32_t expected[8] = {114, 129, 135, 116, 1};
    assert_memory_equal(LS_WORLD_SINGLETON(world, Minutes)->heard.items, expected, sizeof expected);
    ls_world_destroy(world);
}

LS_COMPONENT(Chair, (u8, player, LS_OWNER), (u32, came_after));
LS_QUERY(chairs, (read, Chair, chair));

static void sit(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_VALUE(Chair, player, ls_count(cx, LS_TYPE(Chair))));
}

static void stand(ls_context *cx, ls_player player) {
    Chair chair;
    LS_FOR_EACH(cx, chairs, entity)
        if (LS_GET(cx, entity, Chair, &chair) && chair.player == player)
            ls_destroy(cx, entity);
}

static void come_and_go(ls_inputs *inputs, uint64_t tick LS_UNUSED) {
    assert_true(ls_inputs_join(inputs, 0, NULL, NULL) && ls_inputs_join(inputs, 1, NULL, NULL) &&
                ls_inputs_leave(inputs, 0, NULL));
}

TEST(a_hook_sees_what_earlier_hooks_of_its_tick_did) {
    const ls_game *game = GAME(.join = sit, .leave = stand, LS_TYPES(Chair));
    ls_world *world = run_everywhere(game, 1, come_and_go);
    assert_int_equal(ls_world_count(world, NULL), 1);
    assert_int_equal(FETCH(world, nth(1), Chair)->came_after, 1);
    ls_world_destroy(world);
}

LS_TASK(set_out_chair, (playback, LS_BEGIN_INITIALIZATION)) {
    if (cx->tick == 1)
        sit(cx, 0);
}

static void stay_one_tick(ls_inputs *inputs, uint64_t tick) {
    assert_true(tick == 1 ? ls_inputs_join(inputs, 0, NULL, NULL)
                          : ls_inputs_leave(inputs, 0, NULL));
}

TEST(a_hook_sees_what_the_last_tick_left_for_the_start_of_this_one) {
    const ls_game *game = GAME(.leave = stand, LS_TYPES(Chair), LS_SYSTEMS(set_out_chair));
    ls_world *world = run_everywhere(game, 2, stay_one_tick);
    assert_int_equal(ls_world_count(world, NULL), 0);
    ls_world_destroy(world);
}

LS_STRUCT(Pile, (list(u16, 3), cards), (text(3), label));

TEST(lists_and_text_stay_within_their_bounds) {
    Pile pile = {0};
    for (uint16_t card = 1; card <= 4; card++)
        assert_int_equal(LS_APPEND(pile.cards, card), card <= 3);
    assert_false(LS_REMOVE_AT(pile.cards, 3));
    assert_true(LS_REMOVE_AT(pile.cards, 0));
    assert_true(pile.cards.count == 2 && pile.cards.items[0] == 2 && pile.cards.items[1] == 3);
    const char *cases[][2] = {
        {"abc", "abc"}, {"a", "a"}, {"abcd", "abc"}, {"Zoë", "Zo"}, {"🂡", ""}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        LS_SET_TEXT(pile.label, cases[i][0]);
        assert_string_equal(pile.label, cases[i][1]);
    }
}

TEST(every_order_of_a_shuffle_is_about_as_likely) {
    uint32_t seen[1000] = {0}, orders = 0;
    for (uint64_t key = 0; key < 6000; key++) {
        Pile pile = {{3, {1, 2, 3}}};
        LS_SHUFFLE(&(ls_context){.random_key = 5}, LS_NO_ENTITY, key, pile.cards);
        const uint16_t *cards = pile.cards.items;
        assert_int_equal(cards[0] * cards[1] * cards[2], 6);
        seen[cards[0] * 100 + cards[1] * 10 + cards[2]]++;
    }
    for (size_t i = 0; i < LS_COUNT_OF(seen); i++)
        if (seen[i]) {
            assert_in_range(seen[i], 900, 1100);
            orders++;
        }
    assert_int_equal(orders, 6);
}

TEST(large_items_are_shuffled_whole) {
    uint8_t items[5][150];
    for (int i = 0; i < 5; i++)
        memset(items[i], i, sizeof *items);
    ls_shuffle(&(ls_context){.random_key = 5}, LS_NO_ENTITY, 0, items, 5, sizeof *items);
    int moved = 0;
    for (int i = 0; i < 5; i++) {
        assert_memory_equal(items[i], items[i] + 1, sizeof *items - 1);
        moved += items[i][0] != i;
    }
    assert_true(moved > 1);
}

LS_STRUCT(Held, (u8, player, LS_OWNER), (u8, card, LS_OWNER_ONLY));
LS_SINGLETON(Hands, (array(nested(Held), 4), seats));
LS_COMPONENT(Chest, (list(nested(Held), 4), keepers));
LS_COMPONENT(Face, (u8, card, LS_OWNER_ONLY));
LS_PRIVATE_NOTICE(Whisper, (u8, card));
LS_RESULT(Secret, (u8, card, LS_SERVER_ONLY));
LS_RESULT(Score, (u32, chairs), (text(4), word));

static void score(ls_context *cx, void *result) {
    *(Score *)result = (Score){ls_count(cx, NULL) + 7, "won"};
}

TEST(declarations_that_could_never_work_are_refused) {
    assert_refused(GAME(LS_TYPES(Hands)), WORDS("`Hands`", "component"));
    assert_refused(GAME(LS_TYPES(Chest)), WORDS("`Chest`", "inside a list"));
    assert_refused(GAME(LS_TYPES(Face)), WORDS("`Face`", "LS_OWNER field"));
    ls_world_destroy(open_world(GAME(LS_TYPES(Face, Chair)), NULL));
    assert_refused(GAME(LS_TYPES(Whisper)), WORDS("`Whisper`", "LS_OWNER"));
    assert_refused(GAME(.finish = score, LS_TYPES(Secret)), WORDS("`Secret`", "hide"));
    assert_refused(GAME(.finish = score), WORDS("LS_RESULT", "LS_TYPES"));
    assert_refused(GAME(LS_TYPES(Score)), WORDS("`Score`", ".finish"));
}

LS_NOTICE(Bell);
LS_SYSTEM(ring_at, (with, Chair), (send, Bell)) { ls_send(cx, self, LS_DEFAULTS(Bell)); }
LS_TASK(ring, (sequential)) { ls_notify(cx, LS_DEFAULTS(Bell)); }

static void furnish(ls_context *cx) { sit(cx, 0); }

TEST(a_misused_notice_names_its_cure) {
    assert_step_fails(GAME(.start = furnish, LS_SYSTEMS(ring_at)), LS_ERROR_GAME,
                      WORDS("ring_at", "LS_PRIVATE_NOTICE"));
    assert_step_fails(GAME(LS_SYSTEMS(ring)), LS_ERROR_GAME, WORDS("(send, Bell)"));
}

LS_SETTINGS(Stakes, (u8, least));

TEST(an_embedders_types_are_checked) {
    const ls_game *game = GAME(.finish = score, LS_TYPES(Score, Stakes, Bid));
    ls_world_options options = ls_world_defaults();
    options.seed = 9;
    options.settings = LS_VALUE(Bid, 1);
    ls_error error;
    assert_null(ls_world_create(game, &options, &error));
    assert_mentions(&error, WORDS("settings", "`Bid`"));
    options.settings = LS_VALUE(Stakes, 1);
    ls_world *world = open_world_with(game, options, NULL);
    assert_int_equal(ls_world_seed(world), 9);
    assert_true(ls_world_check_type(world, LS_TYPE(Bid), NULL));
    assert_false(ls_world_check_type(world, LS_TYPE(Chair), &error));
    assert_contains(error.message, "`Chair`");
    Score result;
    assert_false(LS_WORLD_RESULT(world, Bid, &(Bid){0}, NULL));
    assert_true(LS_WORLD_RESULT(world, Score, &result, NULL));
    assert_int_equal(result.chairs, 7);
    assert_string_equal(result.word, "won");
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_of_all_types_come_as_given_with_their_numbers),
        cmocka_unit_test(a_hook_sees_what_earlier_hooks_of_its_tick_did),
        cmocka_unit_test(a_hook_sees_what_the_last_tick_left_for_the_start_of_this_one),
        cmocka_unit_test(lists_and_text_stay_within_their_bounds),
        cmocka_unit_test(every_order_of_a_shuffle_is_about_as_likely),
        cmocka_unit_test(large_items_are_shuffled_whole),
        cmocka_unit_test(declarations_that_could_never_work_are_refused),
        cmocka_unit_test(a_misused_notice_names_its_cure),
        cmocka_unit_test(an_embedders_types_are_checked),
    };
    return RUN_TESTS(tests);
}
