// A simulating client joins a running, recorded match on loopback, with a budget of 1 Gbit/s. The
// time runs from its first datagram until it has a world with the server's hash.
#include "bench/support/programs.h"
#include "keyframes.h"

// The baseline's joins are paced by its tick, so one is enough.
enum { JOINS = 3, BASELINE_JOINS = 1, WARM_UP_TICKS = 20 };

static void note_world(void *joined_ns, ls_client *client, uint64_t tick LS_UNUSED) {
    if (!*(uint64_t *)joined_ns && ls_client_world(client))
        *(uint64_t *)joined_ns = ls_now_ns();
}

static double join_ms(const ls_game *crowd, const char *address) {
    uint64_t began_ns = ls_now_ns(), joined_ns = 0;
    ls_client_options options = ls_client_defaults();
    options.address = address;
    options.game = crowd;
    options.simulator = LS_SIMULATE;
    options.callbacks.updated = note_world;
    options.user = &joined_ns;
    ls_client *client = ls_client_connect(&options, NULL);
    LS_ASSERT(client);
    while (!joined_ns)
        poll_client(client);
    ls_client_stats stats = ls_client_get_stats(client);
    LS_ASSERT(!stats.desyncs && !stats.reconnects);
    ls_client_destroy(client);
    return (double)(joined_ns - began_ns) / 1e6;
}

// A thin client opens the room, and leaves it running.
static void start_match(const char *address) {
    ls_client_options options = ls_client_defaults();
    options.address = address;
    options.never_interpolates = true;
    ls_client *client = ls_client_connect(&options, NULL);
    LS_ASSERT(client);
    while (ls_client_get_status(client).tick < WARM_UP_TICKS)
        poll_client(client);
    ls_client_destroy(client);
}

static double median_join_ms(const ls_game *crowd, const build *of, size_t joins) {
    running_program server = start_server(
        (const char *[]){of->program, "serve", "--game", of->module, UNITS_FLAG,
                         "--allow-simulating", "--client-budget=1000000", SERVER_FLAGS, NULL});
    start_match(server.address);
    double times[JOINS];
    for (size_t i = 0; i < joins; i++)
        times[i] = join_ms(crowd, server.address);
    stop_program(server);
    spread each = spread_of(times, joins);
    printf("  %-13s %6.0f ms (%.0f to %.0f over %zu)\n", of->name, each.median, each.least,
           each.most, joins);
    return each.median;
}

void measure_join(const ls_game *crowd, const build *ours, const build *baseline) {
    printf("A simulating client's join\n");
    double our_ms = median_join_ms(crowd, ours, JOINS);
    if (baseline)
        printf("  %.1fx as fast as the baseline; the target is 3x\n",
               median_join_ms(crowd, baseline, BASELINE_JOINS) / our_ms);
}
