// What a recording holds. docs/recording-format.md gives the bytes.
#ifndef LS_RECORDING_FORMAT_H
#define LS_RECORDING_FORMAT_H

#include "schema/schema.h"

// The newest. A file gets the lowest version that has all that its game uses.
#define LS_RECORDING_VERSION 2
#define LS_RECORDING_SUFFIX ".lsrec"
#define LS_MAX_RECORDED_ROOM_BYTES 255
#define LS_MAX_NOTES_BYTES 4096
#define LS_MAX_RESULT_BYTES (1 << 20)
#define LS_MAX_KEYFRAME_BYTES (UINT32_C(3) << 30)
// Half a minute at 30 Hz: a small game's seek takes milliseconds, and keyframes stay a small share
// of its file.
#define LS_DEFAULT_KEYFRAME_TICKS 900

typedef struct ls_recording_header {
    const ls_schema *schema; // It names the game and its rules version.
    uint64_t seed;
    const uint8_t *settings; // Packed, as at tick 0. NULL for the defaults, or if there are none.
    ls_policy policy;
    uint32_t tick_rate_hz;
    uint64_t started_unix_s; // 0 if unknown.
    const char *room;        // NULL or empty if the match had none.
    ls_bytes notes;          // What a host needs to resume the room. Never a secret.
    ls_bytes data;           // Those of schema/data.h. A reader does not check them.
    // A reader fills these in. A writer puts its own.
    uint32_t simulation_version, format_version;
} ls_recording_header;

// A tick from which reading can start.
typedef struct ls_keyframe {
    uint64_t tick, hash;
    uint64_t offset;     // Of its mark in the file.
    bool after_gap;      // The ticks just before it were lost, so it cannot be reached by stepping.
    uint64_t gap_begins; // If so, the last tick recorded before them.
} ls_keyframe;

// What is known of a recording without simulating it.
typedef struct ls_recording_summary {
    bool started;         // False if it was cut before even tick 0 was whole.
    bool complete;        // It was closed with its match.
    bool step_pending;    // The inputs of the tick after `tick` are there, but no hash.
    bool paused;          // An unfinished match was paused where it stops. Only a reader says so.
    uint64_t tick, hash;  // Of the last whole tick.
    uint64_t match_ticks; // Past `tick` only if the match ended while writes were failing.
    uint64_t size;        // Up to the end of the last record that counts.
    uint32_t resumes;
    uint64_t resumed_by;    // The digest of the binary that last resumed an unfinished match, or 0.
    ls_keyframe *keyframes; // The whole ones, by rising tick.
    uint32_t keyframe_count, keyframe_capacity;
    char *result; // JSON text, or NULL.
} ls_recording_summary;

void ls_recording_summary_free(ls_recording_summary *summary);

// The last keyframe at or before `tick`, or NULL.
const ls_keyframe *ls_keyframe_before(const ls_recording_summary *summary, uint64_t tick);
// The keyframe that ends the gap in which `tick` was lost, or NULL.
const ls_keyframe *ls_keyframe_after_gap(const ls_recording_summary *summary, uint64_t tick);
// Whether the recording has that tick. The error says what it has instead.
bool ls_recording_holds(const ls_recording_summary *summary, uint64_t tick, ls_error *error);
// 0, unless the recording begins with a gap, as that of a match from a saved state does.
uint64_t ls_recording_first_tick(const ls_recording_summary *summary);

#endif
