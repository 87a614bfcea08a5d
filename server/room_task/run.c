// One process of a room, from its start to its end, and the channel to it.
#include "base/memory.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/os_error.h"
#include "os/thread.h"
#include "room_process/room_process.h"
#include "room_task/internal.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 256 << 10 };
// A process that is stuck in the kernel, as on a dead disk, is left to end later.
#define DYING_NS (20 * LS_NS_PER_MS)

static void *run_thread(void *data) {
    ls_ipc_channel channel = *(ls_ipc_channel *)data;
    free(data);
    ls_room_process_run(channel);
    close(channel);
    return NULL;
}

static bool start_thread(ls_room_run *run, ls_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return LS_OS_FAIL(error, "a room's channel", "make it");
    ls_ipc_channel *far_end = LS_NEW(ls_ipc_channel);
    *far_end = ends[1];
    run->process.channel = ends[0];
    if (ls_thread_start(&run->thread, "ls-room", run_thread, far_end, error))
        return true;
    free(far_end);
    close(ends[0]);
    close(ends[1]);
    return false;
}

bool ls_room_template_start(ls_supervisor *supervisor, ls_error *error) {
    static const char *const arguments[] = {LS_ROOM_COMMAND, LS_ROOM_TEMPLATE_LABEL, NULL};
    return supervisor->options.in_process || supervisor->room_template.process.id ||
           ls_process_start(&supervisor->room_template.process,
                            &(ls_process_options){.arguments = arguments}, error);
}

static bool start_process(ls_room_task *task, ls_error *error) {
    ls_template *original = &task->supervisor->room_template;
    ls_match_id match = ls_match_id_of(&task->plan);
    // The second try is with a new template, if somebody has killed the first.
    for (int tries = 0; tries < 2 && ls_room_template_start(task->supervisor, error); tries++)
        if (ls_template_ask(original, &task->run.process, match.text, task->plan.game->module,
                            error))
            return true;
    return false;
}

static bool awaits_id(const ls_room_task *task) {
    return !task->supervisor->options.in_process && !task->run.process.id;
}

static bool watch(ls_room_task *task, int operation) {
    struct epoll_event event = {EPOLLIN | (task->run.blocked ? EPOLLOUT : 0), {.ptr = task}};
    return epoll_ctl(task->supervisor->epoll, operation, task->run.process.channel, &event) == 0;
}

bool ls_room_run_start(ls_room_task *task, ls_error *error) {
    ls_room_run *run = &task->run;
    ls_error why;
    run->started =
        task->supervisor->options.in_process ? start_thread(run, &why) : start_process(task, &why);
    if (!run->started)
        return LS_FAIL(error, why.status, "%s", why.message);
    ls_mailbox_prepare(task);
    return watch(task, EPOLL_CTL_ADD) || LS_OS_FAIL(error, "a room's channel", "watch it");
}

void ls_room_run_write(ls_room_task *task) {
    ls_room_run *run = &task->run;
    ls_bytes unsent = ls_byte_queue_bytes(&run->unsent);
    ssize_t sent =
        send(run->process.channel, unsent.data, unsent.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) // After any other error the room has gone, and the next read says so.
        sent = errno == EAGAIN || errno == EINTR || errno == ENOBUFS || errno == ENOMEM
                   ? 0
                   : (ssize_t)unsent.size;
    ls_byte_queue_drop(&run->unsent, (size_t)sent);
    bool blocked = (size_t)sent < unsent.size;
    if (blocked != run->blocked) {
        run->blocked = blocked;
        watch(task, EPOLL_CTL_MOD);
    }
}

void ls_room_run_kill(ls_room_task *task, const char *fault) {
    task->run.fault = task->run.fault ? task->run.fault : fault;
    if (task->supervisor->options.in_process)
        shutdown(task->run.process.channel, SHUT_RDWR);
    if (awaits_id(task)) // It is the template that is stuck.
        ls_process_stop(&task->supervisor->room_template.process);
    ls_process_kill(&task->run.process);
}

static void take_bytes(ls_room_task *task, ls_bytes bytes) {
    static const char malformed[] = "sent a malformed message";
    ls_buffer *partial = &task->run.partial;
    if (task->run.fault == malformed)
        return;
    // Most reads hold whole batches, which are delivered from where they lie.
    if (partial->size) {
        ls_write_bytes(partial, bytes.data, bytes.size);
        bytes = ls_buffer_bytes(partial);
    }
    ls_reader stream = ls_reader_of(bytes.data, bytes.size);
    if (!ls_mailbox_take_batches(task, &stream)) {
        task->run.fault = malformed;
        ls_room_run_kill(task, malformed);
    } else if (stream.offset || !partial->size) {
        ls_buffer rest = {0};
        ls_write_bytes(&rest, bytes.data + stream.offset, ls_reader_left(&stream));
        ls_buffer_swap(partial, &rest);
        ls_buffer_free(&rest);
    }
}

bool ls_room_run_read(ls_room_task *task) {
    ls_supervisor *supervisor = task->supervisor;
    if (awaits_id(task))
        return ls_template_take_id(&supervisor->room_template, &task->run.process,
                                   &task->run.failure);
    if (!supervisor->read_buffer)
        supervisor->read_buffer = ls_allocate(1, READ_BYTES);
    ssize_t got =
        recv(task->run.process.channel, supervisor->read_buffer, READ_BYTES, MSG_DONTWAIT);
    if (got > 0)
        take_bytes(task, (ls_bytes){supervisor->read_buffer, (size_t)got});
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

bool ls_room_run_reap(ls_room_task *task, ls_process_exit *ended) {
    ls_room_run *run = &task->run;
    ls_ipc_channel channel = run->process.channel;
    *ended = (ls_process_exit){LS_PROCESS_EXITED, 0};
    // A channel that has closed is always readable. Closing our end need not end the watch, since a
    // child that has yet to exec holds it too.
    if (!run->dying)
        watch(task, EPOLL_CTL_DEL);
    if (task->supervisor->options.in_process) {
        ls_thread_join(run->thread);
    } else if (awaits_id(task)) {
        ls_template_give_up(&task->supervisor->room_template);
        *ended = (ls_process_exit){LS_PROCESS_KILLED, SIGKILL};
    } else {
        // A process that is ending keeps its status. One that only closed the channel must go too.
        ls_process_kill(&run->process);
        run->process.channel = LS_NO_CHANNEL;
        run->dying = !ls_process_wait(&run->process, 0, ended);
        run->process.channel = channel;
        if (run->dying)
            return false;
    }
    close(channel);
    run->started = false;
    return true;
}

void ls_room_run_clear(ls_room_task *task) {
    ls_room_run *run = &task->run;
    if (run->started) {
        watch(task, EPOLL_CTL_DEL);
        ls_process_kill(&run->process);
        ls_process_exit ended;
        if (task->supervisor->options.in_process)
            pthread_detach(run->thread);
        if (awaits_id(task))
            ls_template_give_up(&task->supervisor->room_template);
        if (!run->process.id || !ls_process_wait(&run->process, ls_now_ns() + DYING_NS, &ended))
            close(run->process.channel);
    }
    ls_buffer_free(&run->unsent.bytes);
    ls_buffer_free(&run->partial);
    *run = (ls_room_run){0};
}

// Its resident memory, less what it shares with other processes through files.
uint64_t ls_room_run_memory_bytes(const ls_room_task *task) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/statm", task->run.process.id);
    ls_buffer text = {0};
    uint64_t pages = 0;
    if (ls_read_file(path, 256, &text, NULL)) {
        char *rest;
        (void)strtoull((const char *)text.data, &rest, 10);
        pages = strtoull(rest, &rest, 10);
        pages -= ls_min_u64(pages, strtoull(rest, NULL, 10));
    }
    ls_buffer_free(&text);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}
