#include "cli/viewing.h"

bool ls_viewing_open(ls_viewing *viewing, const char *path, ls_error *error) {
    *viewing = (ls_viewing){.file = ls_recording_file_open(path, error)};
    if (viewing->file)
        ls_recording_survey(viewing->file->reader, true, &viewing->summary, &viewing->damage);
    return viewing->file != NULL;
}

bool ls_viewing_blame(const ls_viewing *viewing, ls_error *error) {
    return LS_FAIL_WITHIN(error, "%s", ls_file_path(viewing->file->file));
}

bool ls_viewing_holds(const ls_viewing *viewing, uint64_t tick, ls_error *error) {
    if (ls_recording_holds(&viewing->summary, tick, error))
        return true;
    if (viewing->damage.status != LS_OK)
        *error = viewing->damage;
    return ls_viewing_blame(viewing, error);
}

bool ls_viewing_start(ls_viewing *viewing, const ls_game_flags *flags, ls_error *error) {
    if (!ls_find_recorded_game(flags, viewing->file->header->schema, &viewing->found, error))
        return ls_viewing_blame(viewing, error);
    ls_tuning tuning;
    viewing->pool = ls_start_workers(flags, &tuning, error);
    if (!viewing->pool)
        return false;
    viewing->playback =
        ls_replayer_create(viewing->file->reader, viewing->found.game, &tuning, error);
    return viewing->playback || ls_viewing_blame(viewing, error);
}

void ls_viewing_close(ls_viewing *viewing) {
    ls_replayer_destroy(viewing->playback);
    if (viewing->pool)
        ls_pool_destroy(viewing->pool);
    ls_found_game_close(&viewing->found);
    ls_recording_summary_free(&viewing->summary);
    ls_recording_file_close(viewing->file);
}
