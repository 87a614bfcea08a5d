// The one wording of an error from the file system.
#ifndef LS_OS_REFUSAL_H
#define LS_OS_REFUSAL_H

#include <lockstep/common.h>

// Reports errno as "<path>: cannot <action>: <cause>", and keeps it.
void ls_report_refusal(ls_error *error, const char *path, const char *action);
#define LS_REFUSED(...) (ls_report_refusal(__VA_ARGS__), false)

#endif
