// What posix/process.c asks of Linux or macOS.
#ifndef LS_OS_POSIX_SPAWN_H
#define LS_OS_POSIX_SPAWN_H

#include <spawn.h>
#include <stdbool.h>

// As posix_spawn, for this same program. It fills in the first argument.
int ls_native_spawn(pid_t *id, const posix_spawn_file_actions_t *files,
                    const posix_spawnattr_t *attributes, char **arguments, bool fixed_addresses);
// Stream sockets that child processes do not inherit.
bool ls_native_socket_pair(int ends[2]);
// Has this process killed when its parent dies.
void ls_native_follow_parent(void);

#endif
