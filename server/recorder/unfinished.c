#include "recorder/unfinished.h"

#include "base/memory.h"
#include "os/process.h"
#include "recorder/resume.h"

// The time for loading a match's last keyframe and simulating the ticks after it.
#define DRY_RUN_S 300

// After an upgrade --game is the new version, and the one that a room needs lies in --games.
static bool find_game_of(const ls_game_flags *flags, ls_unfinished *one) {
    ls_recording_file *file = ls_recording_file_open(one->path, &one->error);
    if (!file)
        return false;
    const ls_schema *recorded = file->header->schema;
    one->found_by = *flags;
    bool found = ls_find_recorded_game(&one->found_by, recorded, &one->game, &one->error);
    if (!found && one->found_by.game) {
        one->found_by.game = NULL;
        ls_error unused; // The first says how --game differs.
        found = ls_find_recorded_game(&one->found_by, recorded, &one->game, &unused);
    }
    ls_recording_file_close(file);
    return found;
}

static bool dry_run(ls_unfinished *one) {
    const char *game = one->found_by.game, *games = one->found_by.games;
    const char *arguments[] = {LS_DRY_RUN_COMMAND, one->path, game ? game : "", games ? games : "",
                               NULL};
    return ls_resume_dry_run(one->path, arguments, &one->error);
}

int ls_dry_run_main(int argc, char **argv) {
    if (argc != 4 || !ls_process_attach(NULL))
        return LS_EXIT_UNUSABLE;
    ls_game_flags flags = {.game = *argv[2] ? argv[2] : NULL, .games = *argv[3] ? argv[3] : NULL};
    ls_unfinished one = {.path = argv[1]};
    if (!find_game_of(&flags, &one))
        return LS_EXIT_UNUSABLE;
    ls_resume_dry_run_child(one.path, one.game.game, DRY_RUN_S);
}

bool ls_unfinished_find(const char *folder, const ls_game_flags *flags, ls_unfinished_list *list,
                        ls_error *error) {
    if (!ls_list_files(folder, LS_RECORDING_SUFFIX, false, &list->recordings, error))
        return false;
    list->items = ls_allocate(list->recordings.count, sizeof *list->items);
    for (uint32_t i = list->recordings.count; i--;) {
        if (!ls_resume_wanted(list->recordings.items[i]))
            continue;
        ls_unfinished *one = &list->items[list->count++];
        one->path = list->recordings.items[i];
        if (!find_game_of(flags, one) || dry_run(one))
            continue;
        ls_found_game_close(&one->game);
        if (one->error.status == LS_ERROR_GAME &&
            !ls_resume_set_aside(one->path, &one->set_aside_as, NULL))
            one->set_aside_as.size = 0;
    }
    return true;
}

void ls_unfinished_free(ls_unfinished_list *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        ls_found_game_close(&list->items[i].game);
        ls_buffer_free(&list->items[i].set_aside_as);
    }
    free(list->items);
    ls_paths_free(&list->recordings);
}
