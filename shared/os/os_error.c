#include "os/os_error.h"

#include "base/error.h"
#include <errno.h>
#include <string.h>

#define PATH_SHOWN_BYTES 300

static const char *cause_of(int code) {
    switch (code) {
    case EEXIST:
        return "it already exists (--force overwrites a file)";
    case EWOULDBLOCK:
        return "another writer has it open";
    default:
        return strerror(code);
    }
}

void ls_report_os_error(ls_error *error, const char *path, const char *action) {
    int code = errno;
    // A long path must not push the cause out of the message, and its end says the most.
    size_t length = strlen(path);
    size_t skipped = length > PATH_SHOWN_BYTES ? length - PATH_SHOWN_BYTES : 0;
    ls_error_set(error, LS_ERROR_SYSTEM, "%s%s: cannot %s: %s", skipped ? "..." : "",
                 path + skipped, action, cause_of(code));
    errno = code;
}

bool ls_is_disk_trouble(int code) {
#ifdef EDQUOT
    if (code == EDQUOT)
        return true;
#endif
    return code == ENOSPC || code == EIO;
}
