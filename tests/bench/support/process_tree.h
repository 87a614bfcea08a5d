// What a server uses, summed over its process and that process's living children.
#ifndef LS_BENCH_PROCESS_TREE_H
#define LS_BENCH_PROCESS_TREE_H

#include <sys/types.h>

double cpu_seconds(pid_t process);
double tree_cpu_seconds(pid_t root);
// Resident memory, with a shared page divided among its users, and page tables. Reading it stalls
// each process for a moment, so do that outside a timed span.
double tree_bytes(pid_t root);

#endif
