#include "os/system.h"

#include <signal.h>

void ls_prepare_program(void) { (void)signal(SIGXFSZ, SIG_IGN); }

void ls_survive_broken_pipes(void) { (void)signal(SIGPIPE, SIG_IGN); }

void ls_write_shell_word(ls_buffer *out, const char *text) {
    const char *quote = strpbrk(text, " !\"#$&'()*;<>?[\\]`{|}~") ? "'" : "";
    ls_write_text(out, quote);
    for (; *text; text++)
        ls_write_format(out, *text == '\'' ? "'\\%c'" : "%c", *text);
    ls_write_text(out, quote);
}
