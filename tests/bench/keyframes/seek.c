// Each build records a match with its default keyframes, and serves it with `lockstep replay`. A
// seek is timed from a client's request until that client is sent the tick.
#include "bench/support/process_tree.h"
#include "bench/support/programs.h"
#include "keyframes.h"

// The seeks go backwards, and are spread evenly over the recording's ticks.
// The steps back follow one of them.
enum { TICKS = 300, SEEKS = 6, STEPS_BACK = 6, STEPPED_SEEK = 1 };

typedef struct seek_times {
    double far_ms, step_ms;
} seek_times;

static double seek_ms(ls_client *client, uint64_t tick) {
    uint64_t began_ns = ls_now_ns();
    ls_client_replay_seek(client, tick);
    do
        poll_client(client);
    while (ls_client_get_status(client).tick != tick);
    return ms_since(began_ns);
}

// A server verifies the whole file once, which is no part of a seek.
static void await_rest(ls_client *client, pid_t server) {
    for (double cpu_s = -1; tree_cpu_seconds(server) - cpu_s > 0.25;) {
        cpu_s = tree_cpu_seconds(server);
        for (uint64_t began_ns = ls_now_ns(); ms_since(began_ns) < 500;)
            poll_client(client);
    }
}

static double report(const char *name, double *times, size_t count) {
    spread each = spread_of(times, count);
    printf("; %s %4.0f ms (%.0f to %.0f)", name, each.mean, each.least, each.most);
    return each.mean;
}

static seek_times measure(const build *of) {
    char ticks[32];
    (void)snprintf(ticks, sizeof ticks, "--ticks=%d", TICKS);
    run_cpu_ms((const char *[]){of->program, "run", "--game", of->module, UNITS_FLAG, ticks,
                                "--record=seek.lsrec", "--force", NULL});
    running_program server = start_server((const char *[]){
        of->program, "replay", "seek.lsrec", "--game", of->module, SERVER_FLAGS, NULL});
    ls_client_options options = ls_client_defaults();
    options.address = server.address;
    options.never_interpolates = true;
    ls_client *client = ls_client_connect(&options, NULL);
    LS_ASSERT(client);
    while (!ls_client_get_status(client).tick)
        poll_client(client);
    ls_client_replay_speed(client, 0);
    await_rest(client, server.pid);
    double far[SEEKS], steps[STEPS_BACK];
    for (uint32_t i = 0; i < SEEKS; i++) {
        uint64_t tick = TICKS - TICKS * (2 * i + 1) / (2 * SEEKS);
        far[i] = seek_ms(client, tick);
        for (uint32_t step = 0; i == STEPPED_SEEK && step < STEPS_BACK; step++)
            steps[step] = seek_ms(client, --tick);
    }
    ls_client_destroy(client);
    stop_program(server);
    printf("  %s", of->name);
    seek_times times;
    times.far_ms = report("a seek", far, SEEKS);
    times.step_ms = report("a step back", steps, STEPS_BACK);
    printf("\n");
    return times;
}

void measure_seek(const build *ours, const build *baseline) {
    printf("Seeking in a replay: means of %d seeks, and of %d steps back\n", SEEKS, STEPS_BACK);
    seek_times our = measure(ours);
    if (!baseline)
        return;
    seek_times their = measure(baseline);
    printf("  a seek is %.1fx as fast as the baseline's, and a step back %.1fx\n",
           their.far_ms / our.far_ms, their.step_ms / our.step_ms);
}
