// The ways in which ENet, left to itself, would hurt a server.
#include "ends.h"

// A client on ENet alone, as another implementation would be.
static ENetPeer *connect_bare(network *net, uint32_t mtu) {
    ENetHost *host = enet_host_create(NULL, 1, LS_CHANNEL_COUNT, 0, 0);
    ENetAddress address = loopback(net->port);
    ENetEvent event;
    host->peers[0].mtu = host->mtu = mtu; // Releases differ in which they read.
    ENetPeer *peer = enet_host_connect(host, &address, LS_CHANNEL_COUNT, 0);
    uint32_t before = net->server.connects;
    SERVICE_UNTIL(net, (enet_host_service(host, &event, 0), net->server.connects > before));
    return peer;
}

TEST(a_bad_address_or_a_taken_port_is_explained) {
    network *net = OPEN(0);
    ls_udp_listener listener;
    ls_error error;
    assert_false(
        ls_udp_listen("127.0.0.1", net->port, (ls_transport_limits){0}, &listener, &error));
    assert_contains(error.message, "already in use");
    assert_false(
        ls_udp_listen("127.0.0.1", 0, (ls_transport_limits){.mtu = 9000}, &listener, &error));
    assert_contains(error.message, "576 to 1400");
    assert_false(ls_udp_listen("", 0, (ls_transport_limits){0}, &listener, &error));
    assert_contains(error.message, "not an IP address");
    assert_false(
        ls_udp_listen("127.0.0.1", 0, (ls_transport_limits){.peers = 5000}, &listener, &error));
    assert_contains(error.message, "at most 4000 peers");
    network_close(net);
}

TEST(the_descriptor_wakes_a_poll) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    send_text(client, LS_CHANNEL_DATAGRAM, "wake");
    ls_transport_flush(client->transport);
    ls_transport_status status = ls_transport_status_of(net->server.transport);
    ls_socket_watch watch = {.handle = status.descriptor};
    ls_sockets_wait(&watch, 1, 30000);
    assert_true(watch.readable);
    assert_in_range(status.timeout_ms, 0, 20);
    network_close(net);
}

TEST(datagrams_follow_the_lower_mtu_of_the_two_ends) {
    network *net = OPEN(0);
    const uint32_t cases[][2] = {{576, 548}, {1400, 1172}, {4096, 1172}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ENetPeer *peer = connect_bare(net, cases[i][0]);
        assert_int_equal(peer->mtu, ls_min_u32(cases[i][0], LS_DEFAULT_MTU));
        uint32_t most = info_of(&net->server).datagram_bytes;
        assert_in_range(most, cases[i][1] - 8, cases[i][1]);
        assert_true(send_zeros(&net->server, LS_CHANNEL_DATAGRAM, most));
        ENetEvent event = {0};
        SERVICE_UNTIL(net, enet_host_service(peer->host, &event, 0) > 0);
        assert_int_equal(event.packet->flags, ENET_PACKET_FLAG_UNSEQUENCED);
        assert_int_equal(peer->packetThrottleDeceleration, 0);
        enet_packet_destroy(event.packet);
        enet_host_destroy(peer->host);
    }
    network_close(net);
}

// Each of the next events is a message, and their first bytes spell `expected`.
static void assert_arrivals(ls_transport *transport, const char *expected) {
    ls_transport_event event;
    for (uint64_t deadline_ns = ls_now_ns() + 60 * LS_NS_PER_S; *expected;) {
        assert_true(ls_now_ns() < deadline_ns);
        if (!ls_transport_next(transport, &event))
            continue;
        assert_int_equal(event.kind, LS_PEER_MESSAGE);
        assert_int_equal(event.message.data[0], *expected);
        assert_int_equal(event.channel,
                         *expected++ < 'a' ? LS_CHANNEL_CONTROL : LS_CHANNEL_DATAGRAM);
    }
    while (ls_transport_next(transport, &event))
        fail_msg("an event too many");
}

// Capitals are reliable. With `apart`, each has a datagram to itself.
static void send_letters(const end *from, const char *letters, bool apart) {
    for (; *letters; letters++) {
        assert_true(send_text(from, *letters < 'a' ? LS_CHANNEL_CONTROL : LS_CHANNEL_DATAGRAM,
                              (const char[]){*letters, 0}));
        if (apart || !letters[1])
            ls_transport_flush(from->transport);
    }
}

TEST(messages_that_skip_enets_queues_overtake_none_that_are_in_them) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    const char *const orders[] = {"abC", "Abc", "aBcDe"};
    for (size_t i = 0; i < 2 * LS_COUNT_OF(orders); i++) {
        send_letters(client, orders[i / 2], i % 2);
        assert_arrivals(net->server.transport, orders[i / 2]);
        send_letters(&net->server, orders[i / 2], i % 2);
        assert_arrivals(client->transport, orders[i / 2]);
        SERVICE_UNTIL(net, !info_of(client).queued_bytes && !info_of(&net->server).queued_bytes);
    }
    network_close(net);
}

// ENet drops an unreliable message that is 32,768 or more past the last that it knows of.
TEST(enet_still_takes_a_message_after_many_have_skipped_it) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    ENetPeer *sender = ((const ls_udp *)client->transport)->host->peers;
    ENetPeer *answerer = ((const ls_udp *)net->server.transport)->host->peers;
    for (uint32_t i = 1; i <= 30; i++) {
        sender->outgoingUnsequencedGroup += 5000; // As if so many were lost.
        answerer->outgoingUnsequencedGroup += 5000;
        const char *letters = i % 10 ? "a" : "Ab";
        send_letters(client, letters, false);
        assert_arrivals(net->server.transport, letters);
        send_letters(&net->server, letters, false);
        assert_arrivals(client->transport, letters);
        SERVICE_UNTIL(net, !info_of(client).queued_bytes && !info_of(&net->server).queued_bytes);
    }
    network_close(net);
}

TEST(a_datagram_that_cannot_be_sent_holds_up_no_other) {
    network *net = OPEN(0);
    ls_peer peers[3];
    for (int i = 0; i < 3; i++) {
        connect_client(net);
        peers[i] = net->server.peer;
    }
    ENetPeer *unreachable = &((const ls_udp *)net->server.transport)->host->peers[1];
    uint16_t port = unreachable->address.port;
    uint64_t before = ls_transport_status_of(net->server.transport).datagrams_sent;
    unreachable->address.port = 0;
    for (int i = 0; i < 3 * 50; i++) {
        net->server.peer = peers[i % 3];
        assert_true(send_text(&net->server, LS_CHANNEL_DATAGRAM, "state"));
    }
    unreachable->address.port = port;
    ls_transport_flush(net->server.transport);
    assert_int_equal(ls_transport_status_of(net->server.transport).datagrams_sent - before, 100);
    for (int i = 0; i < 3; i += 2)
        SERVICE_UNTIL(net, net->clients[i].messages[LS_CHANNEL_DATAGRAM] == 50);
    network_close(net);
}

TEST(the_limit_on_what_peers_send_does_not_bind_the_server) {
    network *net = OPEN(.message_bytes = 100);
    end *client = connect_client(net);
    assert_true(send_zeros(&net->server, LS_CHANNEL_CONTROL, 50000));
    SERVICE_UNTIL(net, client->received[LS_CHANNEL_CONTROL].size == 50000);
    network_close(net);
}

TEST(stray_and_oversized_datagrams_harm_nobody) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    ENetAddress address;
    ENetSocket socket = open_socket(&address);
    uint8_t bytes[6000];
    uint64_t seed = 1;
    for (uint32_t round = 1; round <= 100; round++) {
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = (uint8_t)draw(&seed, 256);
        send_raw(socket, loopback(net->port), bytes, sizeof bytes);
        memset(bytes, round % 2 ? 0 : 0xff, 2); // The client's slot, or a newcomer.
        send_raw(socket, loopback(net->port), bytes, 1 + draw(&seed, 100));
        send_text(client, LS_CHANNEL_CONTROL, "still here");
        SERVICE_UNTIL(net, net->server.messages[LS_CHANNEL_CONTROL] == round);
    }
    assert_int_equal(net->server.closes, 0);
    enet_socket_destroy(socket);
    network_close(net);
}

TEST(a_fragment_count_beyond_the_length_is_refused) {
    network *net = OPEN(0);
    ENetPeer *peer = connect_bare(net, 1400);
    ENetProtocolSendFragment fragment = {
        .header = {.command = ENET_PROTOCOL_COMMAND_SEND_FRAGMENT},
        .fragmentCount = ENET_HOST_TO_NET_32(1000000),
        .totalLength = ENET_HOST_TO_NET_32(10),
    };
    uint8_t bytes[2 + sizeof fragment] = {(uint8_t)(peer->outgoingSessionID << 4), 0};
    memcpy(bytes + 2, &fragment, sizeof fragment);
    send_raw(peer->host->socket, loopback(net->port), bytes, sizeof bytes);
    SERVICE_UNTIL(net, net->server.closes);
    assert_int_equal(net->server.reason, LS_CLOSE_TOO_LARGE);
    enet_host_destroy(peer->host);
    network_close(net);
}

TEST(half_open_connections_do_not_keep_a_client_out) {
    // A client that gives up before they expire gets in only if one of them makes way.
    network *net = OPEN(.peers = 4);
    ENetHost *mute = enet_host_create(NULL, 150, 1, 0, 0);
    ENetAddress address = loopback(net->port);
    for (int i = 0; i < 150; i++)
        enet_host_connect(mute, &address, 1, 0);
    enet_host_flush(mute);
    SERVICE_UNTIL(net, ls_transport_status_of(net->server.transport).datagrams_received == 150);
    end *client = add_client(net, (ls_transport_limits){.timeout_ms = 4500}, (ls_impairment){0});
    SERVICE_UNTIL(net, net->server.connects || client->closes);
    assert_int_equal(net->server.connects, 1);
    enet_host_destroy(mute);
    network_close(net);
}

TEST(one_address_has_a_limit) {
    network *net = OPEN(.peers_per_address = 1);
    connect_client(net);
    end *second = add_client(net, (ls_transport_limits){0}, (ls_impairment){0});
    SERVICE_UNTIL(net, second->closes);
    assert_int_equal(second->reason, LS_CLOSE_ADDRESS_LIMIT);
    assert_memory_equal(info_of(&net->server).address + 10, "\xff\xff\x7f\0\0\x01", 6);
    network_close(net);
}

TEST(silence_times_out) {
    network *net = OPEN(.timeout_ms = 1000);
    connect_client(net)->stalled = true;
    SERVICE_UNTIL(net, net->server.closes);
    assert_int_equal(net->server.reason, LS_CLOSE_TIMEOUT);
    net->server.stalled = true;
    end *late = add_client(net, (ls_transport_limits){.timeout_ms = 50}, (ls_impairment){0});
    SERVICE_UNTIL(net, late->closes);
    assert_int_equal(late->reason, LS_CLOSE_UNREACHABLE);
    network_close(net);
}

TEST(a_client_that_stalled_reads_its_last_messages_before_the_close) {
    network *net = OPEN(.timeout_ms = 1000);
    end *client = connect_client(net);
    client->stalled = true;
    assert_true(send_text(&net->server, LS_CHANNEL_CONTROL, "your resume token"));
    SERVICE_UNTIL(net, net->server.closes);
    client->stalled = false;
    SERVICE_UNTIL(net, client->closes);
    assert_int_equal(client->messages[LS_CHANNEL_CONTROL], 1);
    assert_int_equal(client->reason, LS_CLOSE_TIMEOUT);
    network_close(net);
}

TEST(resends_do_not_back_off_without_end) {
    network *net = OPEN(.timeout_ms = 50000);
    end *client = connect_client(net);
    const ENetPeer *peer = ((const ls_udp *)net->server.transport)->host->peers;
    SERVICE_UNTIL(net, enet_list_empty(&peer->sentReliableCommands));
    client->stalled = true;
    assert_true(send_text(&net->server, LS_CHANNEL_CONTROL, "anyone?"));
    // Doubling from one millisecond, it would pass this bound by the twelfth attempt.
    const uint32_t most_ms = 2 * (peer->roundTripTime + 4 * peer->roundTripTimeVariance + 250);
    for (uint32_t attempts = 0; attempts < 12 && !net->server.closes; service(net))
        for (const ENetListNode *at = enet_list_begin(&peer->sentReliableCommands);
             at != enet_list_end(&peer->sentReliableCommands); at = enet_list_next(at)) {
            const ENetOutgoingCommand *command = (const ENetOutgoingCommand *)at;
            assert_in_range(command->roundTripTimeout, 0, most_ms);
            attempts = ls_max_u32(attempts, command->sendAttempts);
        }
    assert_int_equal(net->server.closes, 0);
    network_close(net);
}

TEST(more_peers_than_one_read_takes_are_all_heard) {
    enum { COUNT = 300 };
    network *net = OPEN(.peers_per_address = COUNT);
    for (int i = 0; i < COUNT; i++)
        add_client(net, (ls_transport_limits){0}, (ls_impairment){0});
    SERVICE_UNTIL(net, net->server.connects == COUNT);
    for (int i = 0; i < COUNT; i++)
        assert_true(send_text(&net->clients[i], LS_CHANNEL_CONTROL, "here"));
    SERVICE_UNTIL(net, net->server.messages[LS_CHANNEL_CONTROL] == COUNT);
    assert_true(ls_transport_status_of(net->server.transport).rest_ms > 0);
    network_close(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_address_or_a_taken_port_is_explained),
        cmocka_unit_test(the_descriptor_wakes_a_poll),
        cmocka_unit_test(datagrams_follow_the_lower_mtu_of_the_two_ends),
        cmocka_unit_test(messages_that_skip_enets_queues_overtake_none_that_are_in_them),
        cmocka_unit_test(enet_still_takes_a_message_after_many_have_skipped_it),
        cmocka_unit_test(a_datagram_that_cannot_be_sent_holds_up_no_other),
        cmocka_unit_test(the_limit_on_what_peers_send_does_not_bind_the_server),
        cmocka_unit_test(stray_and_oversized_datagrams_harm_nobody),
        cmocka_unit_test(a_fragment_count_beyond_the_length_is_refused),
        cmocka_unit_test(half_open_connections_do_not_keep_a_client_out),
        cmocka_unit_test(one_address_has_a_limit),
        cmocka_unit_test(silence_times_out),
        cmocka_unit_test(a_client_that_stalled_reads_its_last_messages_before_the_close),
        cmocka_unit_test(resends_do_not_back_off_without_end),
        cmocka_unit_test(more_peers_than_one_read_takes_are_all_heard),
    };
    return RUN_TESTS(tests);
}
