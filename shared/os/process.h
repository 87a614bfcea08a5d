// Starts this same program again as a child process, with a byte channel between the two.
// Nothing is forked, so any thread may do it, and the child inherits none of the parent's memory.
#ifndef LS_OS_PROCESS_H
#define LS_OS_PROCESS_H

#include "base/error.h"

// One end of a blocking stream socket, or on Windows of a pipe. os/ipc.h sends messages over it.
// An event loop may take it over, as uv_pipe_open does: then set the process's `channel` to
// LS_NO_CHANNEL.
typedef int ls_ipc_channel;
#define LS_NO_CHANNEL (-1)
// A child's end of the channel to its parent.
#define LS_PARENT_CHANNEL 3
// Where a child finds the `file` of its options.
#define LS_PARENT_FILE 4

typedef struct ls_process_options {
    const char *const *arguments; // Those after the program's name, ending with NULL.
    // The child's standard streams are the null device. Otherwise it has the parent's, but its
    // stdout goes to stderr, since what a game prints is not part of the parent's results.
    bool silent;
    // Turns off address randomisation, where the system allows that.
    bool fixed_addresses;
    // A descriptor above LS_PARENT_FILE for the child to have, or 0. Not on Windows.
    int file;
} ls_process_options;

typedef struct ls_process {
    int id; // 0 when there is no child to wait for.
    ls_ipc_channel channel;
} ls_process;

typedef enum ls_exit_kind {
    LS_PROCESS_EXITED,  // `code` is its exit status.
    LS_PROCESS_CRASHED, // `code` is the signal or Windows' status, here and below.
    LS_PROCESS_KILLED   // By its parent, an operator or the kernel, so not by a fault in its code.
} ls_exit_kind;

typedef struct ls_process_exit {
    ls_exit_kind kind;
    int code;
} ls_process_exit;

// ---- In the parent.

// The child is killed when the calling thread ends, so call this from one that outlives it.
bool ls_process_start(ls_process *process, const ls_process_options *options, ls_error *error);
// False if the child still runs at `deadline_ns`, a time of ls_now_ns; 0 only looks. Otherwise it
// fills `ended`, closes the channel and clears `id`. The channel reads as closed once a child has
// ended, so an event loop needs to watch nothing else.
bool ls_process_wait(ls_process *process, uint64_t deadline_ns, ls_process_exit *ended);
// Does not wait. Both of these do nothing if there is no child.
void ls_process_kill(const ls_process *process);
// Kills the child and waits for it. If it had ended already, the result says how.
ls_process_exit ls_process_stop(ls_process *process);
// The system's name for what ended a child that did not exit, such as "Segmentation fault".
const char *ls_process_exit_cause(ls_process_exit ended);

// Whether any of the channels has bytes to read, or has closed, within `timeout_ms`.
bool ls_ipc_wait(const ls_ipc_channel *channels, uint32_t count, uint32_t timeout_ms);

// ---- In the child.

// Call this first. From then on the child is killed if its parent dies. It fails if no parent is
// at the other end of LS_PARENT_CHANNEL.
bool ls_process_attach(ls_error *error);

// ---- Memory that a parent shares with its children. It shows how far a dead child had got.

// The memory is zeroed, and lasts until every process has closed it or ended.
void *ls_shared_memory_create(size_t size, int *id, ls_error *error);
void *ls_shared_memory_open(int id, ls_error *error);
void ls_shared_memory_close(void *memory);

#endif
