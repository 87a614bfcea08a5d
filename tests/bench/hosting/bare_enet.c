#include "bare_enet.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/clock.h"
#include <enet/enet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Datagrams gather between drains, as in our server: waking for each would flatter us.
#define DRAINS_A_TICK 8
#define ENET_HEADER_BYTES 10

// Whole datagrams are sent from a running credit, so that a fractional rate comes out right.
static void send_owed(ENetPeer *peer, double *credit, double payload_bytes) {
    static const uint8_t zeros[ENET_HOST_DEFAULT_MTU];
    int owed = (int)*credit;
    *credit -= owed;
    for (; owed && peer->state == ENET_PEER_STATE_CONNECTED; owed--)
        enet_peer_send(peer, 0,
                       enet_packet_create(zeros, (size_t)payload_bytes - ENET_HEADER_BYTES,
                                          ENET_PACKET_FLAG_UNSEQUENCED));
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
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ENetHost **hosts = ls_allocate(count, sizeof *hosts);
    for (uint32_t i = 0; i < count; i++) {
        hosts[i] = enet_host_create(NULL, 1, 1, 0, 0);
        LS_ASSERT(hosts[i] && enet_host_connect(hosts[i], server, 1, 0));
    }
    double credit = 0;
    for (uint64_t turn = 0, due_ns = ls_now_ns();; turn++) {
        for (uint32_t i = (uint32_t)(turn % DRAINS_A_TICK); i < count; i += DRAINS_A_TICK) {
            credit += wanted.received / tick_rate_hz / count;
            send_owed(hosts[i]->peers, &credit, wanted.received_bytes);
            drain(hosts[i]);
        }
        due_ns += LS_NS_PER_S / tick_rate_hz / DRAINS_A_TICK;
        ls_sleep_until_ns(due_ns);
    }
}

static void serve(ENetHost *host, uint32_t tick_rate_hz, traffic wanted, uint32_t ticks) {
    double credit = 0;
    uint64_t due_ns = ls_now_ns();
    for (uint32_t turn = 0; turn < ticks * DRAINS_A_TICK; turn++) {
        for (size_t i = 0; turn % DRAINS_A_TICK == 0 && i < host->peerCount; i++) {
            credit += wanted.sent / tick_rate_hz / (double)host->peerCount;
            send_owed(&host->peers[i], &credit, wanted.sent_bytes);
        }
        drain(host);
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
    pid_t child = fork();
    LS_ASSERT(child >= 0);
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
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    enet_host_destroy(host);
    return cpu_s / wall_s;
}
