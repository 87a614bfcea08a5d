#include "os/system.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static void exit_as_if_killed(int number) { _exit(128 + number); }

// Process 1, as in a container, is not ended by a signal that it has no handler for.
static void obey(int number) {
    struct sigaction action;
    if (getpid() == 1 && sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        (void)signal(number, exit_as_if_killed);
}

void ls_prepare_program(void) {
    (void)signal(SIGXFSZ, SIG_IGN);
    obey(SIGTERM);
    obey(SIGINT);
}

void ls_survive_broken_pipes(void) { (void)signal(SIGPIPE, SIG_IGN); }

FILE *ls_divert_stdout(void) {
    int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *original = copy < 0 ? NULL : fdopen(copy, "w");
    if (original && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) {
        (void)setvbuf(stdout, NULL, _IOLBF,
                      BUFSIZ); // Whole lines, so that they do not split those of stderr.
        return original;
    }
    if (original)
        (void)fclose(original);
    else if (copy >= 0)
        close(copy);
    return stdout;
}

void ls_write_shell_word(ls_buffer *out, const char *text) {
    const char *quote = strpbrk(text, " !\"#$&'()*;<>?[\\]`{|}~") ? "'" : "";
    ls_write_text(out, quote);
    for (; *text; text++)
        ls_write_format(out, *text == '\'' ? "'\\%c'" : "%c", *text);
    ls_write_text(out, quote);
}
