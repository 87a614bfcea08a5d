// The terminal itself: taking it over, writing text that cannot control it, and giving it back.
#ifndef LS_TERMINAL_SCREEN_H
#define LS_TERMINAL_SCREEN_H

#include "base/error.h"

#include <curses.h>
#include <signal.h>

typedef struct ls_screen {
    SCREEN *curses;
    int stop_fd; // Readable once a signal asks the program to end.
    sigset_t blocked_before;
} ls_screen;

// From here on even a crash restores the terminal. Only SIGKILL cannot.
bool ls_screen_open(ls_screen *screen, ls_error *error);
void ls_screen_close(ls_screen *screen);
bool ls_screen_was_stopped(const ls_screen *screen);

// The nearest that the terminal has to 0xRRGGBB.
attr_t ls_screen_colour(uint32_t rgb);

// Writes at most `width` columns of UTF-8. Whatever is not a visible character shows as '?'.
LS_PRINTF(5, 6)
void ls_screen_print(int row, int column, int width, attr_t style, const char *format, ...);

#endif
