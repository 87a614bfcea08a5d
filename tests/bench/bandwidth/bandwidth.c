// What a thin client receives from `lockstep serve` over real sockets, in UDP payload: ENet's
// headers and acknowledgements, nonces, tags and control messages are all counted.
#include "bench/support/bench.h"
#include "bench/support/programs.h"
#include <lockstep/client.h>

// The first seconds hold the join and the first, absolute, view.
enum { FIRST_TICK = 60, LAST_TICK = 360 };

typedef struct reading {
    double bytes_per_update;
    double current_share; // Of ticks, those for which every unit's values arrived.
    double round_trip_ms;
} reading;

static running_program serve(const char *game, uint32_t units) {
    char setting[32], ticks[32];
    (void)snprintf(setting, sizeof setting, "units=%u", (unsigned)units);
    (void)snprintf(ticks, sizeof ticks, "%d", LAST_TICK + 90);
    return start_server((const char *[]){SERVER, "serve", SERVER_FLAGS, "--tick-rate=30",
                                         "--no-record", "--game", game, "--set", setting, "--ticks",
                                         ticks, NULL});
}

// False if the client lost its link, its units or its view.
static bool watch(ls_client *client, uint32_t units, reading *result, ls_error *error) {
    uint64_t first_tick = 0, first_bytes = 0, current_tick = 0, current_ticks = 0, tick = 0;
    while (tick < LAST_TICK || current_tick != tick) {
        ls_client_wait(client, 100);
        if (!ls_client_poll(client, error))
            return false;
        ls_client_status status = ls_client_get_status(client);
        tick = status.tick;
        if (tick < FIRST_TICK || !status.exact || tick == current_tick)
            continue;
        current_tick = tick;
        current_ticks += first_tick != 0;
        if (!first_tick) {
            first_tick = tick;
            first_bytes = ls_client_get_stats(client).bytes_received;
        }
    }
    ls_client_stats stats = ls_client_get_stats(client);
    double ticks = (double)(tick - first_tick);
    *result = (reading){(double)(stats.bytes_received - first_bytes) / ticks,
                        (double)current_ticks / ticks, stats.round_trip_ms};
    uint32_t count;
    ls_client_entities(client, &count);
    return count == units && !stats.view_mismatches;
}

static reading measure(const char *game, uint32_t units, uint32_t lag_ms) {
    running_program running = serve(game, units);
    ls_client_options options = ls_client_defaults();
    options.address = running.address;
    options.impairment.lag_ms = lag_ms;
    ls_error error = {0};
    reading result = {0};
    ls_client *client = ls_client_connect(&options, &error);
    bool succeeded = client && watch(client, units, &result, &error);
    ls_client_destroy(client);
    stop_program(running);
    require(succeeded, error.status ? error.message : "the view was wrong");
    return result;
}

static void report(const char *what, reading result, double bytes, double target) {
    printf("%-44s %8.2f %7.1f %-7s %8.1f %8.0f\n", what, bytes, target,
           bytes <= target ? "met" : "MISSED", 100 * result.current_share, result.round_trip_ms);
    (void)fflush(stdout);
}

int main(void) {
    printf("%-44s %8s %7s %-7s %8s %8s\n", "UDP payload at 30 Hz", "bytes", "target", "",
           "current%", "rtt ms");
    reading result = measure(CROWD_MODULE, 2000, 0);
    report("a moving unit of 2,000, on loopback", result, result.bytes_per_update / 2000, 1.4);
    result = measure(CROWD_MODULE, 2000, 100);
    report("a moving unit of 2,000, at 100 ms", result, result.bytes_per_update / 2000, 2.2);
    result = measure(TEST_GAMES "/statues" MODULE_SUFFIX, 10000, 0);
    report("an update of 10,000 units at rest", result, result.bytes_per_update, 100);
    return EXIT_SUCCESS;
}
