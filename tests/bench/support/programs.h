// A benchmark's child processes, which die with it, and its temporary folder.
#ifndef LS_BENCH_PROGRAMS_H
#define LS_BENCH_PROGRAMS_H

#include <lockstep/common.h>
#include <stdio.h>
#include <sys/types.h>

// For a server on free ports that reports only errors.
#define SERVER_FLAGS "--json", "--port=0", "--http-port=0", "--log-level=error"

typedef struct running_program {
    pid_t pid;
    FILE *output; // A file, so that the program never waits for it to be read.
    // Of a server.
    uint16_t port;
    char address[32];
} running_program;

// Makes a temporary folder the working one, for recordings.
void enter_scratch_folder(void);
void remove_scratch_folder(void);

// Returns 0 in the child.
pid_t fork_child(void);
void kill_child(pid_t child);

// Runs a program that must succeed, and returns its CPU time.
double run_cpu_ms(const char *const *arguments);
running_program start_program(const char *const *arguments);
// Returns once it listens. It needs `--json`.
running_program start_server(const char *const *arguments);
// Interrupts it. True if it ended well.
bool stop_program(running_program running);

// The number after `key`, which must be in the text, or in the first line that the program prints.
double number_after(const char *text, const char *key);
double await_number(running_program from, const char *key);

#endif
