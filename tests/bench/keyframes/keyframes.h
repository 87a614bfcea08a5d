// What the parts of the benchmark of keyframes, joins and seeks share.
#ifndef LS_BENCH_KEYFRAMES_H
#define LS_BENCH_KEYFRAMES_H

#include "bench/support/bench.h"
#include <lockstep/client.h>
#include <lockstep/world.h>

#define UNITS_JSON "{\"units\":1000000}"
#define UNITS_FLAG "--set=units=1000000"

// A `lockstep` program, and the `crowd` that was built with it.
typedef struct build {
    const char *name, *program, *module;
} build;

// Polls once, after a short wait for a datagram.
void poll_client(ls_client *client);

void measure_tick(const ls_game *crowd);
// `baseline` may be NULL.
void measure_join(const ls_game *crowd, const build *ours, const build *baseline);
void measure_seek(const build *ours, const build *baseline);

#endif
