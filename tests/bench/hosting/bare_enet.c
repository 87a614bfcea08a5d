#include "bare_enet.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "bench/support/programs.h"
#include "os/clock.h"
#include <enet/enet.h>
#include <time.h>

// Datagrams gather between drains, as in our server: waking for each would bias the ratio.
#define DRAINS_A_TICK 8
#define ENET_HEADER_BYTES 10
#define DATAGRAMS_TO_SETTLE 5000

// Keeps one direction at the wanted rate and mean size, ENet's own pings and acks included.
typedef struct pace {
    double owed; // Datagrams.
    double payload_bytes;
} pace;

static void send_one(ENetPeer *peer, const pace *by) {
    static const uint8_t zeros[ENET_HOST_DEFAULT_MTU];
    double bytes = by->payload_bytes < 1 ? 1 : by->payload_bytes;
    if (peer->state == ENET_PEER_STATE_CONNECTED)
        enet_peer_send(peer, 0,
                       enet_packet_create(zeros, ls_min_size((size_t)bytes, sizeof zeros),
                                          ENET_PACKET_FLAG_UNSEQUENCED));
}

static void count_sent(pace *by, uint32_t datagrams, uint32_t bytes, double wanted_bytes) {
    by->owed -= datagrams;
    by->payload_bytes += (wanted_bytes * datagrams - bytes) / DATAGRAMS_TO_SETTLE;
}

static void drain(ENetHost *host) {
    ENetEvent event;
    while (enet_host_service(host, &event, 0) > 0) {
        do {
            if (event.type == ENET_EVENT_TYPE_RECEIVE)
                enet_packet_destroy(event.packet);
            else if (event.type == ENET_EVENT_TYPE_CONNECT)
                enet_peer_throttle_configure(event.peer, 5000, 2, 0);
        } while (enet_host_check_events(host, &event) > 0);
    }
}

static _Noreturn void run_peers(const ENetAddress *server, uint32_t count, uint32_t tick_rate_hz,
                                traffic wanted) {
    ENetHost **hosts = ls_allocate(count, sizeof *hosts);
    for (uint32_t i = 0; i < count; i++) {
        hosts[i] = enet_host_create(NULL, 1, 1, 0, 0);
        LS_ASSERT(hosts[i] && enet_host_connect(hosts[i], server, 1, 0));
    }
    pace by = {0, wanted.received_bytes - ENET_HEADER_BYTES};
    for (uint64_t turn = 0, due_ns = ls_now_ns();; turn++) {
        for (uint32_t i = (uint32_t)(turn % DRAINS_A_TICK); i < count; i += DRAINS_A_TICK) {
            ENetHost *host = hosts[i];
            host->totalSentPackets = host->totalSentData = 0;
            by.owed += host->connectedPeers ? wanted.received / tick_rate_hz / count : 0;
            // One by one, or ENet would pack them into one datagram.
            for (int left = host->connectedPeers ? (int)by.owed : 0; left > 0; left--) {
                send_one(host->peers, &by);
                enet_host_flush(host);
            }
            drain(host);
            if (host->connectedPeers)
                count_sent(&by, host->totalSentPackets, host->totalSentData, wanted.received_bytes);
        }
        due_ns += LS_NS_PER_S / tick_rate_hz / DRAINS_A_TICK;
        ls_sleep_until_ns(due_ns);
    }
}

static void serve(ENetHost *host, uint32_t tick_rate_hz, traffic wanted, uint32_t ticks) {
    pace by = {0, wanted.sent_bytes - ENET_HEADER_BYTES};
    size_t next = 0;
    uint64_t due_ns = ls_now_ns();
    for (uint32_t turn = 0; turn < ticks * DRAINS_A_TICK; turn++) {
        if (turn % DRAINS_A_TICK == 0)
            by.owed += wanted.sent / tick_rate_hz;
        // A peer's second datagram waits for the next drain, for the same reason.
        for (size_t i = 0; i < host->peerCount && (double)i + 1 <= by.owed; i++)
            send_one(&host->peers[next++ % host->peerCount], &by);
        uint32_t datagrams = host->totalSentPackets, bytes = host->totalSentData;
        drain(host);
        count_sent(&by, host->totalSentPackets - datagrams, host->totalSentData - bytes,
                   wanted.sent_bytes);
        due_ns += LS_NS_PER_S / tick_rate_hz / DRAINS_A_TICK;
        ls_sleep_until_ns(due_ns);
    }
}

double bare_enet_load(uint32_t peers, uint32_t tick_rate_hz, traffic wanted, uint32_t seconds,
                      traffic *moved) {
    ENetHost *host = enet_host_create(&(ENetAddress){htonl(INADDR_LOOPBACK), 0}, peers, 1, 0, 0);
    LS_ASSERT(host);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, 4 << 20);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, 4 << 20);
    pid_t child = fork_child();
    if (child == 0)
        run_peers(&host->address, peers, tick_rate_hz, wanted);
    for (int tries = 0; host->connectedPeers < peers; tries++) {
        LS_ASSERT(tries < 30);
        serve(host, tick_rate_hz, wanted, tick_rate_hz);
    }

    host->totalSentPackets = host->totalSentData = 0;
    host->totalReceivedPackets = host->totalReceivedData = 0;
    clock_t began = clock();
    uint64_t began_ns = ls_now_ns();
    serve(host, tick_rate_hz, wanted, seconds * tick_rate_hz);
    double cpu_s = (double)(clock() - began) / CLOCKS_PER_SEC;
    double wall_s = (double)(ls_now_ns() - began_ns) / 1e9;
    *moved = (traffic){host->totalSentPackets / wall_s,
                       (double)host->totalSentData / host->totalSentPackets,
                       host->totalReceivedPackets / wall_s,
                       (double)host->totalReceivedData / host->totalReceivedPackets};
    kill_child(child);
    enet_host_destroy(host);
    return cpu_s / wall_s;
}
