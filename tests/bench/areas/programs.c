#include "programs.h"

#include "base/error.h"
#include "os/clock.h"
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[4096];

void enter_scratch_folder(void) {
    snprintf(folder, sizeof folder, "%s/lockstep-bench-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    LS_ASSERT(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status LS_UNUSED, int kind LS_UNUSED,
                        struct FTW *walk LS_UNUSED) {
    return remove(path);
}

void remove_scratch_folder(void) { nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

static pid_t spawn(const char *const *arguments, FILE *output) {
    fflush(stdout);
    pid_t pid = fork();
    LS_ASSERT(output && pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(fileno(output), STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    return pid;
}

double run_cpu_ms(const char *const *arguments) {
    FILE *output = tmpfile();
    pid_t pid = spawn(arguments, output);
    int status;
    struct rusage used;
    LS_ASSERT(wait4(pid, &status, 0, &used) == pid && status == 0);
    fclose(output);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
}

static unsigned await_port(FILE *output) {
    char text[512] = "";
    for (int tries = 0; !strchr(text, '\n'); tries++) {
        LS_ASSERT(tries < 3000 && pread(fileno(output), text, sizeof text - 1, 0) >= 0);
        ls_sleep_ns(10 * LS_NS_PER_MS);
    }
    const char *key = strstr(text, "\"port\":");
    LS_ASSERT(key);
    return (unsigned)strtoul(key + strlen("\"port\":"), NULL, 10);
}

running_server start_server(const char *const *arguments) {
    running_server server = {.output = tmpfile()};
    server.pid = spawn(arguments, server.output);
    snprintf(server.address, sizeof server.address, "127.0.0.1:%u", await_port(server.output));
    return server;
}

void stop_server(running_server server) {
    kill(server.pid, SIGINT);
    waitpid(server.pid, NULL, 0);
    fclose(server.output);
}
