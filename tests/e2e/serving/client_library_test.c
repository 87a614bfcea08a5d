// The public client library, against a real host on another thread of this process.
#include "games/arena/arena.h"
#include "games/bundled.h"
#include "games/depot/depot.h"
#include "host_thread.h"
#include <math.h>

static ls_entity ship_of(ls_client *client) {
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    Ship ship;
    for (uint32_t i = 0; i < count; i++)
        if (LS_CLIENT_GET(client, entities[i], Ship, &ship) &&
            ship.player == ls_client_get_status(client).player)
            return entities[i];
    return LS_NO_ENTITY;
}

typedef struct census {
    uint32_t present, destroyed, explosions;
} census;

static void on_entered(void *user, ls_client *client LS_UNUSED, ls_entity entity LS_UNUSED) {
    ((census *)user)->present++;
}

static void on_left(void *user, ls_client *client LS_UNUSED, ls_entity entity LS_UNUSED) {
    ((census *)user)->present--;
}

static void on_destroyed(void *user, ls_client *client, ls_entity entity) {
    ((census *)user)->destroyed++;
    on_left(user, client, entity);
}

static void on_notice(void *user, ls_client *client, uint64_t tick LS_UNUSED, ls_value notice) {
    if (notice.type == ls_client_type(client, "Explosion"))
        ((census *)user)->explosions += ((const Explosion *)notice.data)->radius > 0;
}

TEST(callbacks_follow_the_mirror_and_motion_is_interpolated) {
    server running = start_server(ls_bundled_game("arena"));
    census seen = {0};
    ls_client_options options = ls_client_defaults();
    options.name = "pilot";
    options.user = &seen;
    options.interpolation_delay_ms = 50;
    options.callbacks = (ls_client_callbacks){
        .entered = on_entered, .left = on_left, .destroyed = on_destroyed, .notice = on_notice};
    ls_client *client = join(&running, options);
    poll_until(client, ship_of(client));
    assert_string_equal(ls_client_player_name(client, 0), "pilot");
    assert_null(ls_client_player_name(client, 1));
    assert_int_equal(ls_client_player_team(client, 0), 0);
    assert_int_equal(ls_client_player_team(client, 1), -1);

    // Flying right, the ship is drawn behind its newest place, and between the server's steps.
    assert_true(ls_client_hold(client, LS_VALUE(Pad, .move_x = 1, .fire = true), NULL));
    ls_client_field x;
    assert_true(ls_client_find_field(client, LS_TYPE(Position), "at.x", &x));
    assert_string_equal(x.hint, "position");
    Position newest;
    double drawn;
    poll_until(client, LS_CLIENT_GET(client, ship_of(client), Position, &newest) &&
                           ls_client_interpolate(client, ship_of(client), &x, &drawn) &&
                           drawn < ls_field_number(&x, &newest, 0) && fmod(drawn * 256, 1) != 0);

    poll_until(client, seen.destroyed && seen.explosions);
    uint32_t count;
    ls_client_entities(client, &count);
    assert_int_equal(seen.present, count);
    ls_client_close(client);
    ls_error error;
    while (ls_client_poll(client, &error))
        ls_client_wait(client, 10);
    assert_int_equal(error.status, LS_OK);
    assert_int_equal(ls_client_get_status(client).state, LS_CLIENT_CLOSED);
    ls_client_destroy(client);
    stop_server(&running);
}

TEST(a_simulating_client_reads_its_own_world_by_the_same_calls) {
    server running = start_server(ls_bundled_game("arena"));
    ls_client_options options = ls_client_defaults();
    options.game = ls_bundled_game("arena");
    options.simulator = LS_SIMULATE;
    ls_client *client = join(&running, options);
    poll_until(client, ship_of(client));
    uint32_t count;
    ls_client_entities(client, &count);
    assert_int_equal(count, ls_world_count(ls_client_world(client), NULL));
    Rules rules;
    assert_true(ls_client_singleton(client, LS_TYPE(Rules), &rules));
    assert_int_equal(rules.pickups, LS_WORLD_SINGLETON(ls_client_world(client), Rules)->pickups);
    assert_int_equal(ls_client_get_stats(client).desyncs, 0);
    ls_client_destroy(client);
    stop_server(&running);
}

static ls_client_field field_of(ls_client *client, const char *type, const char *path) {
    ls_client_field field;
    assert_true(ls_client_find_field(client, ls_client_type(client, type), path, &field));
    return field;
}

TEST(a_client_without_the_games_headers_gives_orders_that_apply_once) {
    ls_module *module = ls_module_open(TEST_GAMES "/ledger" MODULE_SUFFIX, NULL);
    server running = start_server(ls_module_game(module));
    ls_client *client = join(&running, ls_client_defaults());
    ls_client_field amount = field_of(client, "Pay", "amount"),
                    witnesses = field_of(client, "Pay", "witnesses"),
                    total = field_of(client, "Books", "total"),
                    move = field_of(client, "Pad", "move");
    uint64_t value[32];
    ls_error error;
    assert_true(ls_client_default_value(client, amount.type, value));
    ls_field_set_entity(&witnesses, value, 2, LS_NO_ENTITY);
    assert_int_equal(ls_field_length(&witnesses, value), 3);
    for (uint32_t i = 1; i <= 300; i++) {
        ls_field_set_number(&amount, value, 0, i);
        assert_int_equal(ls_client_order(client, (ls_value){amount.type, value}, &error), i);
    }
    poll_until(client,
               ls_client_orders_applied(client) == 300 && ls_client_get_status(client).exact);
    assert_true(ls_client_singleton(client, total.type, value));
    assert_int_equal(ls_field_number(&total, value, 0), 300 * 301 / 2);

    assert_true(ls_client_default_value(client, move.type, value));
    ls_field_set_number(&move, value, 0, -7.5);
    assert_true(ls_field_number(&move, value, 0) == -1);
    assert_true(ls_client_hold(client, (ls_value){move.type, value}, &error));
    assert_int_equal(ls_client_order(client, (ls_value){move.type, value}, &error), 0);
    assert_contains(error.message, "not as order");
    assert_false(ls_client_hold(client, LS_VALUE(Pad, 0), &error)); // Arena's, of the same name.
    assert_contains(error.message, "other fields");
    ls_client_destroy(client);
    stop_server(&running);
    ls_module_close(module);
}

TEST(a_disabled_component_is_present_but_not_enabled) {
    ls_module *module = ls_module_open(TEST_GAMES "/lamps" MODULE_SUFFIX, NULL);
    server running = start_server(ls_module_game(module));
    for (int simulates = 0; simulates < 2; simulates++) {
        ls_client_options options = ls_client_defaults();
        options.game = ls_module_game(module);
        options.simulator = simulates ? LS_SIMULATE : NULL;
        ls_client *client = join(&running, options);
        ls_client_field x = field_of(client, "Position", "x");
        uint32_t count, disabled = 0;
        const ls_entity *entities = ls_client_entities(client, &count);
        for (uint32_t i = 0; i < count; i++) {
            uint64_t value[1];
            assert_true(ls_client_get(client, entities[i], x.type, value));
            bool enabled = ls_client_is_enabled(client, entities[i], x.type);
            assert_int_equal(enabled, ls_field_number(&x, value, 0) != 5);
            disabled += !enabled;
        }
        assert_true(count > 1 && disabled == 1);
        assert_false(ls_client_is_enabled(client, LS_NO_ENTITY, x.type));
        ls_client_destroy(client);
    }
    stop_server(&running);
    ls_module_close(module);
}

typedef struct overheard {
    uint32_t deals, whispers;
} overheard;

static void overhear(void *user, ls_client *client, uint64_t tick LS_UNUSED, ls_value notice) {
    const uint8_t *seat = notice.data;
    bool own = *seat == ls_client_get_status(client).player;
    if (notice.type == ls_client_type(client, "Whisper")) {
        assert_true(own);
        ((overheard *)user)->whispers++;
        return;
    }
    ls_client_field cards = field_of(client, "Dealt", "cards");
    const uint8_t *card = seat + cards.offset + cards.items_offset;
    assert_int_equal(card[1], own ? 40 + *seat : 0);
    ((overheard *)user)->deals++;
}

TEST(each_kind_of_client_is_told_only_its_own_secrets) {
    ls_module *module = ls_module_open(TEST_GAMES "/whispers" MODULE_SUFFIX, NULL);
    for (int simulates = 0; simulates < 2; simulates++) {
        server running = start_server(ls_module_game(module));
        overheard heard[2] = {{0}};
        ls_client *clients[2];
        for (int i = 0; i < 2; i++) {
            ls_client_options options = ls_client_defaults();
            options.game = ls_module_game(module);
            options.simulator = simulates ? LS_SIMULATE : NULL;
            options.callbacks.notice = overhear;
            options.user = &heard[i];
            clients[i] = join(&running, options);
        }
        poll_until(clients[1], ls_client_poll(clients[0], NULL) && heard[0].whispers > 2 &&
                                   heard[1].whispers > 2 && heard[0].deals && heard[1].deals);
        ls_client_destroy(clients[0]);
        ls_client_destroy(clients[1]);
        stop_server(&running);
    }
    ls_module_close(module);
}

TEST(structs_of_other_releases_are_read_and_filled_to_their_own_size) {
    server running = start_server(ls_bundled_game("life"));
    ls_client_options options = {0};
    ls_error error;
    assert_null(ls_client_connect(&options, &error));
    assert_contains(error.message, "struct_size");
    options = ls_client_defaults();
    options.rules_version = 7;
    assert_null(ls_client_connect(&options, &error));
    assert_contains(error.message, "game_name");

    // What lies past a shorter struct must be neither written nor read.
    memset(&options, 0xff, sizeof options);
    options.struct_size = offsetof(ls_client_options, connect_timeout_ms);
    ls_client_read_defaults(&options);
    assert_int_equal(options.connect_timeout_ms, UINT32_MAX);
    ls_client *client = join(&running, options);

    struct {
        ls_client_status known;
        uint64_t later;
    } longer = {{.struct_size = sizeof longer}, 7};
    ls_client_read_status(client, &longer.known);
    assert_string_equal(longer.known.game, "life");
    assert_int_equal(longer.later, 0);
    ls_client_stats shorter = {.struct_size = offsetof(ls_client_stats, desyncs), .desyncs = 7};
    ls_client_read_stats(client, &shorter);
    assert_true(shorter.bytes_received > 0 && shorter.desyncs == 7);
    ls_client_destroy(client);
    stop_server(&running);
}

TEST(a_client_that_is_given_a_resume_token_takes_that_seat) {
    server running = start_server(ls_bundled_game("arena"));
    ls_client *other = join(&running, ls_client_defaults());
    ls_client *first = join(&running, ls_client_defaults());
    poll_until(first, ls_client_resume_token(first) && ship_of(first));
    ls_client_options options = ls_client_defaults();
    options.resume_token = ls_client_resume_token(first);
    ls_client *second = join(&running, options);
    assert_int_equal(ls_client_get_status(second).player, 1);
    assert_int_equal(ship_of(second), ship_of(first));

    ls_error error;
    while (ls_client_poll(first, &error))
        ls_client_wait(first, 10);
    assert_contains(error.message, "another connection");
    options.address = running.address;
    options.resume_token = "not a token";
    assert_null(ls_client_connect(&options, &error));
    assert_contains(error.message, "resume_token");
    ls_client_destroy(first);
    ls_client_destroy(second);
    ls_client_destroy(other);
    stop_server(&running);
}

TEST(data_is_read_as_its_struct_by_field_or_as_json) {
    ls_module *module = ls_module_open(TEST_GAMES "/depot" MODULE_SUFFIX, NULL);
    server running = start_server(ls_module_game(module));
    ls_client *client = join(&running, ls_client_defaults());
    const Map *map = LS_CLIENT_DATA(client, Map);
    assert_int_equal(map->markers.count, 3);
    assert_int_equal(map->markers.items[1].kind, Weapon_long_bow);
    assert_null(LS_CLIENT_DATA(client, Secrets));
    assert_null(LS_CLIENT_DATA(client, Totals));

    ls_client_field floor;
    assert_true(ls_client_find_field(client, ls_client_type(client, "Map"), "floor", &floor));
    assert_int_equal(ls_field_length(&floor, map), 6);
    assert_true(ls_field_number(&floor, map, 2) == 300 && ls_field_number(&floor, map, 6) == 0);
    ls_buffer json = {0};
    assert_true(ls_client_write_value_json(client, LS_VALUE_AT(Map, map), &json));
    assert_contains((const char *)json.data, "\"ground\":[\"grass\",\"water\"");
    ls_buffer_free(&json);
    ls_client_destroy(client);
    stop_server(&running);
    ls_module_close(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_is_read_as_its_struct_by_field_or_as_json),
        cmocka_unit_test(callbacks_follow_the_mirror_and_motion_is_interpolated),
        cmocka_unit_test(a_simulating_client_reads_its_own_world_by_the_same_calls),
        cmocka_unit_test(each_kind_of_client_is_told_only_its_own_secrets),
        cmocka_unit_test(structs_of_other_releases_are_read_and_filled_to_their_own_size),
        cmocka_unit_test(a_client_that_is_given_a_resume_token_takes_that_seat),
        cmocka_unit_test(a_disabled_component_is_present_but_not_enabled),
        cmocka_unit_test(a_client_without_the_games_headers_gives_orders_that_apply_once)};
    return RUN_TESTS(tests);
}
