// The CPU quota that a container gives this process.
#ifndef LS_OS_LINUX_CGROUP_H
#define LS_OS_LINUX_CGROUP_H

#include <lockstep/common.h>

// The lowest quota of the process's cgroup and those above it, rounded up to whole cores, or
// UINT32_MAX. `process` is its folder in /proc.
uint32_t ls_cgroup_cores(const char *process);

#endif
