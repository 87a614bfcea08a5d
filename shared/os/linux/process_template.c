// A copy is forked twice over, and the process between ends at once. The parent adopts the orphan,
// so from then on it is a child like any other, and does not depend on the template. The first
// thing on its channel is an int: its id, or minus an errno if it could not be forked.
#include "os/process_template.h"

#include "base/numbers.h"
#include "os/clock.h"
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define ADOPTION_POLL_NS (LS_NS_PER_MS / 5)

// The copy's channel, and its file if it has one.
typedef union passed_files {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
} passed_files;

static bool send_request(ls_ipc_channel to, const char *label, const int files[2]) {
    char text[LS_COPY_LABEL_BYTES] = {0};
    memcpy(text, label, strnlen(label, sizeof text));
    size_t size = (files[1] ? 2 : 1) * sizeof(int);
    passed_files passed = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = CMSG_SPACE(size)};
    passed.head = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&passed.head), files, size);
    return sendmsg(to, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof text;
}

// Orphans are adopted only while a copy is awaited, since nobody would reap a game's own.
static void set_awaited(ls_template *original, uint32_t count) {
    original->awaited = count;
    prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)(count > 0));
}

static bool cannot_start(int number, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start a process: %s", strerror(number));
}

bool ls_template_ask(ls_template *original, ls_process *copy, const char *label, int file,
                     ls_error *error) {
    *copy = (ls_process){.channel = LS_NO_CHANNEL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(errno, error);
    set_awaited(original, original->awaited + 1);
    bool sent = send_request(original->process.channel, label, (const int[]){ends[1], file});
    int failure = errno;
    close(ends[1]);
    if (sent) {
        copy->channel = ends[0];
        return true;
    }
    close(ends[0]);
    ls_template_give_up(original);
    if (failure == EPIPE || failure == ECONNRESET)
        ls_process_stop(&original->process);
    return cannot_start(failure, error);
}

bool ls_template_take_id(ls_template *original, ls_process *copy, ls_error *error) {
    int answer;
    ssize_t got = recv(copy->channel, &answer, sizeof answer, MSG_DONTWAIT);
    if (got != sizeof answer)
        return got < 0 && (errno == EAGAIN || errno == EINTR);
    if (answer < 0)
        return cannot_start(-answer, error);
    copy->id = answer;
    set_awaited(original, original->awaited - 1);
    return true;
}

void ls_template_give_up(ls_template *original) { set_awaited(original, original->awaited - 1); }

// ---- In the template.

// `files[1]` stays 0 unless there are two.
static bool receive_request(char label[LS_COPY_LABEL_BYTES], int files[2]) {
    passed_files passed = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){label, LS_COPY_LABEL_BYTES},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = sizeof passed};
    if (TEMP_FAILURE_RETRY(recvmsg(LS_PARENT_CHANNEL, &message, MSG_WAITALL)) !=
            LS_COPY_LABEL_BYTES ||
        !message.msg_controllen || message.msg_flags & MSG_CTRUNC)
        return false;
    memcpy(files, CMSG_DATA(&passed.head), passed.head.cmsg_len - CMSG_LEN(0));
    return true;
}

static bool answer(ls_ipc_channel channel, int number) {
    return send(channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

// True in the copy, once it has been adopted.
static bool fork_orphan(ls_ipc_channel channel) {
    pid_t forked = fork();
    if (forked < 0)
        answer(channel, -errno);
    if (forked != 0)
        return false;
    pid_t between = getpid();
    forked = fork();
    if (forked < 0)
        answer(channel, -errno);
    if (forked != 0)
        _exit(0);
    while (getppid() == between)
        ls_sleep_ns(ADOPTION_POLL_NS);
    return true;
}

static bool become_copy(const int files[2]) {
    (void)signal(SIGCHLD, SIG_DFL);
    dup2(files[0], LS_PARENT_CHANNEL);
    if (files[1])
        dup2(files[1], LS_PARENT_FILE);
    closefrom(LS_PARENT_FILE + (files[1] != 0));
    return ls_process_attach(NULL) && answer(LS_PARENT_CHANNEL, getpid());
}

bool ls_template_serve(char label[LS_COPY_LABEL_BYTES]) {
    closefrom(LS_PARENT_FILE);      // A library may have opened a socket that outlasts an exec.
    (void)signal(SIGCHLD, SIG_IGN); // The kernel then reaps each process between.
    for (;;) {
        char asked[LS_COPY_LABEL_BYTES];
        int files[2] = {0};
        if (!receive_request(asked, files))
            return false;
        if (fork_orphan(files[0])) {
            bool attached = become_copy(files);
            memcpy(label, asked, sizeof asked);
            return attached;
        }
        close(files[0]);
        if (files[1])
            close(files[1]);
    }
}
