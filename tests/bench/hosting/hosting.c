// 1,000 bots in 125 `arena` rooms at 30 Hz, with encryption and recording on: how many ticks are
// on time, and the server's CPU against a bare ENet loop that moves the same datagrams. The two
// take turns for three rounds, and the ratio is that of each one's best, since noise only adds.
//
// bench_hosting [ROOMS [SECONDS [WHOLE]]]
//
// WHOLE of each room's 8 are `lockstep-client bots`, which check every view, and the rest are those
// of light_bots.h. It is 8 on a machine with four cores or more, and otherwise 1.
#include "bare_enet.h"
#include "base/error.h"
#include "light_bots.h"
#include "os/clock.h"
#include "os/file_limit.h"
#include "os/thread.h"
#include <ftw.h>
#include <math.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BOTS_A_ROOM = 8, TICK_RATE_HZ = 30, WARM_UP_S = 3, ROUNDS = 3 };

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

static double cpu_seconds(const child *of) {
    clockid_t clock;
    struct timespec used;
    LS_ASSERT(clock_getcpuclockid(of->pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

typedef struct reading {
    double time_s, cpu_s, bots_cpu_s;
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
                     .cpu_s = cpu_seconds(server),
                     .bots_cpu_s = cpu_seconds(bots),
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
        play_light_bots(port, count, rooms);
    }
    return pid;
}

static void measure_server(unsigned rooms, unsigned whole, unsigned seconds, reading *before,
                           reading *after) {
    char address[32], count[16], room_count[16];
    child server = spawn((const char *[]){SERVER, "serve", "--json", "--port=0", "--players=8",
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
    kill(light_bots, SIGKILL);
    waitpid(light_bots, NULL, 0);
    // The bots end well only if each had a seat, kept it, and saw no wrong view.
    LS_ASSERT(after->players == rooms * BOTS_A_ROOM && stop(&bots) && stop(&server));
    fclose(bots.output);
    fclose(server.output);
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
    double least_cores, least_bare_cores;
    double ticks, late_ticks;
} tally;

static void run_round(unsigned rooms, unsigned whole, unsigned seconds, tally *all) {
    reading before, after;
    measure_server(rooms, whole, seconds, &before, &after);
    double wall_s = after.time_s - before.time_s, ticks = after.ticks - before.ticks;
    double sent = after.totals.sent - before.totals.sent;
    double received = after.totals.received - before.totals.received;
    traffic ours = {sent / wall_s, (after.totals.sent_bytes - before.totals.sent_bytes) / sent,
                    received / wall_s,
                    (after.totals.received_bytes - before.totals.received_bytes) / received};
    traffic bare;
    double bare_cores =
        bare_enet_load(rooms * BOTS_A_ROOM, TICK_RATE_HZ, ours, (seconds + 1) / 2, &bare);
    double cores = (after.cpu_s - before.cpu_s) / wall_s;

    print_load("server", cores, ours);
    print_load("bare ENet", bare_cores, bare);
    printf("  a room's tick takes %.0f us, at %.2f Hz; the whole bots took %.0f%% of a core\n",
           (after.tick_s - before.tick_s) / ticks * 1e6, ticks / wall_s / rooms,
           100 * (after.bots_cpu_s - before.bots_cpu_s) / wall_s);
    printf("  %.0f of %.0f ticks took over 8 ms\n",
           ticks - (after.brief_ticks - before.brief_ticks), ticks);
    double late_ticks = after.late_ticks - before.late_ticks;
    printf("  %.0f entities a room; %.3f%% of ticks on time; %.2fx the bare loop\n",
           after.entities / rooms, 100 * (1 - late_ticks / ticks), cores / bare_cores);
    all->least_cores = cores < all->least_cores ? cores : all->least_cores;
    all->least_bare_cores = bare_cores < all->least_bare_cores ? bare_cores : all->least_bare_cores;
    all->ticks += ticks;
    all->late_ticks += late_ticks;
}

int main(int argc, char **argv) {
    unsigned rooms = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 125;
    unsigned seconds = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 10;
    unsigned whole = argc > 3               ? (unsigned)strtoul(argv[3], NULL, 10)
                     : ls_core_count() >= 4 ? BOTS_A_ROOM
                                            : 1;
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/lockstep-bench-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    LS_ASSERT(rooms > 1 && seconds && whole && whole <= BOTS_A_ROOM && mkdtemp(folder) &&
              chdir(folder) == 0);
    ls_raise_file_limit((uint64_t)rooms * BOTS_A_ROOM + 64);
    printf("%u bots (%u whole) in %u arena rooms, for %u s a round\n", rooms * BOTS_A_ROOM,
           rooms * whole, rooms, seconds);
    tally all = {.least_cores = INFINITY, .least_bare_cores = INFINITY};
    for (int round = 1; round <= ROUNDS; round++) {
        printf("round %d\n", round);
        fflush(stdout);
        run_round(rooms, whole, seconds, &all);
    }
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    printf("ticks within a period of their time, in all rounds: %.3f%% (target 99.9%%)\n",
           100 * (1 - all.late_ticks / all.ticks));
    printf("server CPU, best against best: %.2fx the bare loop (target 2.5x)\n",
           all.least_cores / all.least_bare_cores);
    return 0;
}
