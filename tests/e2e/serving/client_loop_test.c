// The client library inside a program's frame loop: it never blocks that loop, and it survives a
// loop that stalls.
#include "games/portal/portal.h"
#include "host_thread.h"
#include <netdb.h>

static const ls_game *portal;

// ---- A name server for "game.test", which can be made to hang.

static _Atomic(const char *) listed[3];
static atomic_bool lookups_hang;
static atomic_uint lookups;

int __real_getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found) {
    if (strcmp(name, "game.test") != 0 || hints->ai_flags & AI_NUMERICHOST)
        return __real_getaddrinfo(name, service, hints, found);
    lookups++;
    for (uint64_t end_ns = ls_now_ns() + PATIENCE_NS; lookups_hang && ls_now_ns() < end_ns;)
        ls_sleep_ns(LS_NS_PER_MS);
    // The C library frees a list entry by entry, so lists can be joined.
    for (size_t i = 0; i < LS_COUNT_OF(listed) && listed[i]; i++)
        if (__real_getaddrinfo(listed[i], service, hints, found) == 0)
            found = &(*found)->ai_next;
    return 0;
}

static void list_addresses(const char *first, const char *second, const char *third) {
    listed[0] = first;
    listed[1] = second;
    listed[2] = third;
}

static ls_client_state state_of(const ls_client *client) {
    return ls_client_get_status(client).state;
}

TEST(a_names_addresses_are_tried_in_turn_and_a_redial_never_waits_for_a_lookup) {
    ls_host_options options = host_options();
    options.drain_ms = 0;
    options.bind = "127.0.0.3";
    server running = start_server_with(portal, options);
    options.port = ls_host_port(running.host);
    snprintf(running.address, sizeof running.address, "game.test:%u", options.port);
    list_addresses("127.0.0.2", "::1", "127.0.0.3");
    ls_client *client = join(&running, ls_client_defaults());
    assert_int_equal(lookups, 1);

    lookups_hang = true;
    stop_server_by(&running, SIGTERM); // Clients are told to come back, as for a restart.
    poll_until(client, lookups == 2);
    for (int i = 0; i < 20; i++)
        assert_true(ls_client_poll(client, NULL));
    assert_int_equal(state_of(client), LS_CLIENT_RECONNECTING);

    // The server comes back elsewhere. It has lost the match, but it is found and says so.
    options.bind = "127.0.0.4";
    running = start_server_with(portal, options);
    list_addresses("127.0.0.4", NULL, NULL);
    lookups_hang = false;
    ls_error error = {0};
    while (ls_client_poll(client, &error) && state_of(client) == LS_CLIENT_RECONNECTING)
        ls_client_wait(client, 10);
    assert_contains(error.message, "the server refused");
    ls_client_destroy(client);
    stop_server(&running);
}

TEST(a_client_that_stalls_at_any_moment_plays_on_in_its_first_seat) {
    enum { MOMENTS = 8, CLIENTS = MOMENTS + 1 };
    ls_host_options options = host_options();
    options.limits.join_timeout_ms = 5000;
    server running = start_server_with(portal, options);
    ls_client *clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        char address[64];
        snprintf(address, sizeof address, "%s/room%d", running.address, i);
        ls_client_options wanted = ls_client_defaults();
        wanted.address = address;
        wanted.connect_timeout_ms = 8000;
        if (i == MOMENTS)
            wanted.reconnect_timeout_ms = 0;
        clients[i] = ls_client_connect(&wanted, NULL);
    }
    poll_until(clients[MOMENTS], state_of(clients[MOMENTS]) == LS_CLIENT_RUNNING);
    for (int polls = 1; polls < MOMENTS; polls++) {
        ls_sleep_ns(30 * LS_NS_PER_MS);
        for (int i = polls; i < MOMENTS; i++)
            assert_true(ls_client_poll(clients[i], NULL));
    }
    ls_sleep_ns(10500 * LS_NS_PER_MS); // The server drops a peer after 10 s.

    uint64_t give_up_ns = ls_now_ns() + PATIENCE_NS;
    for (int playing = 0; playing < MOMENTS; ls_sleep_ns(LS_NS_PER_MS)) {
        assert_true(ls_now_ns() < give_up_ns);
        playing = 0;
        for (int i = 0; i < MOMENTS; i++) {
            ls_error error;
            assert_ok(ls_client_poll(clients[i], &error), error);
            playing += state_of(clients[i]) == LS_CLIENT_RUNNING &&
                       (i < 3 || ls_client_get_status(clients[i]).tick > 1000);
        }
    }
    for (int i = 0; i < MOMENTS; i++)
        assert_int_equal(ls_client_get_status(clients[i]).player, 0);
    ls_error error;
    while (ls_client_poll(clients[MOMENTS], &error))
        ls_client_wait(clients[MOMENTS], 10);
    assert_contains(error.message, "this program did not poll the client for");
    for (int i = 0; i < CLIENTS; i++)
        ls_client_destroy(clients[i]);
    stop_server(&running);
}

TEST(holding_a_new_value_wakes_the_wait_and_overlong_orders_are_refused) {
    server running = start_server(portal);
    ls_client *client = join(&running, ls_client_defaults());
    for (uint8_t tilt = 1; tilt <= 5; tilt++) {
        poll_until(client, ls_client_hold(client, LS_VALUE(Stick, .tilt = tilt), NULL) &&
                               ls_client_timeout_ms(client) > 5);
        assert_true(ls_client_hold(client, LS_VALUE(Stick, .tilt = tilt, .jump = true), NULL));
        assert_int_equal(ls_client_timeout_ms(client), 0);
    }
    Presses presses;
    poll_until(client, LS_CLIENT_SINGLETON(client, Presses, &presses) && presses.count == 5);

    ls_error error;
    Say say = {.words = "four", .seats = {.count = 3}};
    assert_int_equal(ls_client_order(client, LS_VALUE_AT(Say, &say), &error), 0);
    assert_contains(error.message, "Say.seats: the list counts 3 items");
    say.seats.count = 2;
    assert_int_equal(ls_client_order(client, LS_VALUE_AT(Say, &say), &error), 1);
    memcpy(say.words, "fives", 5);
    assert_int_equal(ls_client_order(client, LS_VALUE_AT(Say, &say), &error), 0);
    assert_contains(error.message, "Say.words: the text");
    ls_client_destroy(client);
    stop_server(&running);
}

TEST(one_call_interpolates_a_vec2) {
    server running = start_server(portal);
    ls_client *client = join(&running, ls_client_defaults());
    poll_until(client, ls_client_get_status(client).tick > PORTAL_PERIOD + 5);
    ls_client_field axes[2];
    assert_true(ls_client_find_field(client, LS_TYPE(Body), "at.x", &axes[0]) &&
                ls_client_find_field(client, LS_TYPE(Body), "at.y", &axes[1]));
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    assert_int_equal(count, PORTAL_MOVERS);
    double xy[2], alone;
    for (uint32_t i = 0; i < 2 * count; i++) {
        assert_true(ls_client_interpolate_vec2(client, entities[i / 2], LS_TYPE(Body), "at", xy));
        assert_true(ls_client_interpolate(client, entities[i / 2], &axes[i % 2], &alone));
        assert_true(xy[i % 2] == alone);
    }
    assert_false(ls_client_interpolate_vec2(client, entities[0], LS_TYPE(Body), "mover", xy));
    assert_false(ls_client_interpolate_vec2(client, LS_NO_ENTITY, LS_TYPE(Body), "at", xy));
    ls_client_destroy(client);
    stop_server(&running);
}

TEST(a_desync_is_rerun_over_many_polls_and_is_not_exact_until_it_is_mended) {
    server running = start_server(portal);
    ls_client_options options = ls_client_defaults();
    options.game = portal;
    options.simulator = LS_SIMULATE;
    ls_client *client = join(&running, options);
    poll_until(client, ls_client_get_stats(client).updates % 256 > 160 &&
                           ls_client_get_stats(client).updates % 256 < 240);
    assert_true(ls_world_apply(ls_client_world(client), LS_COMMAND_SET_SINGLETON, NULL, 0,
                               LS_VALUE(Presses, 99), NULL));
    poll_until(client, ls_client_get_stats(client).desyncs);
    uint64_t bad_tick = ls_world_tick(ls_client_world(client));
    // At eight ticks a poll, the rerun is still under way, and the program's world stays put.
    for (int i = 0; i < 15; i++) {
        assert_false(ls_client_get_status(client).exact);
        assert_int_equal(ls_client_timeout_ms(client), 0);
        assert_int_equal(ls_world_tick(ls_client_world(client)), bad_tick);
        assert_true(ls_client_poll(client, NULL));
    }
    poll_until(client, ls_client_get_status(client).exact);
    assert_int_equal(LS_WORLD_SINGLETON(ls_client_world(client), Presses)->count, 0);
    ls_client_destroy(client);
    stop_server(&running);
}

int main(void) {
    ls_module *module = ls_module_open(TEST_GAMES "/portal.so", NULL);
    portal = ls_module_game(module);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_names_addresses_are_tried_in_turn_and_a_redial_never_waits_for_a_lookup),
        cmocka_unit_test(a_client_that_stalls_at_any_moment_plays_on_in_its_first_seat),
        cmocka_unit_test(holding_a_new_value_wakes_the_wait_and_overlong_orders_are_refused),
        cmocka_unit_test(one_call_interpolates_a_vec2),
        cmocka_unit_test(a_desync_is_rerun_over_many_polls_and_is_not_exact_until_it_is_mended),
    };
    int failed = RUN_TESTS(tests);
    ls_module_close(module);
    return failed;
}
