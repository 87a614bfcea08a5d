// Running `lockstep` from a benchmark. A program dies with the benchmark.
#ifndef LS_BENCH_PROGRAMS_H
#define LS_BENCH_PROGRAMS_H

#include <stdio.h>
#include <sys/types.h>

// What `start_server` needs among its arguments.
#define SERVER_FLAGS "--json", "--port=0", "--http-port=0", "--log-level=error"

typedef struct running_server {
    pid_t pid;
    FILE *output;
    char address[32];
} running_server;

// Makes a temporary folder the working one, for recordings.
void enter_scratch_folder(void);
void remove_scratch_folder(void);

// Runs a program that must succeed, and returns its CPU time.
double run_cpu_ms(const char *const *arguments);
// Returns once it listens.
running_server start_server(const char *const *arguments);
void stop_server(running_server server);

#endif
