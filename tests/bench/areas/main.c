// `crowd`, recorded and served to 32 clients that each watch a square as `bots --interest 70` does.
// The CPU time of all the server's processes is compared with that of `lockstep run`, which records
// nothing. They take turns, and a ratio is that of each one's best, since noise only adds.
//
// bench_areas [ROUNDS [UNITS]]
//
// With 0 rounds, only the part in this process runs. With UNITS, only a server of that size does.
#include "areas.h"
#include "bench/support/bench.h"
#include "bench/support/process_tree.h"
#include "bench/support/programs.h"
#include "connection/bot_camera.h"
#include "connection/internal.h"
#include "os/socket.h"
#include "state_mirror/mirror.h"
#include <math.h>

// The timed ticks have as large a share of keyframes as a long match.
enum { WARM_UP_TICKS = 60, TICKS = 300 };

static double run_ms(const char *units, unsigned tick_count) {
    char ticks[16];
    snprintf(ticks, sizeof ticks, "%u", tick_count);
    return run_cpu_ms((const char *[]){SERVER, "run", "--game", CROWD_MODULE, "--set", units,
                                       "--ticks", ticks, NULL});
}

typedef struct watcher {
    ls_client *client;
    ls_bot_camera camera;
    uint64_t seen_tick, exact_tick;
    double seen_ticks, exact_ticks, units;
} watcher;

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    watcher *self = user;
    ls_bot_camera_move(&self->camera, client, tick);
    if (tick != self->seen_tick) {
        self->seen_ticks++;
        self->units += ls_mirror_entity_count(ls_session_mirror(client->session));
        self->seen_tick = tick;
    }
    if (tick != self->exact_tick && ls_client_get_status(client).exact) {
        self->exact_ticks++;
        self->exact_tick = tick;
    }
}

// Until every client has that tick, or a later one.
static void poll_until(watcher *watchers, uint64_t tick) {
    for (uint64_t reached = 0; reached < tick;) {
        ls_socket_watch sockets[WATCHERS];
        for (int i = 0; i < WATCHERS; i++)
            sockets[i] = (ls_socket_watch){.handle = ls_client_socket(watchers[i].client)};
        ls_sockets_wait(sockets, WATCHERS, 10);
        reached = UINT64_MAX;
        for (watcher *each = watchers; each < watchers + WATCHERS; each++) {
            LS_ASSERT(ls_client_poll(each->client, NULL));
            reached = ls_min_u64(reached, each->seen_tick);
        }
    }
}

// Sums over the clients, and over the server's processes.
typedef struct reading {
    double time_s, cpu_ms, ticks, seen_ticks, exact_ticks, units, bytes;
} reading;

static reading take_reading(const watcher *watchers, pid_t server) {
    reading now = {.time_s = (double)ls_now_ns() / 1e9, .cpu_ms = tree_cpu_seconds(server) * 1e3};
    for (const watcher *each = watchers; each < watchers + WATCHERS; each++) {
        ls_client_stats stats = ls_client_get_stats(each->client);
        LS_ASSERT(!stats.view_mismatches && !stats.reconnects);
        now.ticks += (double)each->seen_tick;
        now.seen_ticks += each->seen_ticks;
        now.exact_ticks += each->exact_ticks;
        now.units += each->units;
        now.bytes += (double)stats.bytes_received;
    }
    return now;
}

// Returns the server's CPU time in a tick.
static double serve_ms(const char *units) {
    running_program server = start_server((const char *[]){SERVER, "serve", "--game", CROWD_MODULE,
                                                           "--set", units, SERVER_FLAGS, NULL});
    watcher watchers[WATCHERS];
    for (int i = 0; i < WATCHERS; i++) {
        ls_client_options options = ls_client_defaults();
        options.address = server.address;
        options.never_interpolates = true;
        options.callbacks.updated = on_updated;
        options.user = &watchers[i];
        watchers[i] = (watcher){ls_client_connect(&options, NULL),
                                .camera = {.side = AREA_SIDE, .random = (uint64_t)i << 32}};
        LS_ASSERT(watchers[i].client);
        ls_bot_camera_start(watchers[i].client);
    }
    poll_until(watchers, 1);
    poll_until(watchers, watchers[0].seen_tick + WARM_UP_TICKS);
    reading before = take_reading(watchers, server.pid);
    poll_until(watchers, watchers[0].seen_tick + TICKS);
    reading after = take_reading(watchers, server.pid);
    for (int i = 0; i < WATCHERS; i++)
        ls_client_destroy(watchers[i].client);
    stop_program(server);

    double ticks = after.ticks - before.ticks, units_seen = after.units - before.units;
    double tick_ms = (after.cpu_ms - before.cpu_ms) / (ticks / WATCHERS);
    double updates = after.seen_ticks - before.seen_ticks,
           exact = after.exact_ticks - before.exact_ticks;
    printf("serve %.1f ms at %.1f Hz\n", tick_ms,
           ticks / WATCHERS / (after.time_s - before.time_s));
    printf(
        "  views of %.0f units at %.2f B each, exact on %.2f%% of ticks and %.2f%% of those sent\n",
        units_seen / updates, (after.bytes - before.bytes) / units_seen, 100 * exact / ticks,
        100 * exact / updates);
    return tick_ms;
}

typedef struct best {
    int units;
    double run_ms, serve_ms;
} best;

static void run_round(best *all) {
    char units[32];
    snprintf(units, sizeof units, "units=%d", all->units);
    double tick_ms = (run_ms(units, TICKS + 1) - run_ms(units, 1)) / TICKS;
    printf("%9d units, CPU in a tick: run %.1f ms, ", all->units, tick_ms);
    all->run_ms = fmin(all->run_ms, tick_ms);
    all->serve_ms = fmin(all->serve_ms, serve_ms(units));
}

int main(int argc, char **argv) {
    unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 3;
    enter_scratch_folder();
    best small = {SMALL_UNITS, INFINITY, INFINITY}, large = {LARGE_UNITS, INFINITY, INFINITY};
    if (argc > 2)
        large.units = (int)strtol(argv[2], NULL, 10);
    for (unsigned long round = 0; round < rounds; round++) {
        if (argc <= 2)
            run_round(&small);
        run_round(&large);
    }
    remove_scratch_folder();
    if (argc > 2)
        return 0;
    if (rounds) {
        printf("the server's CPU over run's, at a million: %.2fx (target 1.5x)\n",
               large.serve_ms / large.run_ms);
        printf("targets for the views: exact on 99%% of ticks, at 2 B a unit\n");
        printf("serving costs %.1f ms beyond run at 100,000, and %.1f ms at a million: %.2fx "
               "(target 2x)\n",
               small.serve_ms - small.run_ms, large.serve_ms - large.run_ms,
               (large.serve_ms - large.run_ms) / (small.serve_ms - small.run_ms));
    }
    measure_in_process();
    return 0;
}
