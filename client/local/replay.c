// Opens a recording, and makes a room that shows it.
#include "local/internal.h"

static ls_world *go_towards(void *self, ls_replay_move *move, ls_error *error) {
    ls_local_replay *replay = self;
    ls_world *world = ls_replayer_go_towards(replay->replayer, move, error);
    replay->diverged |= world && ls_world_hash(world) != move->recorded_hash;
    return world;
}

static bool open_bytes(ls_local_replay *replay, const ls_local_options *options, ls_error *error) {
    ls_write_bytes(&replay->bytes, options->replay_bytes, options->replay_size);
    ls_recording_source source = ls_recording_source_of(ls_buffer_bytes(&replay->bytes));
    replay->reader = ls_recording_open(&source, error);
    return replay->reader || LS_FAIL_WITHIN(error, "the recording");
}

// What comes before any damage can still be shown.
static bool find_ticks(ls_local *local, uint64_t *first_tick, ls_error *error) {
    ls_recording_summary summary;
    bool whole = ls_recording_survey(local->replay.reader, true, &summary, &local->fault);
    bool holds = ls_recording_holds(&summary, 0, error);
    if (!holds && !whole && error)
        *error = local->fault;
    *first_tick = ls_recording_first_tick(&summary);
    local->last_tick = summary.tick;
    ls_recording_summary_free(&summary);
    return holds;
}

static bool make_room(ls_local *local, const ls_game *game, const ls_tuning *tuning,
                      ls_room_options *room, ls_error *error) {
    ls_local_replay *replay = &local->replay;
    uint64_t first_tick = 0;
    if (!find_ticks(local, &first_tick, error))
        return false;
    replay->replayer = ls_replayer_create(replay->reader, game, tuning, error);
    if (!replay->replayer)
        return false;
    ls_replay_source source = {.self = replay,
                               .first_tick = first_tick,
                               .last_tick = local->last_tick,
                               .go_towards = go_towards};
    room->tick_rate_hz = ls_recording_header_of(replay->reader)->tick_rate_hz;
    local->room = ls_room_create_replay(&source, room, local->now_ns, error);
    return local->room != NULL;
}

bool ls_local_replay_open(ls_local *local, const ls_local_options *options, const ls_tuning *tuning,
                          ls_room_options room, ls_error *error) {
    const char *path = options->replay_path;
    if (path ? !ls_local_file_open(&local->replay, path, error)
             : !open_bytes(&local->replay, options, error))
        return false;
    return make_room(local, options->game, tuning, &room, error) ||
           LS_FAIL_WITHIN(error, "%s", path ? path : "the recording");
}

void ls_local_replay_close(ls_local_replay *replay) {
    ls_replayer_destroy(replay->replayer);
    if (replay->file)
        ls_local_file_close(replay);
    else if (replay->reader)
        ls_recording_close(replay->reader);
    ls_buffer_free(&replay->bytes);
}
