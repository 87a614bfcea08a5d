// What a server uses, summed over its process and that process's living children.
#ifndef LS_BENCH_PROCESS_TREE_H
#define LS_BENCH_PROCESS_TREE_H

#include <sys/types.h>

typedef struct tree_usage {
    unsigned processes;
    double cpu_s;
    // Resident memory, with a shared page divided among its users, and page tables.
    double bytes;
} tree_usage;

double cpu_seconds(pid_t process);
tree_usage tree_cpu(pid_t root);
// Reading this stalls each process for a moment, so do it outside a timed span.
tree_usage tree_memory(pid_t root);

#endif
