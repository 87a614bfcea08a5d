// Keeps a folder of recordings within an age and a size.
#ifndef LS_RECORDER_RETENTION_H
#define LS_RECORDER_RETENTION_H

#include <lockstep/common.h>

// A limit of 0 is off.
typedef struct ls_retention {
    uint64_t max_age_s; // Since a recording was last written.
    uint64_t max_bytes; // Of all the folder's recordings together.
    // Called for each file that was removed. May be NULL.
    void (*removed)(void *self, const char *path, uint64_t bytes);
    void *self;
} ls_retention;

// Removes the oldest recordings first. It never touches one that a process is writing, a file that
// is not a recording, or a subfolder. An unfinished recording may yet be resumed or reproduce a
// crash, so only its age removes it. This reads the disk: keep it off a thread that ticks.
// After a file that cannot be removed it goes on, and is false in the end.
bool ls_retention_apply(const ls_retention *retention, const char *folder, uint64_t now_unix_s,
                        ls_error *error);

#endif
