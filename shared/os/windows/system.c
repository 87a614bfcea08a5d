#include "os/system.h"

#include "os/file_limit.h"
#include "os/windows/win32.h"
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

static UINT shells_code_page;

static void restore_code_page(void) {
    (void)fflush(NULL);
    SetConsoleOutputCP(shells_code_page);
}

void ls_prepare_program(void) {
    for (int fd = 0; fd <= 2; fd++)
        (void)_setmode(fd, _O_BINARY);
    // The code page belongs to the console, which outlives this process.
    shells_code_page = GetConsoleOutputCP();
    if (shells_code_page && shells_code_page != CP_UTF8 && SetConsoleOutputCP(CP_UTF8))
        (void)atexit(restore_code_page);
    // A line of progress is erased with an escape sequence.
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode;
    if (GetConsoleMode(errors, &mode))
        SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void ls_survive_broken_pipes(void) {} // Windows has no signal for them.

FILE *ls_divert_stdout(void) {
    int copy = _dup(_fileno(stdout));
    FILE *original = copy < 0 ? NULL : _fdopen(copy, "wb");
    if (original && _dup2(_fileno(stderr), _fileno(stdout)) == 0) {
        (void)setvbuf(stdout, NULL, _IONBF, 0); // Windows has no line buffering.
        return original;
    }
    if (original)
        (void)fclose(original);
    else if (copy >= 0)
        _close(copy);
    return stdout;
}

// Sockets have no limit of this kind.
uint64_t ls_raise_file_limit(uint64_t wanted) { return wanted; }

char *ls_program_path(void) {
    wchar_t *wide = ls_program_file();
    char *path = wide ? ls_narrow(wide) : NULL;
    ls_free_wide(wide);
    return path;
}

// For cmd and PowerShell. No path holds a double quote.
void ls_write_shell_word(ls_buffer *out, const char *text) {
    ls_write_format(out, strpbrk(text, " !#$%&'(),;=@[]^`{}") ? "\"%s\"" : "%s", text);
}
