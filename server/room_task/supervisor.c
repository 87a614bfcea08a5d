// Makes room tasks, serves their channels from one epoll set, and holds their processes to limits.
#include "base/memory.h"
#include "os/clock.h"
#include "os/os_error.h"
#include "room_task/internal.h"
#include "secure/keys.h"
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { EVENTS_A_READ = 256 };
// A room's timeout runs from its start, so a burst of rooms must not queue at the template.
enum { MOST_AWAITED = 16 };
// Filling memory takes time, so a room's memory is measured after this much work. Idle time counts
// for a part, since a room's background jobs do not show in its ticks.
#define MEASURE_AFTER_NS (20 * LS_NS_PER_MS)
enum { IDLE_DIVISOR = 50 };
// A process that is stuck in the kernel, or held by a debugger, may take any time to end.
enum { REAP_AGAIN_MS = 4 };

ls_supervisor *ls_supervisor_create(const ls_supervisor_options *options, ls_error *error) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) {
        (void)LS_OS_FAIL(error, "the rooms' channels", "watch them");
        return NULL;
    }
    ls_supervisor *supervisor = LS_NEW(ls_supervisor);
    *supervisor = (ls_supervisor){.options = *options, .epoll = epoll};
    if (ls_room_template_start(supervisor, error))
        return supervisor;
    ls_supervisor_destroy(supervisor);
    return NULL;
}

void ls_supervisor_destroy(ls_supervisor *supervisor) {
    if (!supervisor)
        return;
    LS_ASSERT(!supervisor->task_count);
    ls_process_stop(&supervisor->room_template.process);
    close(supervisor->epoll);
    free(supervisor->read_buffer);
    ls_secure_wipe(&supervisor->options, sizeof supervisor->options);
    free(supervisor);
}

int ls_supervisor_descriptor(const ls_supervisor *supervisor) { return supervisor->epoll; }

// The task may be destroyed by this.
static void end_run(ls_room_task *task, ls_process_exit ended) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    bool again = ls_room_task_judge(task, ended);
    ls_room_run_clear(task);
    if (again) {
        ls_mailbox_want_write(task);
        return;
    }
    task->report.closed = true;
    ls_mailbox_decline(task, task->bye_reason);
    host->finished(host->self, task);
}

// The task may be destroyed by this too. False if its process has yet to end.
static bool reap(ls_room_task *task) {
    ls_process_exit ended;
    bool reaped = ls_room_run_reap(task, &ended);
    if (reaped)
        end_run(task, ended);
    else
        ls_mailbox_want_write(task);
    return reaped;
}

void ls_supervisor_read(ls_supervisor *supervisor) {
    struct epoll_event events[EVENTS_A_READ];
    int count = epoll_wait(supervisor->epoll, events, EVENTS_A_READ, 0);
    for (int i = 0; i < count; i++) {
        ls_room_task *task = events[i].data.ptr;
        if (events[i].events & EPOLLOUT)
            ls_mailbox_want_write(task);
        if (!ls_room_run_read(task))
            reap(task);
    }
}

uint32_t ls_supervisor_write(ls_supervisor *supervisor) {
    ls_room_task *next = supervisor->first_writer;
    supervisor->first_writer = supervisor->last_writer = NULL;
    const uint32_t *awaited = &supervisor->room_template.awaited;
    uint32_t dying = 0;
    for (ls_room_task *task; (task = next);) {
        next = task->next_writer;
        task->is_writer = false;
        if (task->run.dying)
            dying += !reap(task);
        else if (!task->run.started && *awaited >= MOST_AWAITED)
            ls_mailbox_want_write(task);
        else if (task->run.started || ls_room_run_start(task, &task->run.failure))
            ls_room_run_write(task);
        else
            end_run(task, (ls_process_exit){0});
    }
    // At the limit, the next id that arrives wakes the loop.
    for (const ls_room_task *task = supervisor->first_writer; task; task = task->next_writer)
        if (!task->run.dying && *awaited < MOST_AWAITED)
            return 0;
    return dying ? REAP_AGAIN_MS : UINT32_MAX;
}

ls_room_task *ls_room_task_create(ls_supervisor *supervisor, uint64_t serial,
                                  const ls_room_plan *plan) {
    ls_room_task *task = LS_NEW(ls_room_task);
    task->supervisor = supervisor;
    task->serial = serial;
    task->plan = *plan;
    ls_served_game_retain(plan->game);
    task->report.room.reason = task->report.room.result = "";
    task->resuming = plan->resume_path != NULL;
    task->recording_path = plan->resume_path ? ls_copy_text(plan->resume_path) : NULL;
    supervisor->task_count++;
    ls_mailbox_want_write(task);
    return task;
}

void ls_room_task_destroy(ls_room_task *task) {
    ls_mailbox_cancel_write(task);
    ls_room_run_clear(task);
    task->supervisor->task_count--;
    ls_buffer_free(&task->kept.bytes);
    ls_buffer_free(&task->handover);
    ls_buffer_free(&task->accounts);
    ls_buffer_free(&task->outcome);
    ls_served_game_release(task->plan.game);
    free(task->recording_path);
    free(task->plan.settings);
    ls_data_release(task->plan.data_holder);
    free(task->plan.resume_path);
    free(task);
}

static bool exceeds_memory(ls_room_task *task, uint32_t elapsed_ms, bool was_silent) {
    uint64_t most = task->supervisor->options.memory_bytes;
    ls_room_run *run = &task->run;
    run->unmeasured_ns += elapsed_ms * LS_NS_PER_MS / (was_silent || !run->open ? 1 : IDLE_DIVISOR);
    if (!most || run->unmeasured_ns < MEASURE_AFTER_NS)
        return false;
    run->unmeasured_ns = 0;
    return ls_room_run_memory_bytes(task) > most;
}

void ls_room_task_check(ls_room_task *task, uint32_t elapsed_ms) {
    const ls_supervisor_options *options = &task->supervisor->options;
    ls_room_run *run = &task->run;
    task->unheard_ms += ls_min_u32(elapsed_ms, UINT32_MAX - task->unheard_ms);
    if (!run->started || run->dying)
        return;
    if (run->open && !run->blocked && run->told_room_count != task->supervisor->task_count) {
        run->told_room_count = task->supervisor->task_count;
        ls_room_task_post(
            task, &(ls_room_message){LS_ROOM_MESSAGE_ROOM_COUNT, .number = run->told_room_count});
    }
    if (options->in_process)
        return;
    // A process that the game has forked may hold the channel open after the room's own has died.
    if (run->fault)
        shutdown(run->process.channel, SHUT_RDWR);
    else if (exceeds_memory(task, elapsed_ms, run->silent_ms > 0))
        ls_room_run_kill(task, "passed --max-room-memory");
    else if (options->step_timeout_ms && run->silent_ms >= options->step_timeout_ms)
        ls_room_run_kill(task, "passed --step-timeout");
    run->silent_ms += elapsed_ms;
}

void ls_room_task_abandon(ls_room_task *task) {
    LS_ASSERT(task->suspending);
    if (task->run.started) {
        ls_log(task->supervisor->options.host.logger, LS_LOG_WARNING,
               "room \"%s\" did not stop in time, and is killed", task->plan.name);
        ls_process_kill(&task->run.process);
        ls_room_run_read(task);
    }
    end_run(task, (ls_process_exit){0});
}

ls_room_task_status ls_room_task_get_status(const ls_room_task *task) {
    return (ls_room_task_status){.room = task->report.room,
                                 .unheard_ms = task->unheard_ms,
                                 .closed = task->report.closed,
                                 .recording_failing = task->report.recording_failing,
                                 .resuming = task->resuming,
                                 .bye = task->bye,
                                 .bye_reason = task->bye_reason};
}

uint64_t ls_room_task_serial(const ls_room_task *task) { return task->serial; }

const ls_room_plan *ls_room_task_get_plan(const ls_room_task *task) { return &task->plan; }

const char *ls_room_task_recording_path(const ls_room_task *task) { return task->recording_path; }

ls_bytes ls_room_task_outcome(const ls_room_task *task) { return ls_buffer_bytes(&task->outcome); }
