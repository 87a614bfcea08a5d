// What `check` prints.
#ifndef LS_CLI_CHECK_REPORT_H
#define LS_CLI_CHECK_REPORT_H

#include "check/check.h"

void ls_write_check_text(ls_buffer *out, const ls_check_report *report);
void ls_write_check_json(ls_buffer *out, const ls_check_report *report);

#endif
