#include "replay/opened_recording.h"

bool ls_opened_recording_open(ls_opened_recording *opened, const char *path, ls_error *error) {
    *opened = (ls_opened_recording){.file = ls_recording_file_open(path, error)};
    if (opened->file)
        ls_recording_survey(opened->file->reader, true, &opened->summary, &opened->damage);
    return opened->file != NULL;
}

bool ls_opened_recording_blame(const ls_opened_recording *opened, ls_error *error) {
    return LS_FAIL_WITHIN(error, "%s", ls_file_path(opened->file->file));
}

bool ls_opened_recording_holds(const ls_opened_recording *opened, uint64_t tick, ls_error *error) {
    if (ls_recording_holds(&opened->summary, tick, error))
        return true;
    if (opened->damage.status != LS_OK)
        *error = opened->damage;
    return ls_opened_recording_blame(opened, error);
}

bool ls_opened_recording_start(ls_opened_recording *opened, const ls_game_flags *flags,
                               ls_error *error) {
    if (!ls_find_recorded_game(flags, opened->file->header->schema, &opened->found, error))
        return ls_opened_recording_blame(opened, error);
    opened->pool = ls_start_workers(flags, &opened->tuning, error);
    if (!opened->pool)
        return false;
    opened->replayer =
        ls_replayer_create(opened->file->reader, opened->found.game, &opened->tuning, error);
    return opened->replayer || ls_opened_recording_blame(opened, error);
}

void ls_opened_recording_close(ls_opened_recording *opened) {
    ls_replayer_destroy(opened->replayer);
    if (opened->pool)
        ls_pool_destroy(opened->pool);
    ls_found_game_close(&opened->found);
    ls_recording_summary_free(&opened->summary);
    ls_recording_file_close(opened->file);
}
