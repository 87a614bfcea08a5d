// Records a match to a file. Inputs and hashes are written by the caller's thread, so that they
// outlive a kill. Compression and fsync are left to a disk worker.
#ifndef LS_RECORDER_RECORDER_H
#define LS_RECORDER_RECORDER_H

#include "os/file.h"
#include "recording/format.h"
#include "recording/sink.h"

// Two threads: one compresses keyframes, and one syncs each written file at least once a second.
typedef struct ls_disk_worker ls_disk_worker;

ls_disk_worker *ls_disk_worker_create(ls_error *error);
// After its recorders are closed. Syncs what they left.
void ls_disk_worker_destroy(ls_disk_worker *disk_worker);

typedef struct ls_recorder ls_recorder;

typedef struct ls_recorder_options {
    ls_disk_worker *disk_worker;
    const char *path;
    uint32_t keyframe_ticks; // 0 means LS_DEFAULT_KEYFRAME_TICKS, or sooner where steps are slow.
    bool overwrite;          // Never a file that another recorder holds.
    // A live match must not wait or stop. Its keyframe is put off while the last is still being
    // written, and a disk that is full from the start is treated as any later failure is.
    bool live;
    // No start hook leads to the first state, so a gap comes before it. A gap needs a tick to lose,
    // so a state of tick 0 is recorded from tick 1.
    bool starts_from_state;
} ls_recorder_options;

// Makes the file and holds an exclusive lock on it. The header's schema must outlive the recorder.
ls_recorder *ls_recorder_create(const ls_recorder_options *options,
                                const ls_recording_header *header, ls_error *error);

// Goes on with an unfinished recording, which `summary` describes. Takes the file, which is from
// ls_file_reopen, and cuts off what follows its last whole record.
ls_recorder *ls_recorder_continue(const ls_recorder_options *options, ls_file *file,
                                  const ls_schema *schema, uint32_t tick_rate_hz,
                                  const ls_recording_summary *summary);

// Valid until the recorder is closed. One thread at a time may use it.
const ls_recording_sink *ls_recorder_sink(ls_recorder *recorder);

typedef struct ls_recorder_health {
    bool failing;
    uint64_t tick, hash; // The last that the file holds.
    uint64_t bytes, keyframes;
    uint64_t failures; // Each one starts a gap.
    ls_error error;    // The latest failure.
} ls_recorder_health;

void ls_recorder_read_health(ls_recorder *recorder, ls_recorder_health *health);

// Waits until the keyframe that is being written, if any, is in the file.
void ls_recorder_await_keyframe(ls_recorder *recorder);
// Has the sink ask for a keyframe when the present tick is reported again, unless it has that one.
void ls_recorder_hasten_keyframe(ls_recorder *recorder);

// Both release the recorder, and are false if the file lacks the latest ticks.
// This one writes the index, with the match's result as JSON text or NULL.
bool ls_recorder_finish(ls_recorder *recorder, const char *result, ls_error *error);
// This one leaves the file as a crash would, so that the match can be resumed.
bool ls_recorder_suspend(ls_recorder *recorder, ls_error *error);

#endif
