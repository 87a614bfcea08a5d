// What a simulating client downloads once it has its snapshot, against a thin client of the same
// match, as the world grows. Bytes are plaintext, counted in the network simulator.
#include "netsim/netsim.h"

#include <stdio.h>

enum { THIN_PLAYERS = 3, SECONDS = 5 };

typedef struct download {
    double snapshot, simulating, thin;
} download;

static download measure(uint32_t units) {
    char settings[32];
    snprintf(settings, sizeof settings, "{\"drones\": %u}", units);
    netsim *sim = netsim_create(1, settings);
    sim->options.allow_simulating = true;
    sim->options.bytes_per_second = 100000000; // So that the thin client's view stays current.
    netsim_start(sim);
    client *peer = netsim_add(sim, (client_plan){.simulate = true});
    netsim_run(sim, 100);
    for (int i = 0; i < THIN_PLAYERS; i++)
        netsim_add(sim, (client_plan){0});
    client *thin = &sim->clients[1];
    netsim_run(sim, 1000);
    uint64_t snapshot = peer->bytes, thin_before = thin->bytes;
    for (int tick = 0; tick < SECONDS * 30; tick++) {
        for (uint32_t i = 0; i < sim->client_count; i++)
            netsim_hold(&sim->clients[i], (int8_t)(tick % 100));
        netsim_run(sim, tick % 3 ? 33 : 34);
    }
    download result = {(double)snapshot, (double)(peer->bytes - snapshot) / SECONDS,
                       (double)(thin->bytes - thin_before) / SECONDS};
    LS_ASSERT(!*netsim_finish(sim));
    netsim_destroy(sim);
    return result;
}

int main(void) {
    static const uint32_t sizes[] = {100, 1000, 10000, 100000};
    download first = {0}, last = {0};
    printf("Download, with 4 players who change their input in every tick, at 30 Hz\n");
    printf("%10s %16s %16s %16s\n", "units", "first second B", "simulating B/s", "thin B/s");
    for (size_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        last = measure(sizes[i]);
        first = i ? first : last;
        printf("%10u %16.0f %16.0f %16.0f\n", sizes[i], last.snapshot, last.simulating, last.thin);
    }
    printf("1,000 times the units: a simulating client downloads %.2fx (target 1.00x), a thin one "
           "%.0fx\n",
           last.simulating / first.simulating, last.thin / first.thin);
    return 0;
}
