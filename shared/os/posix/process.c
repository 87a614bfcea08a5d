#include "os/process.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/native.h"
#include "os/posix/spawn.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns 0 or an errno. The child gets none of the parent's blocked signals.
static int spawn(pid_t *id, const ls_process_options *options, ls_ipc_channel channel) {
    size_t count = 0;
    while (options->arguments[count])
        count++;
    char **arguments = (char **)ls_allocate(count + 2, sizeof *arguments);
    memcpy((void *)(arguments + 1), (const void *)options->arguments, count * sizeof *arguments);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, channel, LS_PARENT_CHANNEL);
    if (options->file)
        posix_spawn_file_actions_adddup2(&files, options->file, LS_PARENT_FILE);
    if (options->silent || fcntl(STDERR_FILENO, F_GETFD) != 0)
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_RDWR, 0);
    if (options->silent)
        posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    int failure = ls_native_spawn(id, &files, &attributes, arguments, options->fixed_addresses);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    ls_free((void *)arguments);
    return failure;
}

bool ls_process_start(ls_process *process, const ls_process_options *options, ls_error *error) {
    *process = (ls_process){.channel = LS_NO_CHANNEL};
    // Our own parent may have left SIGCHLD ignored, which discards the exit status of children.
    struct sigaction on_child;
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN)
        (void)signal(SIGCHLD, SIG_DFL);
    int ends[2];
    if (!ls_native_socket_pair(ends))
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start a process: %s", strerror(errno));
    pid_t id = 0;
    int failure = spawn(&id, options, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start a process: %s", strerror(failure));
    }
    *process = (ls_process){id, ends[0]};
    return true;
}

static ls_process_exit exit_of(int status) {
    if (!WIFSIGNALED(status))
        return (ls_process_exit){LS_PROCESS_EXITED, WEXITSTATUS(status)};
    int sent = WTERMSIG(status);
    bool killed = sent == SIGKILL || sent == SIGTERM || sent == SIGINT;
    return (ls_process_exit){killed ? LS_PROCESS_KILLED : LS_PROCESS_CRASHED, sent};
}

bool ls_process_wait(ls_process *process, uint64_t deadline_ns, ls_process_exit *ended) {
    LS_ASSERT(process->id > 0);
    int status = 0, how = deadline_ns == UINT64_MAX ? 0 : WNOHANG;
    for (pid_t got;
         (got = waitpid(process->id, &status, how)) == 0 || (got < 0 && errno == EINTR);) {
        if (ls_now_ns() >= deadline_ns)
            return false;
        poll(NULL, 0, 1); // waitpid has no timeout.
    }
    if (process->channel != LS_NO_CHANNEL)
        close(process->channel);
    *process = (ls_process){.channel = LS_NO_CHANNEL};
    *ended = exit_of(status);
    return true;
}

void ls_process_kill(const ls_process *process) {
    if (process->id)
        kill(process->id, SIGKILL);
}

ls_process_exit ls_process_stop(ls_process *process) {
    ls_process_exit ended = {0};
    ls_process_kill(process);
    if (process->id)
        ls_process_wait(process, UINT64_MAX, &ended);
    return ended;
}

const char *ls_process_exit_cause(ls_process_exit ended) { return strsignal(ended.code); }

bool ls_ipc_wait(const ls_ipc_channel *channels, uint32_t count, uint32_t timeout_ms) {
    struct pollfd *watched = ls_allocate(count + 1, sizeof *watched);
    for (uint32_t i = 0; i < count; i++)
        watched[i] = (struct pollfd){.fd = channels[i], .events = POLLIN};
    bool ready = poll(watched, count, timeout_ms > INT32_MAX ? INT32_MAX : (int)timeout_ms) > 0;
    ls_free(watched);
    return ready;
}

size_t ls_native_send(ls_ipc_channel channel, const void *bytes, size_t size) {
    for (;;) {
        ssize_t sent = send(channel, bytes, ls_min_size(size, INT32_MAX), MSG_NOSIGNAL);
        if (sent >= 0 || errno != EINTR)
            return sent > 0 ? (size_t)sent : 0;
    }
}

size_t ls_native_receive(ls_ipc_channel channel, void *bytes, size_t size) {
    for (;;) {
        ssize_t got = recv(channel, bytes, ls_min_size(size, INT32_MAX), 0);
        if (got >= 0 || errno != EINTR)
            return got > 0 ? (size_t)got : 0;
    }
}

bool ls_process_attach(ls_error *error) {
    struct stat status;
    if (fstat(LS_PARENT_CHANNEL, &status) != 0 || !S_ISSOCK(status.st_mode))
        return LS_FAIL(error, LS_ERROR_INVALID, "this is only for Lockstep's own processes");
    fcntl(LS_PARENT_CHANNEL, F_SETFD, FD_CLOEXEC);
    ls_native_follow_parent();
    // A parent that died before that call has closed its end.
    struct pollfd parent = {.fd = LS_PARENT_CHANNEL};
    return poll(&parent, 1, 0) <= 0 ||
           LS_FAIL(error, LS_ERROR_SYSTEM, "the parent process has ended");
}
