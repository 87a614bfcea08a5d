#include "os/process.h"

#include "os/folder.h"
#include "os/posix/spawn.h"
#include "os/system.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// This path still names the running program after an upgrade has replaced its file.
#define THIS_PROGRAM "/proc/self/exe"
#define READ_PERSONALITY 0xffffffffu

char *ls_program_path(void) { return ls_path_resolve(THIS_PROGRAM); }

int ls_native_spawn(pid_t *id, const posix_spawn_file_actions_t *files,
                    const posix_spawnattr_t *attributes, char **arguments, bool fixed_addresses) {
    arguments[0] = program_invocation_short_name;
    int before = fixed_addresses ? personality(READ_PERSONALITY) : -1;
    if (before != -1)
        personality((unsigned)before | ADDR_NO_RANDOMIZE);
    int failure = posix_spawn(id, THIS_PROGRAM, files, attributes, arguments, environ);
    if (before != -1)
        personality((unsigned)before);
    return failure;
}

bool ls_native_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

void ls_native_follow_parent(void) {
    prctl(PR_SET_NAME, program_invocation_short_name); // Or `ps` would show "exe".
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

// System V memory is no file, so a limit on the size of files does not apply to it.
void *ls_shared_memory_create(size_t size, int *id, ls_error *error) {
    *id = shmget(IPC_PRIVATE, size, S_IRUSR | S_IWUSR);
    if (*id < 0) {
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot make shared memory: %s", strerror(errno));
        return NULL;
    }
    void *memory = ls_shared_memory_open(*id, error);
    shmctl(*id, IPC_RMID, NULL); // Linux lets others open it until its last user has gone.
    return memory;
}

void *ls_shared_memory_open(int id, ls_error *error) {
    void *memory = shmat(id, NULL, 0);
    if ((intptr_t)memory != -1)
        return memory;
    ls_error_set(error, LS_ERROR_SYSTEM, "cannot map shared memory: %s", strerror(errno));
    return NULL;
}

void ls_shared_memory_close(void *memory) { shmdt(memory); }
