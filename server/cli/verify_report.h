// What `verify` says of each file: a line of text or JSON, and a JUnit report.
#ifndef LS_CLI_VERIFY_REPORT_H
#define LS_CLI_VERIFY_REPORT_H

#include "cli/game_flags.h"
#include "replay/verifier.h"

enum ls_exit ls_file_verdict_status(const ls_file_verdict *file);

void ls_write_verdict_text(const ls_file_verdict *file, ls_buffer *out);
void ls_write_verdict_json(const ls_file_verdict *file, ls_buffer *out);
// One <testcase> element.
void ls_write_verdict_junit(const ls_file_verdict *file, ls_buffer *out);

// `counts` is by exit status.
void ls_write_junit_report(ls_bytes cases, const uint32_t counts[3], double seconds,
                           ls_buffer *out);

#endif
