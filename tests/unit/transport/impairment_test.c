// The lag, jitter and loss that a client can add to its own link.
#include "ends.h"

TEST(a_bad_link_loses_datagrams_but_no_reliable_message) {
    enum { COUNT = 200 };
    network *net = OPEN(.timeout_ms = 50000);
    end *client = add_client(net, (ls_transport_limits){.timeout_ms = 50000},
                             (ls_impairment){.lag_ms = 30, .jitter_ms = 5, .loss = 0.1, .seed = 2});
    SERVICE_UNTIL(net, net->server.connects && client->connects);
    uint64_t start_ns = ls_now_ns();
    for (int i = 0; i < COUNT; i++) {
        assert_true(send_zeros(client, LS_CHANNEL_DATAGRAM, 10));
        assert_true(send_zeros(client, LS_CHANNEL_CONTROL, 10));
        ls_transport_flush(client->transport);
    }
    SERVICE_UNTIL(net, info_of(client).queued_bytes == 0);
    assert_true(ls_now_ns() - start_ns >= 30 * LS_NS_PER_MS);
    assert_int_equal(net->server.messages[LS_CHANNEL_CONTROL], COUNT);
    assert_in_range(net->server.messages[LS_CHANNEL_DATAGRAM], COUNT * 8 / 10, COUNT - 5);
    network_close(net);
}

// Sends 200 numbered datagrams through a relay, on a clock of its own, and lists what arrives.
static size_t cross_relay(uint64_t seed, uint8_t *arrivals) {
    ENetAddress client, server, entrance;
    ENetSocket sender = open_socket(&client), receiver = open_socket(&server);
    ls_endpoint opened;
    ls_relay *relay = ls_relay_create(
        (ls_impairment){.lag_ms = 100, .jitter_ms = 20, .loss = 0.25, .seed = seed},
        ls_endpoint_loopback(client.port), ls_endpoint_loopback(server.port), &opened);
    entrance = loopback(opened.port);
    size_t count = 0;
    for (uint32_t now_ms = 0; now_ms < 300; now_ms++) {
        uint8_t number = (uint8_t)now_ms;
        if (now_ms < 200) {
            send_raw(sender, entrance, &number, 1);
            ls_socket_watch watch = {.handle = ls_relay_descriptor(relay)};
            ls_sockets_wait(&watch, 1, 30000);
            assert_true(watch.readable);
        }
        ls_relay_service(relay, now_ms * LS_NS_PER_MS);
        ENetBuffer buffer = {.data = &number, .dataLength = 1};
        while (enet_socket_receive(receiver, NULL, &buffer, 1) > 0) {
            assert_true(now_ms - number >= 50);
            arrivals[count++] = number;
        }
    }
    assert_true(ls_relay_next_due_ns(relay) == UINT64_MAX);
    ls_relay_destroy(relay);
    enet_socket_destroy(sender);
    enet_socket_destroy(receiver);
    return count;
}

TEST(a_seed_decides_what_is_lost_and_reordered) {
    uint8_t first[200] = {0}, again[200] = {0}, other[200] = {0};
    size_t count = cross_relay(1, first), overtaken = 0;
    assert_in_range(count, 130, 170);
    for (size_t i = 1; i < count; i++)
        overtaken += first[i] < first[i - 1];
    assert_true(overtaken > 10);
    cross_relay(1, again);
    cross_relay(2, other);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_link_loses_datagrams_but_no_reliable_message),
        cmocka_unit_test(a_seed_decides_what_is_lost_and_reordered),
    };
    return RUN_TESTS(tests);
}
