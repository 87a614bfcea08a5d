// What `verify` says of each file: a line of text or JSON, and a JUnit report.
#ifndef LS_CLI_VERDICTS_H
#define LS_CLI_VERDICTS_H

#include "cli/game_flags.h"
#include "replay/verify.h"

typedef struct ls_file_verdict {
    const char *path;
    const ls_game_flags *game_flags;
    ls_verdict verdict;
    bool lacking; // It verified, but --require-complete refuses it.
    char *trace;  // The path of the trace that was written, or NULL.
    double seconds;
} ls_file_verdict;

enum ls_exit ls_file_verdict_status(const ls_file_verdict *file);

void ls_write_verdict_text(const ls_file_verdict *file, ls_buffer *out);
void ls_write_verdict_json(const ls_file_verdict *file, ls_buffer *out);
// One <testcase> element.
void ls_write_verdict_junit(const ls_file_verdict *file, ls_buffer *out);

// `counts` is by exit status.
void ls_write_junit_report(ls_bytes cases, const uint32_t counts[3], double seconds,
                           ls_buffer *out);

#endif
