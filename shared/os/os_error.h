// The one wording of an error from the file system.
#ifndef LS_OS_OS_ERROR_H
#define LS_OS_OS_ERROR_H

#include <lockstep/common.h>

// Reports errno as "<path>: cannot <action>: <cause>", and keeps it.
void ls_report_os_error(ls_error *error, const char *path, const char *action);
#define LS_OS_FAIL(...) (ls_report_os_error(__VA_ARGS__), false)

// Whether an errno says that the disk is full or failing, which may pass.
bool ls_is_disk_trouble(int code);

#endif
