// Recordings on disk, through the server's recorder and reader.
#include "local/internal.h"
#include "os/folder.h"
#include "recorder/recorder.h"
#include "replay/recording_file.h"

const ls_recording_sink *ls_local_file_create(ls_local_recording *recording, const char *path,
                                              const ls_recording_header *header, bool live,
                                              ls_error *error) {
    // The recorder refuses it too, but its message offers a flag of the command line.
    if (ls_path_exists(path)) {
        ls_error_set(error, LS_ERROR_SYSTEM, "%s: it already exists; record to another file", path);
        return NULL;
    }
    recording->disk_worker = ls_disk_worker_create(error);
    if (!recording->disk_worker)
        return NULL;
    ls_recorder_options options = {
        .disk_worker = recording->disk_worker, .path = path, .live = live};
    recording->recorder = ls_recorder_create(&options, header, error);
    if (!recording->recorder)
        return NULL;
    // A server would play on and try again, but here there is a caller to tell.
    ls_recorder_health health;
    ls_recorder_read_health(recording->recorder, &health);
    if (health.failing && error)
        *error = health.error;
    return health.failing ? NULL : ls_recorder_sink(recording->recorder);
}

void ls_local_file_finish(ls_local_recording *recording, const char *result) {
    if (recording->recorder && result)
        ls_recorder_finish(recording->recorder, *result ? result : NULL, &recording->error);
    else if (recording->recorder)
        ls_recorder_suspend(recording->recorder, &recording->error);
    if (recording->disk_worker)
        ls_disk_worker_destroy(recording->disk_worker);
    recording->recorder = NULL;
    recording->disk_worker = NULL;
}

bool ls_local_file_open(ls_local_replay *replay, const char *path, ls_error *error) {
    replay->file = ls_recording_file_open(path, error);
    replay->reader = replay->file ? replay->file->reader : NULL;
    return replay->file != NULL;
}

void ls_local_file_close(ls_local_replay *replay) { ls_recording_file_close(replay->file); }
