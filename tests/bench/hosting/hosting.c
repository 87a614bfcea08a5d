// 1,000 bots in 125 `arena` rooms at 30 Hz, with encryption and recording on: how many ticks are
// on time, and the CPU and memory of all the server's processes. They are compared with a bare ENet
// loop that moves the same datagrams, and with the `lockstep` program that LOCKSTEP_BASELINE names,
// which `./dev bench` sets to that of release 1.0.0. These take turns for four short rounds. A
// shared machine's speed drifts, so each round has its own ratios, and their median and range are
// printed.
//
// bench_hosting [ROOMS [SECONDS [WHOLE [ROUNDS]]]]
//
// WHOLE of each room's 8 are `lockstep-client bots`, which check every view, and the rest are those
// of light_bots.h. It is 8 on a machine with four cores or more, and otherwise 1.
#include "bare_enet.h"
#include "bench/support/bench.h"
#include "bench/support/process_tree.h"
#include "bench/support/programs.h"
#include "light_bots.h"
#include "os/file_limit.h"
#include "os/thread.h"
#include <lockstep/client.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BOTS_A_ROOM = 8, TICK_RATE_HZ = 30, WARM_UP_S = 3, MOST_ROUNDS = 25, OPENINGS = 41 };

static input_delays *delays; // Shared with the light bots' process.

typedef struct reading {
    double time_s, cpu_s, front_cpu_s, bots_cpu_s;
    double bytes, timed_inputs, input_ticks;
    double players, entities, ticks, late_ticks, tick_s, brief_ticks;
    traffic totals;
} reading;

static reading take_reading(pid_t server, pid_t bots, uint16_t http_port) {
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    struct sockaddr_in address = {AF_INET, htons(http_port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    char text[16384] = "";
    LS_ASSERT(connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
              write(connection, request, strlen(request)) > 0 &&
              recv(connection, text, sizeof text - 1, MSG_WAITALL) > 0);
    close(connection);
    return (reading){.time_s = (double)ls_now_ns() / 1e9,
                     .cpu_s = tree_cpu_seconds(server),
                     .front_cpu_s = cpu_seconds(server),
                     .bots_cpu_s = cpu_seconds(bots),
                     .timed_inputs = (double)delays->inputs,
                     .input_ticks = (double)delays->ticks,
                     .players = number_after(text, "\nlockstep_players "),
                     .entities = number_after(text, "\nlockstep_entities "),
                     .ticks = number_after(text, "\nlockstep_ticks_total "),
                     .late_ticks = number_after(text, "\nlockstep_late_ticks_total "),
                     .tick_s = number_after(text, "\nlockstep_tick_duration_seconds_sum "),
                     .brief_ticks = number_after(text, "_bucket{le=\"0.008\"} "),
                     .totals = {number_after(text, "sent_packets_total{transport=\"udp\"} "),
                                number_after(text, "sent_bytes_total{transport=\"udp\"} "),
                                number_after(text, "received_packets_total{transport=\"udp\"} "),
                                number_after(text, "received_bytes_total{transport=\"udp\"} ")}};
}

static pid_t spawn_light_bots(uint16_t port, unsigned count, unsigned rooms) {
    pid_t pid = fork_child();
    if (pid == 0)
        play_light_bots(port, count, rooms, delays);
    return pid;
}

static void measure_server(const char *program, unsigned rooms, unsigned whole, unsigned seconds,
                           reading *before, reading *after) {
    char count[16], room_count[16];
    running_program server = start_server((const char *[]){
        program, "serve", "--json", "--port=0", "--players=8", "--log-level=warning", NULL});
    uint16_t http_port = (uint16_t)await_number(server, "\"http_port\":");
    pid_t light_bots = spawn_light_bots(server.port, rooms * (BOTS_A_ROOM - whole), rooms);
    snprintf(count, sizeof count, "%u", rooms * whole);
    snprintf(room_count, sizeof room_count, "%u", rooms);
    running_program bots = start_program((const char *[]){
        CLIENT, "bots", server.address, "--json", "--count", count, "--rooms", room_count, NULL});
    for (int tries = 0; take_reading(server.pid, bots.pid, http_port).players < rooms * BOTS_A_ROOM;
         tries++) {
        LS_ASSERT(tries < 100);
        ls_sleep_ns(200 * LS_NS_PER_MS);
    }
    ls_sleep_ns(WARM_UP_S * LS_NS_PER_S);
    *before = take_reading(server.pid, bots.pid, http_port);
    ls_sleep_ns(seconds * LS_NS_PER_S);
    *after = take_reading(server.pid, bots.pid, http_port);
    after->bytes = tree_bytes(server.pid);
    kill_child(light_bots);
    // The bots end well only if each had a seat, kept it, and saw no wrong view.
    LS_ASSERT(after->players == rooms * BOTS_A_ROOM && stop_program(bots) && stop_program(server));
}

// From dialling an idle server to seeing a new room's first tick, at 1,000 ticks a second.
static void measure_openings(const char *name, const char *program) {
    running_program server =
        start_server((const char *[]){program, "serve", "--json", "--port=0", "--tick-rate=1000",
                                      "--empty-timeout=0.001", "--log-level=warning", NULL});
    char address[64];
    double ms[OPENINGS];
    for (int i = 0; i < OPENINGS; i++) {
        snprintf(address, sizeof address, "%s/room-%d", server.address, i);
        ls_client_options options = ls_client_defaults();
        options.address = address;
        uint64_t began_ns = ls_now_ns();
        ls_client *client = ls_client_connect(&options, NULL);
        for (;; ls_client_wait(client, 1)) {
            LS_ASSERT(client && ls_client_poll(client, NULL));
            if (ls_client_get_status(client).tick)
                break;
        }
        ms[i] = ms_since(began_ns);
        ls_client_destroy(client);
        ls_sleep_ns(20 * LS_NS_PER_MS);
    }
    LS_ASSERT(stop_program(server));
    spread each = spread_of(ms, OPENINGS);
    printf("%s: a new room's first tick is seen after %.1f ms (median), and %.1f ms at worst\n",
           name, each.median, each.most);
}

static void print_load(const char *name, double cores, traffic moved) {
    printf("  %-10s %5.1f%% of a core; a second: %.0f datagrams of %.0f B out, %.0f of %.0f B in\n",
           name, 100 * cores, moved.sent, moved.sent_bytes, moved.received, moved.received_bytes);
}

typedef struct tally {
    const char *name, *program;
    double cores, bytes; // In the last round.
    double ticks, late_ticks, timed_inputs, input_ticks;
} tally;

// Returns its traffic.
static traffic run_round(unsigned rooms, unsigned whole, unsigned seconds, tally *all) {
    reading before, after;
    measure_server(all->program, rooms, whole, seconds, &before, &after);
    double wall_s = after.time_s - before.time_s, ticks = after.ticks - before.ticks;
    double sent = after.totals.sent - before.totals.sent;
    double received = after.totals.received - before.totals.received;
    traffic moved = {sent / wall_s, (after.totals.sent_bytes - before.totals.sent_bytes) / sent,
                     received / wall_s,
                     (after.totals.received_bytes - before.totals.received_bytes) / received};
    double cores = (after.cpu_s - before.cpu_s) / wall_s;
    double late_ticks = after.late_ticks - before.late_ticks;

    print_load(all->name, cores, moved);
    printf("    a room's tick takes %.0f us, at %.2f Hz; the whole bots took %.0f%% of a core\n",
           (after.tick_s - before.tick_s) / ticks * 1e6, ticks / wall_s / rooms,
           100 * (after.bots_cpu_s - before.bots_cpu_s) / wall_s);
    printf("    %.0f of %.0f ticks took over 8 ms, and %.3f%% were on time\n",
           ticks - (after.brief_ticks - before.brief_ticks), ticks, 100 * (1 - late_ticks / ticks));
    printf("    %.0f entities a room; %.1f MB in all; the first process took %.1f%% of a core\n",
           after.entities / rooms, after.bytes / 1e6,
           100 * (after.front_cpu_s - before.front_cpu_s) / wall_s);
    fflush(stdout);
    all->cores = cores;
    all->bytes = after.bytes;
    all->ticks += ticks;
    all->late_ticks += late_ticks;
    all->timed_inputs += after.timed_inputs - before.timed_inputs;
    all->input_ticks += after.input_ticks - before.input_ticks;
    return moved;
}

static void print_totals(const tally *all) {
    printf("%s: %.3f%% of ticks began within a period of their time, in all rounds\n", all->name,
           100 * (1 - all->late_ticks / all->ticks));
    if (all->timed_inputs > 0)
        printf("%s: an input for the next tick is applied after %.3f ticks\n", all->name,
               all->input_ticks / all->timed_inputs);
    measure_openings(all->name, all->program);
}

static void print_spread(const char *measure, double *values, unsigned count) {
    spread each = spread_of(values, count);
    printf("%s: %.2f (%.2f to %.2f)\n", measure, each.median, each.least, each.most);
}

int main(int argc, char **argv) {
    unsigned rooms = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 125;
    unsigned seconds = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 4;
    unsigned whole = argc > 3               ? (unsigned)strtoul(argv[3], NULL, 10)
                     : ls_core_count() >= 4 ? BOTS_A_ROOM
                                            : 1;
    unsigned rounds = argc > 4 ? (unsigned)strtoul(argv[4], NULL, 10) : 4;
    const char *given = getenv("LOCKSTEP_BASELINE");
    char *baseline_program = given ? realpath(given, NULL) : NULL;
    if (given && !baseline_program)
        err(EXIT_FAILURE, "%s", given);
    delays = mmap(NULL, sizeof *delays, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    LS_ASSERT(delays != MAP_FAILED);
    LS_ASSERT(rooms > 1 && seconds && whole && whole <= BOTS_A_ROOM && rounds &&
              rounds <= MOST_ROUNDS);
    enter_scratch_folder();
    ls_raise_file_limit((uint64_t)rooms * BOTS_A_ROOM + 64);
    printf("%u bots (%u whole) in %u arena rooms, for %u s a round\n", rooms * BOTS_A_ROOM,
           rooms * whole, rooms, seconds);
    tally ours = {.name = "server", .program = SERVER};
    tally baseline = {.name = "baseline", .program = baseline_program};
    double over_bare[MOST_ROUNDS], over_baseline[MOST_ROUNDS], more_mb[MOST_ROUNDS];
    for (unsigned round = 0; round < rounds; round++) {
        printf("round %u\n", round + 1);
        fflush(stdout);
        if (baseline.program && round % 2)
            run_round(rooms, whole, seconds, &baseline);
        traffic moved = run_round(rooms, whole, seconds, &ours), bare;
        if (baseline.program && round % 2 == 0)
            run_round(rooms, whole, seconds, &baseline);
        double bare_cores =
            bare_enet_load(rooms * BOTS_A_ROOM, TICK_RATE_HZ, moved, (seconds + 1) / 2, &bare);
        print_load("bare ENet", bare_cores, bare);
        over_bare[round] = ours.cores / bare_cores;
        over_baseline[round] = baseline.program ? ours.cores / baseline.cores : 0;
        more_mb[round] = (ours.bytes - baseline.bytes) / 1e6 / rooms;
    }
    print_totals(&ours);
    if (baseline.program)
        print_totals(&baseline);
    remove_scratch_folder();
    print_spread("the server's CPU over the bare loop's", over_bare, rounds);
    if (baseline.program) {
        print_spread("the server's CPU over the baseline's", over_baseline, rounds);
        print_spread("MB more for a room than the baseline", more_mb, rounds);
    }
    free(baseline_program);
    return 0;
}
