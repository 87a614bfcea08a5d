#include "replay/match_file.h"

#include <inttypes.h>

static bool read_start(ls_match_file *match, ls_error *error) {
    const ls_recording_header *header = match->recording->header;
    ls_recording_reader *reader = match->recording->reader;
    ls_recording_event start;
    if (!ls_recording_survey(reader, true, &match->summary, error) ||
        !ls_recording_holds(&match->summary, 0, error))
        return false;
    match->first_tick = ls_recording_first_tick(&match->summary);
    const ls_keyframe *saved = match->first_tick ? match->summary.keyframes : NULL;
    ls_recording_seek(reader, saved);
    if (!ls_recording_next(reader, &start, error) ||
        (saved && !ls_recording_load(reader, saved, &match->start, error)))
        return false;
    match->hash = start.hash;
    match->header =
        (ls_script_header){.game = header->schema->game,
                           .has_seed = true,
                           .has_policy = true,
                           .has_ticks = true,
                           .seed = header->seed,
                           .policy = header->policy,
                           .ticks = ls_last_playable_tick(&match->summary, match->first_tick)};
    return true;
}

bool ls_match_file_open_recording(ls_match_file *match, const char *path, ls_error *error) {
    *match = (ls_match_file){.path = path, .recording = ls_recording_file_open(path, error)};
    return match->recording && (read_start(match, error) || LS_FAIL_WITHIN(error, "%s", path));
}

bool ls_match_file_open(ls_match_file *match, const char *path, ls_error *error) {
    if (ls_is_recording_path(path))
        return ls_match_file_open_recording(match, path, error);
    *match = (ls_match_file){.path = path};
    match->script = ls_script_open(path, error);
    if (match->script)
        match->header = *ls_script_header_of(match->script);
    return match->script != NULL;
}

void ls_match_file_close(ls_match_file *match) {
    ls_script_close(match->script);
    ls_buffer_free(&match->start);
    ls_recording_summary_free(&match->summary);
    ls_recording_file_close(match->recording);
    *match = (ls_match_file){0};
}

static bool has_recorded_types(const ls_schema *recorded, const ls_schema *here, ls_error *error) {
    if (strcmp(recorded->game, here->game) != 0)
        return LS_FAIL(error, LS_ERROR_VERSION, "it is a match of %s, not of %s", recorded->game,
                       here->game);
    return recorded->fingerprint == here->fingerprint ||
           LS_FAIL(error, LS_ERROR_VERSION,
                   "this build of %s has other types than the one that recorded it; `lockstep "
                   "inputs` makes a script of it, which `run` and `check` can play with any build",
                   here->game);
}

bool ls_match_file_find_game(const ls_match_file *match, const ls_game_flags *flags,
                             ls_found_game *found, ls_error *error) {
    const ls_script_header *header = &match->header;
    const ls_schema *recorded = match->recording ? match->recording->header->schema : NULL;
    uint32_t version = (uint32_t)header->rules_version;
    if (flags->game || !header->game) {
        if (!ls_find_game(flags, found, error))
            return false;
        if (!recorded || has_recorded_types(recorded, found->schema, error))
            return true;
        ls_found_game_close(found);
    } else if (recorded ? ls_find_recorded_game(flags, recorded, found, error)
                        : ls_find_named_game(flags, header->game,
                                             header->has_rules_version ? &version : NULL, found,
                                             error)) {
        return true;
    }
    return LS_FAIL_WITHIN(error, "%s", match->path);
}

static bool fill_from_recording(ls_match_file *match, uint64_t tick, ls_inputs *inputs,
                                ls_error *error) {
    ls_recording_event event;
    while (ls_recording_next(match->recording->reader, &event, error)) {
        if (event.kind == LS_RECORDED_END || event.kind == LS_RECORDED_CUT || event.tick > tick)
            return LS_FAIL(error, LS_ERROR_INVALID, "tick %" PRIu64 " was not recorded", tick);
        if (event.kind == LS_RECORDED_HASH && event.tick == tick) {
            match->hash = event.hash;
            return true;
        }
        for (uint32_t i = 0; event.kind == LS_RECORDED_INPUTS && i < ls_inputs_count(event.inputs);
             i++) {
            ls_input input = ls_inputs_at(event.inputs, i);
            if (!ls_inputs_add(inputs, &input, error))
                return LS_FAIL_WITHIN(error, "tick %" PRIu64, tick);
        }
    }
    return false;
}

bool ls_match_file_fill(ls_match_file *match, uint64_t tick, ls_inputs *inputs, ls_error *error) {
    if (match->script)
        return ls_script_fill(match->script, tick, inputs, error);
    return fill_from_recording(match, tick, inputs, error) ||
           LS_FAIL_WITHIN(error, "%s", match->path);
}
