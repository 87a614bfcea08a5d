// A listener on IPv6 and on all addresses, and under a wall clock that steps. The tests that listen
// on all addresses run in a network namespace of their own, and are skipped where there is none.
#include "ends.h"
#include "os/server_socket.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static bool isolated;
static time_t wall_clock_step_s;
static uint64_t wall_clock_reads;

// ENet reads the wall clock through this.
__attribute__((visibility("default"))) int gettimeofday(struct timeval *restrict tv,
                                                        void *restrict tz LS_UNUSED) {
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    wall_clock_reads++;
    *tv = (struct timeval){real.tv_sec + wall_clock_step_s, real.tv_nsec / 1000};
    return 0;
}

// NOLINTNEXTLINE(cert-env33-c): the commands are this file's own.
static bool succeeds(const char *script) { return system(script) == 0; }
#define SHELL(commands) succeeds("PATH=$PATH:/usr/sbin:/sbin; set -e; " commands)

static bool isolate(void) {
    char root[32];
    int size = snprintf(root, sizeof root, "0 %u 1", (unsigned)getuid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return false;
    FILE *map = fopen("/proc/self/uid_map", "w");
    if (map) {
        fwrite(root, 1, (size_t)size, map);
        fclose(map);
    }
    if (!SHELL("ip link set lo up"))
        exit(77); // Now not even loopback works.
    return true;
}

#define NEED_NETWORK(commands)                                                                     \
    if (!isolated || !SHELL(commands))                                                             \
    skip()

static void exchange(network *net, end *client, ls_peer peer) {
    uint32_t asked = net->server.messages[LS_CHANNEL_CONTROL];
    uint32_t answered = client->messages[LS_CHANNEL_CONTROL];
    net->server.peer = peer;
    assert_true(send_text(client, LS_CHANNEL_CONTROL, "ping"));
    assert_true(send_zeros(&net->server, LS_CHANNEL_CONTROL, 20000));
    SERVICE_UNTIL(net, net->server.messages[LS_CHANNEL_CONTROL] > asked &&
                           client->messages[LS_CHANNEL_CONTROL] > answered);
}

static end *join_at(network *net, const char *dialled, const char *seen_as) {
    net->dialled = dialled;
    end *client = connect_client(net);
    exchange(net, client, net->server.peer);
    char text[LS_ADDRESS_TEXT_BYTES];
    ls_peer_info info = info_of(&net->server);
    ls_address_format(info.address, text);
    assert_string_equal(text, seen_as);
    return client;
}

TEST(each_address_answers_for_itself) {
    NEED_NETWORK("true");
    const char *binds[] = {"0.0.0.0", "::", "[::]"};
    for (size_t i = 0; i < LS_COUNT_OF(binds); i++) {
        network *net = network_open(binds[i], (ls_transport_limits){0});
        join_at(net, "127.0.0.2", "127.0.0.1");
        join_at(net, "127.0.0.1", "127.0.0.1");
        if (i)
            join_at(net, "[::1]", "::1");
        network_close(net);
    }
}

TEST(a_whole_64_counts_as_one_address) {
    NEED_NETWORK("for a in 1::1 1::2:3 2::1; do ip addr add fd00:$a/64 dev lo nodad; done");
    network *net = network_open("::", (ls_transport_limits){.peers_per_address = 1});
    join_at(net, "fd00:1::1", "fd00:1::1");
    join_at(net, "fd00:2::1", "fd00:2::1");
    join_at(net, "127.0.0.1", "127.0.0.1");
    net->dialled = "fd00:1::2:3";
    end *neighbour = add_client(net, (ls_transport_limits){0}, (ls_impairment){0});
    SERVICE_UNTIL(net, neighbour->closes || net->server.connects > 3);
    assert_int_equal(neighbour->reason, LS_CLOSE_ADDRESS_LIMIT);
    network_close(net);
}

TEST(the_first_interface_bypasses_the_gateway_and_may_go_away) {
    NEED_NETWORK("ip link add one type veth peer name two; ip addr add 10.9.0.1/24 dev one;"
                 "ip link set one up; ip link set two up");
    ls_endpoint first;
    for (int i = 0; i < 500 && !ls_first_interface(&first); i++)
        ls_sleep_ns(10 * LS_NS_PER_MS);
    network *net = network_open("::", (ls_transport_limits){0});
    const ls_udp *udp = (const ls_udp *)net->server.transport;
    join_at(net, "10.9.0.1", "10.9.0.1");
    assert_null(ls_gateway_client(udp->gateway, udp->host->peers[0].address));
    end *other = join_at(net, "::1", "::1");
    assert_non_null(ls_gateway_client(udp->gateway, udp->host->peers[1].address));

    ls_udp_listener second;
    ls_error error;
    const char *binds[] = {"0.0.0.0", "10.9.0.1", "::1"};
    for (size_t i = 0; i < LS_COUNT_OF(binds); i++) {
        assert_false(ls_udp_listen(binds[i], net->port, (ls_transport_limits){0}, &second, &error));
        assert_contains(error.message, "already in use");
    }

    NEED_NETWORK("ip link del one");
    exchange(net, other, net->server.peer);
    join_at(net, "127.0.0.1", "127.0.0.1");
    network_close(net);
}

TEST(a_burst_larger_than_the_sockets_passes_the_gateway) {
    enum { CLIENTS = 200, EACH = 40 }; // Each datagram takes about 2 KB of a socket's buffer.
    NEED_NETWORK("true");
    network *net = network_open("::1", (ls_transport_limits){0});
    ls_peer peers[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        connect_client(net);
        peers[i] = net->server.peer;
    }
    for (int i = 0; i < CLIENTS * EACH; i++) {
        net->server.peer = peers[i % CLIENTS];
        assert_true(send_zeros(&net->server, LS_CHANNEL_DATAGRAM, 1100));
    }
    for (int i = 0; i < CLIENTS; i++)
        SERVICE_UNTIL(net, net->clients[i].messages[LS_CHANNEL_DATAGRAM] == EACH);
    network_close(net);
}

TEST(unfinished_connections_take_no_route_from_a_client) {
    NEED_NETWORK("true");
    network *net = network_open("0.0.0.0", (ls_transport_limits){.peers = 4});
    end *client = join_at(net, "127.0.0.2", "127.0.0.1");
    ls_peer peer = net->server.peer;
    ENetHost *mute = enet_host_create(NULL, 1, 1, 0, 0);
    for (uint32_t i = 0; i < 5000; i++) { // More than there are routes.
        ENetAddress address = {ENET_HOST_TO_NET_32(0x7f010000 + i), net->port};
        ENetPeer *request = enet_host_connect(mute, &address, 1, 0);
        enet_host_flush(mute);
        enet_peer_reset(request);
        if (i % 50 == 0)
            service(net);
    }
    exchange(net, client, peer);
    assert_true(ls_transport_status_of(net->server.transport).datagrams_received > 5000);
    enet_host_destroy(mute);
    network_close(net);
}

TEST(a_step_of_the_wall_clock_drops_nobody) {
    network *net = OPEN(0);
    end *client = connect_client(net);
    const time_t steps_s[] = {3600, -7200, 90, 3 * 86400};
    for (size_t i = 0; i < LS_COUNT_OF(steps_s); i++) {
        // Both ends wait for an acknowledgement when the clock steps.
        send_text(client, LS_CHANNEL_CONTROL, "in flight");
        send_text(&net->server, LS_CHANNEL_CONTROL, "in flight");
        ls_transport_flush(client->transport);
        ls_transport_flush(net->server.transport);
        wall_clock_step_s += steps_s[i];
        exchange(net, client, net->server.peer);
        assert_int_equal(client->closes + net->server.closes, 0);
    }
    assert_true(wall_clock_reads > 0); // The control: this file's clock is the one in use.
    network_close(net);
}

int main(void) {
    isolated = isolate();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_address_answers_for_itself),
        cmocka_unit_test(a_whole_64_counts_as_one_address),
        cmocka_unit_test(the_first_interface_bypasses_the_gateway_and_may_go_away),
        cmocka_unit_test(a_burst_larger_than_the_sockets_passes_the_gateway),
        cmocka_unit_test(unfinished_connections_take_no_route_from_a_client),
        cmocka_unit_test(a_step_of_the_wall_clock_drops_nobody),
    };
    return RUN_TESTS(tests);
}
