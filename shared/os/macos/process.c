#include "os/process.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/posix/spawn.h"
#include "os/system.h"
#include "os/thread.h"
#include <crt_externs.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mach-o/dyld.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/event.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

char *ls_program_path(void) {
    char path[LS_MAX_PATH_BYTES];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? ls_path_resolve(path) : NULL;
}

int ls_native_spawn(pid_t *id, const posix_spawn_file_actions_t *files,
                    const posix_spawnattr_t *attributes, char **arguments,
                    bool fixed_addresses LS_UNUSED) {
    char *path = arguments[0] = ls_program_path();
    int failure =
        path ? posix_spawn(id, path, files, attributes, arguments, *_NSGetEnviron()) : ENOENT;
    ls_free(path);
    return failure;
}

// The copy lies above the descriptors that a child's channel and file take.
static int move_up(int fd, int how) {
    int copy = fcntl(fd, how, LS_PARENT_FILE + 1), code = errno;
    close(fd);
    errno = code;
    return copy;
}

bool ls_native_socket_pair(int ends[2]) {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    ends[0] = move_up(ends[0], F_DUPFD_CLOEXEC);
    ends[1] = move_up(ends[1], F_DUPFD_CLOEXEC);
    if (ends[0] >= 0 && ends[1] >= 0)
        return true;
    close(ends[0] >= 0 ? ends[0] : ends[1]);
    errno = EMFILE;
    return false;
}

static void *await_parents_end(void *queue) {
    struct kevent event;
    int count;
    while ((count = kevent((int)(intptr_t)queue, NULL, 0, &event, 1, NULL)) < 0 && errno == EINTR) {
    }
    if (count > 0)
        kill(getpid(), SIGKILL);
    return NULL;
}

void ls_native_follow_parent(void) {
    int queue = kqueue();
    struct kevent end = {
        .ident = (uintptr_t)getppid(), .filter = EVFILT_PROC, .flags = EV_ADD, .fflags = NOTE_EXIT};
    pthread_t thread;
    if (queue >= 0 && kevent(queue, &end, 1, NULL, 0, NULL) == 0 &&
        ls_thread_start(&thread, "ls-parent", await_parents_end, (void *)(intptr_t)queue, NULL))
        pthread_detach(thread);
}

// ---- Shared memory. Its id is a descriptor that children inherit, and it starts with this header.

typedef struct memory_header {
    _Alignas(LS_CACHE_LINE) size_t size;
    pid_t owner;
    int fd;
} memory_header;

static memory_header *map(int fd, ls_error *error) {
    struct stat status;
    void *memory = fstat(fd, &status) != 0 ? MAP_FAILED
                                           : mmap(NULL, (size_t)status.st_size,
                                                  PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        return memory;
    ls_error_set(error, LS_ERROR_SYSTEM, "cannot map shared memory: %s", strerror(errno));
    return NULL;
}

void *ls_shared_memory_create(size_t size, int *id, ls_error *error) {
    char name[32];
    (void)snprintf(name, sizeof name, "/ls-%x-%" PRIx64, (unsigned)getpid(), ls_now_ns());
    int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (fd >= 0) {
        shm_unlink(name);
        fd = move_up(fd, F_DUPFD);
    }
    size += sizeof(memory_header);
    memory_header *header = NULL;
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0)
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot make shared memory: %s", strerror(errno));
    else
        header = map(fd, error);
    if (!header) {
        close(fd);
        return NULL;
    }
    *header = (memory_header){size, getpid(), *id = fd};
    return header + 1;
}

void *ls_shared_memory_open(int id, ls_error *error) {
    memory_header *header = map(id, error);
    return header ? header + 1 : NULL;
}

void ls_shared_memory_close(void *memory) {
    memory_header *header = (memory_header *)memory - 1;
    if (header->owner == getpid())
        close(header->fd);
    munmap(header, header->size);
}
