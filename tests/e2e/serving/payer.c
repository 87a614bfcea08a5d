// A player of `ledger` who sends a payment for each tick, numbered from 1, and prints what it sees.
// Usage: payer ADDRESS. It runs until the match ends. SIGUSR1 moves its clock on, so that a test
// need not sit through the silence after which a client dials again.
#include "games/ledger/ledger.h"
#include <inttypes.h>
#include <lockstep/client.h>
#include <signal.h>
#include <stdio.h>

// While the server is down, unacknowledged orders pile up to this many.
enum { MOST_IN_FLIGHT = 20 };

#define SKIP_NS UINT64_C(4000000000)

static volatile sig_atomic_t skips;

static void skip(int signal LS_UNUSED) { skips++; }

uint64_t __real_ls_now_ns(void);
uint64_t __wrap_ls_now_ns(void) { return __real_ls_now_ns() + (uint64_t)skips * SKIP_NS; }

static void on_update(void *user, ls_client *client, uint64_t tick) {
    uint32_t *sent = user;
    uint64_t applied = ls_client_orders_applied(client);
    if (*sent - applied < MOST_IN_FLIGHT &&
        ls_client_order(client, LS_VALUE(Pay, .amount = *sent + 1), NULL))
        ++*sent;
    ls_client_hold(client, LS_VALUE(Pad, .aim = (uint16_t)tick), NULL);
    Books books = {0};
    ls_client_singleton(client, LS_TYPE(Books), &books);
    printf("{\"tick\":%" PRIu64 ",\"player\":%d,\"applied\":%" PRIu64 ",\"reconnects\":%u,"
           "\"digest\":\"%" PRIu64 "\"}\n",
           tick, ls_client_get_status(client).player, applied,
           ls_client_get_stats(client).reconnects, books.digest);
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = skip}, NULL);
    uint32_t sent = 0;
    ls_client_options options = ls_client_defaults();
    options.address = argc == 2 ? argv[1] : "";
    options.connect_timeout_ms = options.reconnect_timeout_ms = 600000;
    options.callbacks.updated = on_update;
    options.user = &sent;
    ls_error error = {0};
    ls_client *client = ls_client_connect(&options, &error);
    while (client && ls_client_poll(client, &error))
        ls_client_wait(client, 100);
    if (error.status != LS_OK)
        (void)fprintf(stderr, "payer: %s\n", error.message);
    if (client)
        ls_client_destroy(client);
    return error.status != LS_OK;
}
