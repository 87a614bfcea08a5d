// Between Windows' text and errors, and ours. A library cannot choose its host's code page, so
// every path goes to the system as UTF-16.
#ifndef LS_OS_WINDOWS_WIN32_H
#define LS_OS_WINDOWS_WIN32_H

#include <lockstep/common.h>
#include <windows.h>

// Both are for ls_free. Text that is not UTF-8 gives NULL, and sets the last error.
wchar_t *ls_widen(const char *text);
char *ls_narrow(const wchar_t *text);
// Like ls_free, but keeps the last error.
void ls_free_wide(wchar_t *text);

// The absolute path, for ls_free_wide, or NULL.
wchar_t *ls_full_path(const char *path);
// The file of this program, for ls_free_wide, or NULL.
wchar_t *ls_program_file(void);

// Both take the thread's last error, and are false.
bool ls_set_errno(void);
bool ls_report_last_error(ls_error *error, ls_status status, const char *prefix);

#endif
