#include "process_tree.h"

#include "os/file.h"
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double cpu_seconds(pid_t process) {
    clockid_t clock;
    struct timespec used;
    LS_ASSERT(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

// The number after `key` in a file of /proc, or 0.
static double read_number(pid_t process, const char *file, const char *key) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, file);
    ls_buffer text = {0};
    const char *found =
        ls_read_file(path, 1 << 16, &text, NULL) ? strstr((const char *)text.data, key) : NULL;
    double number = found ? strtod(found + strlen(key), NULL) : 0;
    ls_buffer_free(&text);
    return number;
}

static double bytes_of(pid_t process) {
    return 1024 * (read_number(process, "smaps_rollup", "\nPss:") +
                   read_number(process, "status", "\nVmPTE:"));
}

static double sum_over_tree(pid_t root, double (*measure)(pid_t process)) {
    double sum = 0;
    DIR *all = opendir("/proc");
    LS_ASSERT(all);
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process &&
            (process == root || (pid_t)read_number(process, "status", "\nPPid:") == root))
            sum += measure(process);
    }
    closedir(all);
    return sum;
}

double tree_cpu_seconds(pid_t root) { return sum_over_tree(root, cpu_seconds); }

double tree_bytes(pid_t root) { return sum_over_tree(root, bytes_of); }
