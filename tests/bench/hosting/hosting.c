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
#include "base/error.h"
#include "light_bots.h"
#include "os/clock.h"
#include "os/file_limit.h"
#include "os/thread.h"
#include "process_tree.h"
#include <ftw.h>
#include <lockstep/client.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BOTS_A_ROOM = 8, TICK_RATE_HZ = 30, WARM_UP_S = 3, MOST_ROUNDS = 25, OPENINGS = 41 };

static input_delays *delays; // Shared with the light bots' process.

typedef struct child {
    pid_t pid;
    FILE *output; // A file, so that the child never waits for us to read.
} child;

static child spawn(const char *const *arguments) {
    child made = {.output = tmpfile()};
    made.pid = fork();
    LS_ASSERT(made.output && made.pid >= 0);
    if (made.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(fileno(made.output), STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    return made;
}

static double number_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    LS_ASSERT(found);
    return strtod(found + strlen(key), NULL);
}

static double await_number(const child *from, const char *key) {
    char text[512] = "";
    for (int tries = 0; !strchr(text, '\n'); tries++) {
        LS_ASSERT(tries < 1000 && pread(fileno(from->output), text, sizeof text - 1, 0) >= 0);
        ls_sleep_ns(10 * LS_NS_PER_MS);
    }
    return number_after(text, key);
}

// True if it ended well.
static bool stop(const child *running) {
    int status;
    kill(running->pid, SIGINT);
    return waitpid(running->pid, &status, 0) > 0 && status == 0;
}

typedef struct reading {
    double time_s, cpu_s, front_cpu_s, bots_cpu_s;
    double bytes, timed_inputs, input_ticks;
    double players, entities, ticks, late_ticks, tick_s, brief_ticks;
    traffic totals;
} reading;

static reading take_reading(const child *server, const child *bots, uint16_t http_port) {
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    struct sockaddr_in address = {AF_INET, htons(http_port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    char text[16384] = "";
    LS_ASSERT(connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
              write(connection, request, strlen(request)) > 0 &&
              recv(connection, text, sizeof text - 1, MSG_WAITALL) > 0);
    close(connection);
    return (reading){.time_s = (double)ls_now_ns() / 1e9,
                     .cpu_s = tree_cpu(server->pid).cpu_s,
                     .front_cpu_s = cpu_seconds(server->pid),
                     .bots_cpu_s = cpu_seconds(bots->pid),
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
    pid_t pid = fork();
    LS_ASSERT(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        play_light_bots(port, count, rooms, delays);
    }
    return pid;
}

static void measure_server(const char *program, unsigned rooms, unsigned whole, unsigned seconds,
                           reading *before, reading *after) {
    char address[32], count[16], room_count[16];
    child server = spawn((const char *[]){program, "serve", "--json", "--port=0", "--players=8",
                                          "--log-level=warning", NULL});
    uint16_t http_port = (uint16_t)await_number(&server, "\"http_port\":");
    uint16_t port = (uint16_t)await_number(&server, "\"port\":");
    pid_t light_bots = spawn_light_bots(port, rooms * (BOTS_A_ROOM - whole), rooms);
    snprintf(address, sizeof address, "127.0.0.1:%u", port);
    snprintf(count, sizeof count, "%u", rooms * whole);
    snprintf(room_count, sizeof room_count, "%u", rooms);
    child bots = spawn((const char *[]){CLIENT, "bots", address, "--json", "--count", count,
                                        "--rooms", room_count, NULL});
    for (int tries = 0; take_reading(&server, &bots, http_port).players < rooms * BOTS_A_ROOM;
         tries++) {
        LS_ASSERT(tries < 100);
        ls_sleep_ns(200 * LS_NS_PER_MS);
    }
    ls_sleep_ns(WARM_UP_S * LS_NS_PER_S);
    *before = take_reading(&server, &bots, http_port);
    ls_sleep_ns(seconds * LS_NS_PER_S);
    *after = take_reading(&server, &bots, http_port);
    after->bytes = tree_memory(server.pid).bytes;
    kill(light_bots, SIGKILL);
    waitpid(light_bots, NULL, 0);
    // The bots end well only if each had a seat, kept it, and saw no wrong view.
    LS_ASSERT(after->players == rooms * BOTS_A_ROOM && stop(&bots) && stop(&server));
    fclose(bots.output);
    fclose(server.output);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// From dialling an idle server to seeing a new room's first tick, at 1,000 ticks a second.
static void measure_openings(const char *name, const char *program) {
    child server =
        spawn((const char *[]){program, "serve", "--json", "--port=0", "--tick-rate=1000",
                               "--empty-timeout=0.001", "--log-level=warning", NULL});
    char address[48];
    unsigned port = (unsigned)await_number(&server, "\"port\":");
    double ms[OPENINGS];
    for (int i = 0; i < OPENINGS; i++) {
        snprintf(address, sizeof address, "127.0.0.1:%u/room-%d", port, i);
        ls_client_options options = ls_client_defaults();
        options.address = address;
        uint64_t began_ns = ls_now_ns();
        ls_client *client = ls_client_connect(&options, NULL);
        for (;; ls_client_wait(client, 1)) {
            LS_ASSERT(client && ls_client_poll(client, NULL));
            if (ls_client_get_status(client).tick)
                break;
        }
        ms[i] = (double)(ls_now_ns() - began_ns) / 1e6;
        ls_client_destroy(client);
        ls_sleep_ns(20 * LS_NS_PER_MS);
    }
    LS_ASSERT(stop(&server));
    fclose(server.output);
    qsort(ms, OPENINGS, sizeof *ms, ascending);
    printf("%s: a new room's first tick is seen after %.1f ms (median), and %.1f ms at worst\n",
           name, ms[OPENINGS / 2], ms[OPENINGS - 1]);
}

static int remove_entry(const char *path, const struct stat *status LS_UNUSED, int kind LS_UNUSED,
                        struct FTW *walk LS_UNUSED) {
    return remove(path);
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
    qsort(values, count, sizeof *values, ascending);
    printf("%s: %.2f (%.2f to %.2f)\n", measure, (values[(count - 1) / 2] + values[count / 2]) / 2,
           values[0], values[count - 1]);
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
    if (given && !baseline_program) {
        perror(given);
        return 1;
    }
    delays = mmap(NULL, sizeof *delays, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    LS_ASSERT(delays != MAP_FAILED);
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/lockstep-bench-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    LS_ASSERT(rooms > 1 && seconds && whole && whole <= BOTS_A_ROOM && rounds &&
              rounds <= MOST_ROUNDS && mkdtemp(folder) && chdir(folder) == 0);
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
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    print_spread("the server's CPU over the bare loop's", over_bare, rounds);
    if (baseline.program) {
        print_spread("the server's CPU over the baseline's", over_baseline, rounds);
        print_spread("MB more for a room than the baseline", more_mb, rounds);
    }
    free(baseline_program);
    return 0;
}
