// A copy is forked twice over, and the process between ends at once. The parent adopts the orphan,
// so from then on it is a child like any other, and does not depend on the template.
#include "os/process.h"

#include "base/numbers.h"
#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 10000 };

// The copy's channel, and its file if it has one.
typedef union passed_files {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
} passed_files;

static bool send_request(ls_ipc_channel to, const char *label, const int files[2]) {
    char text[LS_COPY_LABEL_BYTES] = {0};
    memcpy(text, label, ls_min_size(strlen(label), sizeof text));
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

// The copy's id, or minus an errno, or 0 if the template did not answer.
static int ask(ls_ipc_channel channel, const char *label, const int files[2]) {
    int answer = 0, ready = 0;
    // Only for this moment, so that no orphan of a game's own is adopted and never waited for.
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return -errno;
    if (send_request(channel, label, files))
        ready = (int)TEMP_FAILURE_RETRY(
            poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, ANSWER_TIMEOUT_MS));
    if (ready <= 0 || recv(channel, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer)
        answer = 0;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return answer;
}

bool ls_process_copy(ls_process *process, ls_process *original, const char *label, int file,
                     ls_error *error) {
    *process = (ls_process){.channel = LS_NO_CHANNEL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start a process: %s", strerror(errno));
    int answer = ask(original->channel, label, (const int[]){ends[1], file});
    close(ends[1]);
    if (answer > 0) {
        *process = (ls_process){answer, ends[0]};
        return true;
    }
    close(ends[0]);
    if (!answer)
        ls_process_stop(original);
    return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start a process: %s",
                   answer ? strerror(-answer) : "its template does not answer");
}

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

// Returns 0 in the copy, and in the template what ls_process_copy awaits.
static int fork_orphan(void) {
    int report[2];
    if (pipe(report) != 0)
        return -errno;
    pid_t between = fork();
    int answer = -errno;
    if (between == 0) {
        answer = fork();
        if (answer == 0)
            return 0;
        answer = answer < 0 ? -errno : answer;
        _exit(write(report[1], &answer, sizeof answer) != sizeof answer);
    }
    if (between > 0) {
        int status = 1;
        (void)TEMP_FAILURE_RETRY(waitpid(between, &status, 0));
        if (status != 0 || read(report[0], &answer, sizeof answer) != sizeof answer)
            answer = -ECHILD;
    }
    close(report[0]);
    close(report[1]);
    return answer;
}

static bool become_copy(const int files[2]) {
    dup2(files[0], LS_PARENT_CHANNEL);
    if (files[1])
        dup2(files[1], LS_PARENT_FILE);
    closefrom(LS_PARENT_FILE + (files[1] != 0));
    // The parent writes only once it has adopted this process, which must then follow it.
    (void)TEMP_FAILURE_RETRY(
        poll(&(struct pollfd){.fd = LS_PARENT_CHANNEL, .events = POLLIN}, 1, -1));
    return ls_process_attach(NULL);
}

bool ls_process_serve_copies(char label[LS_COPY_LABEL_BYTES]) {
    closefrom(LS_PARENT_FILE); // A library may have opened a socket that outlasts an exec.
    for (;;) {
        char asked[LS_COPY_LABEL_BYTES];
        int files[2] = {0};
        if (!receive_request(asked, files))
            return false;
        int answer = fork_orphan();
        if (answer == 0) {
            memcpy(label, asked, sizeof asked);
            return become_copy(files);
        }
        close(files[0]);
        if (files[1])
            close(files[1]);
        (void)send(LS_PARENT_CHANNEL, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}
