// Decides which recordings of a folder a server resumes, and with which game.
#ifndef LS_RECORDER_UNFINISHED_H
#define LS_RECORDER_UNFINISHED_H

#include "base/buffer.h"
#include "os/folder.h"
#include "replay/game_search.h"

// The hidden command that a dry run's child is started with. It must lead to ls_dry_run_main.
#define LS_DRY_RUN_COMMAND "internal-dry-run"

typedef struct ls_unfinished {
    const char *path;
    ls_found_game game; // All zeros if it cannot be resumed, and `error` then says why.
    ls_game_flags found_by;
    ls_error error;
    ls_buffer set_aside_as; // Its new path, if the game failed on it.
} ls_unfinished;

typedef struct ls_unfinished_list {
    ls_paths recordings;
    ls_unfinished *items; // Newest first, since the newest wins where two rooms have one name.
    uint32_t count;
} ls_unfinished_list;

// Gives each unfinished recording a dry run, and sets aside those on which the game fails.
bool ls_unfinished_find(const char *folder, const ls_game_flags *flags, ls_unfinished_list *list,
                        ls_error *error);
// All zeros is fine.
void ls_unfinished_free(ls_unfinished_list *list);

int ls_dry_run_main(int argc, char **argv);

#endif
