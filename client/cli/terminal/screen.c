#include "terminal/screen.h"

#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#define CUBE_START 16 // A 256-colour terminal has a cube of 6 by 6 by 6 from here.
#define CUBE_SIDE 6
#define CUBE_COLOURS (CUBE_SIDE * CUBE_SIDE * CUBE_SIDE)

static bool is_fatal(int number) {
    return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
           number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

// endwin is not promised to work in a handler, but the process is lost already.
static void restore_and_crash(int signal_number) {
    endwin();
    (void)raise(signal_number);
}

// Leaves alone a handler that someone else set, such as a sanitizer's.
static void replace_crash_handlers(void (*from)(int), void (*to)(int)) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (is_fatal(number) && sigaction(number, NULL, &action) == 0 && action.sa_handler == from)
            sigaction(number, &(struct sigaction){.sa_handler = to, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
}

static bool has_cube(void) { return COLORS >= 256 && COLOR_PAIRS > CUBE_COLOURS; }

static void start_colours(void) {
    const char *no_colour = getenv("NO_COLOR");
    if ((no_colour && *no_colour) || !has_colors() || start_color() != OK)
        return;
    short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
    for (int i = 0; i < (has_cube() ? CUBE_COLOURS : 8); i++)
        init_pair((short)(i + 1), (short)(has_cube() ? CUBE_START + i : i), background);
}

attr_t ls_screen_colour(uint32_t rgb) {
    uint32_t red = rgb >> 16 & 0xff, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
    if (COLORS < 8)
        return A_NORMAL;
    if (has_cube())
        return COLOR_PAIR(1 + (red / 43 * CUBE_SIDE + green / 43) * CUBE_SIDE + blue / 43);
    uint32_t basic = red / 160 | green / 160 << 1 | blue / 160 << 2;
    return basic ? COLOR_PAIR(1 + basic) : A_DIM;
}

// Asked first, since newterm leaks when it fails.
static bool can_move_cursor(void) {
    int status = 0;
    if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
        return false;
    bool can = cursor_address != NULL;
    del_curterm(cur_term);
    return can;
}

bool ls_screen_open(ls_screen *screen, ls_error *error) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return LS_FAIL(error, LS_ERROR_INVALID, "this needs a terminal; in a script, use `watch`");
    (void)setlocale(LC_CTYPE, "");
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGQUIT);
    screen->stop_fd = signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC);
    if (screen->stop_fd < 0)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot watch for signals: %s", strerror(errno));
    sigprocmask(SIG_BLOCK, &stops, &screen->blocked_before);
    screen->curses = can_move_cursor() ? newterm(NULL, stdout, stdin) : NULL;
    if (!screen->curses) {
        const char *type = getenv("TERM");
        ls_screen_close(screen);
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "cannot draw on a terminal of type \"%s\"; set TERM, to xterm for example",
                       type ? type : "");
    }
    replace_crash_handlers(SIG_DFL, restore_and_crash);
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(25);
    curs_set(0);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON3_PRESSED | BUTTON3_RELEASED, NULL);
    start_colours();
    return true;
}

bool ls_screen_was_stopped(const ls_screen *screen) {
    struct signalfd_siginfo signals[4];
    return read(screen->stop_fd, signals, sizeof signals) > 0;
}

void ls_screen_close(ls_screen *screen) {
    if (screen->curses) {
        flushinp();
        endwin();
        replace_crash_handlers(restore_and_crash, SIG_DFL);
        delscreen(screen->curses);
    }
    (void)ls_screen_was_stopped(screen);
    close(screen->stop_fd);
    sigprocmask(SIG_SETMASK, &screen->blocked_before, NULL);
}

static bool is_combining_accent(wchar_t character) {
    return character >= 0x300 && character <= 0x36f;
}

void ls_screen_print(int row, int column, int width, attr_t style, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ls_make_printable(text);
    if (move(row, column) == ERR)
        return;
    attr_set(style & ~A_COLOR, (short)PAIR_NUMBER((int)style), NULL);
    for (const char *at = text; *at;) {
        size_t length = 1;
        while ((at[length] & 0xc0) == 0x80)
            length++;
        wchar_t character = 0;
        bool decoded = mbrtowc(&character, at, length, &(mbstate_t){0}) == length;
        int cells = decoded ? wcwidth(character) : -1;
        // Among those of no width are the marks that reverse the direction of a line.
        if (cells < 0 || (cells == 0 && !is_combining_accent(character))) {
            character = L'?';
            cells = 1;
        }
        if ((width -= cells) < 0)
            break;
        addnwstr(&character, 1);
        at += length;
    }
    attrset(A_NORMAL);
}
