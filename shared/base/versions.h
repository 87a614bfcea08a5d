// How a version number is checked, and the numbers that no other header has. docs/versions.md
// lists them all.
#ifndef LS_BASE_VERSIONS_H
#define LS_BASE_VERSIONS_H

#include <stdbool.h>
#include <stdint.h>

// The newest that this release reads. A writer uses the lowest that can hold what it writes.
#define LS_SCHEMA_FORMAT 1
#define LS_SNAPSHOT_FORMAT 1
#define LS_TRACE_FORMAT 2
#define LS_NOTES_FORMAT 1 // Of the host's notes in a recording.

// Versions count from 1, and a release takes every one up to its newest.
static inline bool ls_version_is_known(uint64_t version, uint64_t newest) {
    return version >= 1 && version <= newest;
}

#endif
