// What transport.h promises, over UDP.
#include "ends.h"
#include "support/bytes.h"

TEST(reliable_messages_arrive_whole_and_in_order) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    ls_transport_attach(net->server.transport, net->server.peer, net);
    ls_buffer sent = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++) {
        size_t size = i == 30 ? 200000 : draw(&seed, 3000);
        uint8_t *bytes = ls_buffer_extend(&sent, size);
        for (size_t at = 0; at < size; at++)
            bytes[at] = (uint8_t)draw(&seed, 256);
        assert_true(ls_transport_send(client->transport, client->peer, LS_CHANNEL_CONTROL,
                                      (ls_bytes){bytes, size}));
    }
    assert_int_equal(info_of(client).queued_bytes, sent.size);
    SERVICE_UNTIL(net, net->server.messages[LS_CHANNEL_CONTROL] == 60);
    assert_same_buffers(&net->server.received[LS_CHANNEL_CONTROL], &sent);
    assert_ptr_equal(net->server.user, net);
    SERVICE_UNTIL(net, info_of(client).queued_bytes == 0);
    assert_true(ls_transport_status_of(net->server.transport).bytes_received >= sent.size);
    assert_true(ls_transport_status_of(client->transport).bytes_sent >= sent.size);
    ls_buffer_free(&sent);
    network_close(net);
}

TEST(a_datagram_is_never_split) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    uint32_t most = info_of(&net->server).datagram_bytes;
    assert_in_range(most, 1164, 1172);
    assert_false(send_zeros(&net->server, LS_CHANNEL_DATAGRAM, most + 1));
    assert_true(send_zeros(&net->server, LS_CHANNEL_DATAGRAM, most));
    SERVICE_UNTIL(net, client->messages[LS_CHANNEL_DATAGRAM]);
    assert_int_equal(client->received[LS_CHANNEL_DATAGRAM].size, most);
    network_close(net);
}

TEST(closing_delivers_queued_messages_first) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    assert_true(send_text(&net->server, LS_CHANNEL_CONTROL, "the room is full"));
    assert_true(send_text(client, LS_CHANNEL_CONTROL, "unheard"));
    ls_transport_close(net->server.transport, net->server.peer);
    SERVICE_UNTIL(net, client->closes && !ls_transport_status_of(net->server.transport).closing);
    assert_int_equal(client->reason, LS_CLOSE_NORMAL);
    assert_int_equal(client->messages[LS_CHANNEL_CONTROL], 1);
    assert_int_equal(net->server.closes + net->server.messages[LS_CHANNEL_CONTROL], 0);
    network_close(net);
}

TEST(a_peer_that_has_gone_is_not_its_successor) {
    network *net = OPEN(0);
    end *first = connect_client(net);
    end before = net->server;
    ls_transport_attach(before.transport, before.peer, net);
    ls_transport_destroy(first->transport);
    first->transport = NULL;
    SERVICE_UNTIL(net, net->server.closes);
    assert_ptr_equal(net->server.user, net);
    end *second = connect_client(net);
    assert_null(net->server.user);
    assert_false(send_text(&before, LS_CHANNEL_CONTROL, "for the first"));
    ls_transport_close(before.transport, before.peer);
    ls_transport_close(before.transport, LS_NO_PEER);
    assert_true(send_text(&net->server, LS_CHANNEL_CONTROL, "hi"));
    SERVICE_UNTIL(net, second->messages[LS_CHANNEL_CONTROL]);
    assert_int_equal(second->received[LS_CHANNEL_CONTROL].size, 2);
    network_close(net);
}

TEST(a_full_server_says_so) {
    network *net = OPEN(.peers = 2);
    connect_client(net);
    connect_client(net);
    end *third = add_client(net, (ls_transport_limits){0}, (ls_impairment){0});
    SERVICE_UNTIL(net, third->closes);
    assert_int_equal(third->reason, LS_CLOSE_FULL);
    assert_int_equal(net->server.connects, 2);
    assert_int_equal(ls_transport_status_of(net->server.transport).peers, 2);
    network_close(net);
}

TEST(a_slow_peer_cannot_fill_memory) {
    network *net = OPEN(.queued_bytes = 100000);
    connect_client(net)->stalled = true;
    for (int i = 0; i < 100; i++)
        assert_true(send_zeros(&net->server, LS_CHANNEL_CONTROL, 1000));
    assert_false(send_zeros(&net->server, LS_CHANNEL_DATAGRAM, 1));
    assert_int_equal(info_of(&net->server).queued_bytes, 100000);
    assert_false(send_zeros(&net->server, LS_CHANNEL_CONTROL, 1));
    SERVICE_UNTIL(net, net->server.closes);
    assert_int_equal(net->server.reason, LS_CLOSE_BACKLOG);
    connect_client(net);
    assert_int_equal(info_of(&net->server).queued_bytes, 0);
    network_close(net);
}

TEST(a_message_over_the_limit_costs_only_its_sender) {
    network *net = OPEN(.message_bytes = 5000);
    end *rude = connect_client(net), *polite = connect_client(net);
    send_zeros(rude, LS_CHANNEL_CONTROL, 5001);
    assert_true(send_zeros(polite, LS_CHANNEL_CONTROL, 5000));
    SERVICE_UNTIL(net, rude->closes && net->server.closes && net->server.messages[0]);
    assert_int_equal(rude->reason, LS_CLOSE_TOO_LARGE);
    assert_int_equal(net->server.reason, LS_CLOSE_TOO_LARGE);
    assert_int_equal(net->server.received[LS_CHANNEL_CONTROL].size, 5000);
    assert_int_equal(polite->closes, 0);
    network_close(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reliable_messages_arrive_whole_and_in_order),
        cmocka_unit_test(a_datagram_is_never_split),
        cmocka_unit_test(closing_delivers_queued_messages_first),
        cmocka_unit_test(a_peer_that_has_gone_is_not_its_successor),
        cmocka_unit_test(a_full_server_says_so),
        cmocka_unit_test(a_slow_peer_cannot_fill_memory),
        cmocka_unit_test(a_message_over_the_limit_costs_only_its_sender),
    };
    return RUN_TESTS(tests);
}
