// The state of a task and of the supervisor, for the files of this folder only. Each file calls
// only those that come before it here, and supervisor.c is at the top.
#ifndef LS_ROOM_TASK_INTERNAL_H
#define LS_ROOM_TASK_INTERNAL_H

#include "os/process_template.h"
#include "room_task/room_task.h"
#include <pthread.h>

// Bytes that are added at the end and taken from the front.
typedef struct ls_byte_queue {
    ls_buffer bytes;
    size_t first;
} ls_byte_queue;

struct ls_supervisor {
    ls_supervisor_options options;
    int epoll;
    ls_template room_template; // Room processes are copies of it.
    uint32_t task_count;
    ls_room_task *first_writer, *last_writer; // Tasks to write to, to start or to reap.
    uint8_t *read_buffer;
};

// What lasts for one of a room's processes.
typedef struct ls_room_run {
    bool started;
    bool open;    // It has sent a report.
    bool blocked; // Its channel is full.
    bool dying;   // Its channel has closed, but its process cannot be reaped yet.
    ls_process process;
    pthread_t thread; // In place of a process, which then holds only the channel.
    ls_byte_queue unsent;
    ls_buffer partial; // The start of a batch.
    uint32_t told_room_count;
    uint32_t silent_ms;     // Since its last batch.
    uint64_t unmeasured_ns; // Its work and some of its idle time, since its memory was measured.
    ls_error failure;       // Why the room said that it cannot go on, or LS_OK.
    const char *fault;      // Why the supervisor killed it, or NULL.
} ls_room_run;

struct ls_room_task {
    ls_supervisor *supervisor;
    uint64_t serial;
    ls_room_plan plan;
    ls_room_run run;
    ls_room_task *next_writer;
    bool is_writer;

    ls_byte_queue kept; // Messages that the room has not reported reading.
    ls_room_report report;
    ls_buffer handover, accounts, outcome;
    char *recording_path;
    uint32_t unheard_ms;
    bool resuming, suspending;

    uint64_t last_fault_ns;  // 0 if it has had none.
    uint32_t kills_in_a_row; // From outside, with no report between them.
    ls_bye_code bye;
    const char *bye_reason;
};

static inline ls_bytes ls_byte_queue_bytes(const ls_byte_queue *queue) {
    return (ls_bytes){queue->first ? queue->bytes.data + queue->first : queue->bytes.data,
                      queue->bytes.size - queue->first};
}

// ---- mailbox.c

void ls_byte_queue_drop(ls_byte_queue *queue, size_t size);
// Has the supervisor's next write start the task's process, or send its messages.
void ls_mailbox_want_write(ls_room_task *task);
void ls_mailbox_cancel_write(ls_room_task *task);
// Fills `unsent` for a process that has just started.
void ls_mailbox_prepare(ls_room_task *task);
bool ls_mailbox_keeps_hello(const ls_room_task *task);
// Answers the operators' requests that the room will never read.
void ls_mailbox_decline(ls_room_task *task, const char *why);
// Acts on the whole batches of a stream, and moves past them. False at one that is malformed.
bool ls_mailbox_take_batches(ls_room_task *task, ls_reader *stream);

// ---- run.c

// Does nothing if it is running already, or if rooms run in this process.
bool ls_room_template_start(ls_supervisor *supervisor, ls_error *error);
bool ls_room_run_start(ls_room_task *task, ls_error *error);
// Sends what the channel has space for.
void ls_room_run_write(ls_room_task *task);
// False once the channel has closed.
bool ls_room_run_read(ls_room_task *task);
// `fault` completes the sentence "its process ...", and must last.
void ls_room_run_kill(ls_room_task *task, const char *fault);
// After its channel has closed. False if the process has not ended yet, and the run is then dying.
bool ls_room_run_reap(ls_room_task *task, ls_process_exit *ended);
// Ends any process without waiting long, and clears the run.
void ls_room_run_clear(ls_room_task *task);
uint64_t ls_room_run_memory_bytes(const ls_room_task *task);

// ---- outcome.c

// Decides what follows the end of a room's process, and reports it. True asks for another process.
bool ls_room_task_judge(ls_room_task *task, ls_process_exit ended);

#endif
