// The text form of what a game logs with LS_LOG: "tick 12 move 3v1: its text".
#ifndef LS_REPLAY_LOG_LINES_H
#define LS_REPLAY_LOG_LINES_H

#include <lockstep/world.h>

// Appends it, with no newline.
void ls_write_log_entry(ls_buffer *out, const ls_log_entry *entry);
// A tuning's `log`. It prints on stderr, so that stdout keeps only a command's results.
void ls_print_log_entry(void *unused, const ls_log_entry *entry);

#endif
