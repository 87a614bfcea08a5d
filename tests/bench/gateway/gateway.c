// What the gateway costs a server: the time that its transport takes to read a small datagram from
// each client and answer it with a larger one, on IPv4 without the gateway and on IPv6 through it.
#include "base/error.h"
#include "base/numbers.h"
#include "os/clock.h"
#include "transport/udp.h"

#include <stdio.h>

enum { CLIENTS = 64, ROUNDS = 100, RUNS = 9, REPORT_BYTES = 40, UPDATE_BYTES = 600 };

static const uint8_t zeros[UPDATE_BYTES];

// Returns the number of messages, each of which it answers with `answer_bytes` unless that is 0.
static uint32_t drain(ls_transport *transport, ls_peer *peer, size_t answer_bytes) {
    uint32_t messages = 0;
    for (ls_transport_event event; ls_transport_next(transport, &event);) {
        LS_ASSERT(event.kind != LS_PEER_CLOSED);
        *peer = event.peer;
        messages += event.kind == LS_PEER_MESSAGE;
        if (event.kind == LS_PEER_MESSAGE && answer_bytes)
            ls_transport_send(transport, *peer, LS_CHANNEL_DATAGRAM,
                              (ls_bytes){zeros, answer_bytes});
    }
    ls_transport_flush(transport);
    return messages;
}

static double microseconds_an_exchange(const char *address) {
    ls_udp_listener server;
    ls_endpoint endpoint;
    ls_error error;
    if (!ls_udp_listen(address, 0, (ls_transport_limits){0}, &server, &error))
        ls_abort(__FILE__, __LINE__, error.message);
    LS_ASSERT(ls_endpoint_parse(address, server.port, &endpoint));
    ls_transport *clients[CLIENTS];
    ls_peer peers[CLIENTS], any;
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = ls_udp_connect(endpoint, (ls_transport_limits){0}, (ls_impairment){0}, NULL);
        while (ls_transport_status_of(server.transport).peers <= (uint32_t)i) {
            drain(clients[i], &peers[i], 0);
            drain(server.transport, &any, 0);
        }
    }
    uint64_t spent_ns = 0, answers = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < CLIENTS; i++) {
            ls_transport_send(clients[i], peers[i], LS_CHANNEL_DATAGRAM,
                              (ls_bytes){zeros, REPORT_BYTES});
            ls_transport_flush(clients[i]);
        }
        uint64_t start_ns = ls_now_ns();
        drain(server.transport, &any, UPDATE_BYTES);
        spent_ns += ls_now_ns() - start_ns;
        for (int i = 0; i < CLIENTS; i++)
            answers += drain(clients[i], &peers[i], 0);
    }
    LS_ASSERT(answers > CLIENTS * ROUNDS * 99 / 100);
    for (int i = 0; i < CLIENTS; i++)
        ls_transport_destroy(clients[i]);
    ls_transport_destroy(server.transport);
    return (double)spent_ns * 1e-3 / (double)answers;
}

int main(void) {
    double best[2] = {1e9, 1e9};
    for (int run = 0; run < 2 * RUNS; run++) {
        double taken = microseconds_an_exchange(run % 2 ? "::1" : "127.0.0.1");
        best[run % 2] = taken < best[run % 2] ? taken : best[run % 2];
    }
    printf("direct %.1f us, through the gateway %.1f us: %.2f times\n", best[0], best[1],
           best[1] / best[0]);
    return 0;
}
