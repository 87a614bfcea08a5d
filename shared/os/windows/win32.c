#include "os/windows/win32.h"

#include "base/error.h"
#include "base/memory.h"
#include <errno.h>

enum { MOST_PATH_UNITS = 32768 };

wchar_t *ls_widen(const char *text) {
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    if (!count)
        return NULL;
    wchar_t *wide = ls_allocate((size_t)count, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *ls_narrow(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = ls_allocate((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

void ls_free_wide(wchar_t *text) {
    DWORD code = GetLastError();
    ls_free(text);
    SetLastError(code);
}

static wchar_t *kept_if_whole(wchar_t *path, DWORD count) {
    if (count && count < MOST_PATH_UNITS)
        return path;
    ls_free_wide(path);
    return NULL;
}

wchar_t *ls_full_path(const char *path) {
    wchar_t *full = ls_allocate(MOST_PATH_UNITS, sizeof *full), *wide = ls_widen(path);
    DWORD count = wide ? GetFullPathNameW(wide, MOST_PATH_UNITS, full, NULL) : 0;
    ls_free_wide(wide);
    return kept_if_whole(full, count);
}

wchar_t *ls_program_file(void) {
    wchar_t *path = ls_allocate(MOST_PATH_UNITS, sizeof *path);
    return kept_if_whole(path, GetModuleFileNameW(NULL, path, MOST_PATH_UNITS));
}

static int errno_of(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EWOULDBLOCK;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_NOT_ENOUGH_MEMORY:
        return ENOMEM;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_FUNCTION:
    case ERROR_INVALID_HANDLE:
    case ERROR_INVALID_PARAMETER:
    case ERROR_NOT_SUPPORTED:
        return EINVAL;
    default:
        return EIO;
    }
}

bool ls_set_errno(void) {
    errno = errno_of(GetLastError());
    return false;
}

bool ls_report_last_error(ls_error *error, ls_status status, const char *prefix) {
    DWORD code = GetLastError();
    wchar_t wide[256] = L"";
    DWORD count = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                     FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                 NULL, code, 0, wide, LS_COUNT_OF(wide), NULL);
    while (count && wcschr(L" .\r\n", wide[count - 1]))
        wide[--count] = 0;
    char *cause = ls_narrow(wide);
    ls_error_set(error, status, "%s%s (error %lu)", prefix, cause, code);
    ls_free(cause);
    return false;
}
