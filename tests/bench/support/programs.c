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

pid_t fork_child(void) {
    fflush(stdout);
    pid_t pid = fork();
    LS_ASSERT(pid >= 0);
    if (pid == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pid;
}

void kill_child(pid_t child) {
    LS_ASSERT(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

running_program start_program(const char *const *arguments) {
    running_program running = {.output = tmpfile()};
    LS_ASSERT(running.output);
    running.pid = fork_child();
    if (running.pid == 0) {
        dup2(fileno(running.output), STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    return running;
}

double run_cpu_ms(const char *const *arguments) {
    running_program running = start_program(arguments);
    int status;
    struct rusage used;
    LS_ASSERT(wait4(running.pid, &status, 0, &used) == running.pid && status == 0);
    fclose(running.output);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
}

double number_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    LS_ASSERT(found);
    return strtod(found + strlen(key), NULL);
}

double await_number(running_program from, const char *key) {
    char text[512] = "";
    for (int tries = 0; !strchr(text, '\n'); tries++) {
        LS_ASSERT(tries < 3000 && pread(fileno(from.output), text, sizeof text - 1, 0) >= 0);
        ls_sleep_ns(10 * LS_NS_PER_MS);
    }
    return number_after(text, key);
}

running_program start_server(const char *const *arguments) {
    running_program server = start_program(arguments);
    server.port = (uint16_t)await_number(server, "\"port\":");
    snprintf(server.address, sizeof server.address, "127.0.0.1:%u", server.port);
    return server;
}

bool stop_program(running_program running) {
    int status;
    kill(running.pid, SIGINT);
    bool ended_well = waitpid(running.pid, &status, 0) > 0 && status == 0;
    fclose(running.output);
    return ended_well;
}
