#include "replay/match_diff.h"

#include "replay/tick_diff.h"
#include "schema/values.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>

typedef struct comparison {
    ls_diff_side *sides;
    ls_diff_subject subject;
    int first; // The first side that has a world.
    ls_world *worlds[2];
    ls_inputs *inputs[2];
    ls_buffer before, states[2];
    ls_match_diff *diff;
    ls_error *error;
} comparison;

static const ls_recording_header *header_of(const comparison *run, int side) {
    return run->sides[side].match.recording->header;
}

static bool start(comparison *run, int side, const ls_tuning *tuning) {
    const ls_recording_header *header = header_of(run, side);
    const ls_found_game *found = &run->sides[side].found;
    ls_world_options options = ls_world_defaults();
    options.policy = header->policy;
    options.seed = header->seed;
    options.max_entities = LS_MAX_ENTITIES;
    options.tuning = tuning;
    options.snapshot = run->sides[side].match.start.data;
    options.snapshot_size = run->sides[side].match.start.size;
    options.data = ls_data_decode(found->schema, header->data, run->error);
    options.settings = ls_value_from_packed(found->schema->settings, header->settings);
    if (options.data)
        run->worlds[side] = ls_world_create(found->game, &options, run->error);
    ls_value_free(&options.settings);
    ls_data_release(options.data);
    if (!run->worlds[side])
        return LS_FAIL_WITHIN(run->error, "%s", run->sides[side].match.path);
    run->inputs[side] = ls_inputs_create(ls_world_schema(run->worlds[side]));
    return true;
}

static bool read_inputs(comparison *run, int side) {
    ls_inputs_clear(run->inputs[side]);
    return ls_match_file_fill(&run->sides[side].match, ls_world_tick(run->worlds[side]) + 1,
                              run->inputs[side], run->error);
}

static bool are_equal(ls_bytes a, ls_bytes b) {
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

// What the two recordings give their worlds differently in this tick, or NULL.
static const char *find_given(comparison *run) {
    const ls_recording_header *a = header_of(run, 0), *b = header_of(run, 1);
    if (run->subject != LS_DIFF_RECORDINGS)
        return NULL;
    if (run->diff->tick == run->diff->first_tick)
        return a->seed != b->seed ? "seeds"
               : a->settings && memcmp(a->settings, b->settings, a->schema->settings->size) != 0
                   ? "settings"
               : !are_equal(a->data, b->data) ? "data"
                                              : NULL;
    for (int side = 0; side < 2; side++) {
        run->states[side].size = 0;
        ls_inputs_encode(run->inputs[side], &run->states[side]);
    }
    return are_equal(ls_buffer_bytes(&run->states[0]), ls_buffer_bytes(&run->states[1])) ? NULL
                                                                                         : "inputs";
}

static void save(comparison *run, int side, ls_buffer *state) {
    state->size = 0;
    ls_world_save_unchecked(run->worlds[side], state);
}

static bool compare_states(comparison *run) {
    const ls_found_game *found = &run->sides[1].found;
    ls_match_diff *diff = run->diff;
    if (!ls_diff_snapshots(found->schema, ls_buffer_bytes(&run->states[0]),
                           ls_buffer_bytes(&run->states[1]), NULL, &diff->difference, run->error))
        return false;
    if (!diff->tick)
        diff->stage = ls_start_label();
    return true;
}

static bool compare_worlds(comparison *run) {
    ls_match_diff *diff = run->diff;
    diff->kind = LS_DIFF_STATE;
    diff->given = find_given(run);
    save(run, 0, &run->states[0]);
    save(run, 1, &run->states[1]);
    if (!compare_states(run))
        return false;
    if (diff->tick > diff->first_tick)
        ls_diff_tick(run->worlds, run->inputs, ls_buffer_bytes(&run->before), &diff->stage,
                     &diff->difference);
    return true;
}

// No build here gives the state that `recorded` has. The other side plays on to its next keyframe.
static bool compare_with_keyframe(comparison *run, int recorded) {
    ls_match_diff *diff = run->diff;
    const ls_match_file *match = &run->sides[recorded].match;
    int played = !recorded;
    diff->kind = LS_DIFF_KEYFRAME;
    diff->side = recorded;
    diff->given = find_given(run);
    const ls_keyframe *keyframe = match->summary.keyframes;
    const ls_keyframe *end = keyframe + match->summary.keyframe_count;
    while (keyframe < end && keyframe->tick < diff->tick)
        keyframe++;
    if (keyframe == end || keyframe->tick > run->sides[played].match.header.ticks)
        return true;
    while (ls_world_tick(run->worlds[played]) < keyframe->tick) {
        if (!read_inputs(run, played))
            return false;
        if (!ls_world_step(run->worlds[played], run->inputs[played], NULL))
            return true;
    }
    diff->keyframe_tick = keyframe->tick;
    save(run, played, &run->states[played]);
    return (ls_recording_load(match->recording->reader, keyframe, &run->states[recorded],
                              run->error) &&
            compare_states(run)) ||
           LS_FAIL_WITHIN(run->error, "%s", match->path);
}

static bool needs_build(const comparison *run) {
    return LS_FAIL(run->error, LS_ERROR_VERSION,
                   "%s: this build does not give its tick %" PRIu64
                   "; give the build that recorded it with --game, and the other's with --against",
                   run->sides[0].match.path, run->diff->tick);
}

// Leaves the kind as it is if the tick agrees.
static bool judge(comparison *run, const bool stepped[2]) {
    ls_match_diff *diff = run->diff;
    bool astray[2] = {false, false}; // From its recording.
    for (int side = run->first; side < 2 && run->subject != LS_DIFF_BUILDS; side++)
        astray[side] =
            !stepped[side] || ls_world_hash(run->worlds[side]) != run->sides[side].match.hash;
    if (run->subject == LS_DIFF_RECORDINGS && (astray[0] || astray[1]))
        return astray[0] && astray[1] ? needs_build(run) : compare_with_keyframe(run, astray[1]);
    if (!stepped[0] && !stepped[1]) {
        *run->error = diff->failure;
        return LS_FAIL_WITHIN(run->error, "both builds fail at tick %" PRIu64, diff->tick);
    }
    if (!stepped[0] || !stepped[1]) {
        diff->kind = LS_DIFF_FAILURE;
        diff->side = stepped[0];
        return true;
    }
    if (run->subject == LS_DIFF_RECORDED)
        return !astray[1] || compare_with_keyframe(run, 0);
    return ls_world_hash(run->worlds[0]) == ls_world_hash(run->worlds[1]) || compare_worlds(run);
}

static void judge_lengths(comparison *run) {
    ls_match_diff *diff = run->diff;
    const ls_match_file *a = &run->sides[0].match, *b = &run->sides[1].match;
    diff->stops_at_gap = (a->header.ticks == diff->tick && a->summary.tick > diff->tick) ||
                         (b->header.ticks == diff->tick && b->summary.tick > diff->tick);
    if (diff->stops_at_gap || a->header.ticks == b->header.ticks)
        return;
    diff->kind = LS_DIFF_LENGTH;
    diff->side = b->header.ticks == diff->tick;
    diff->tick++;
}

static bool play(comparison *run) {
    ls_match_diff *diff = run->diff;
    bool stepped[2] = {true, true};
    while (judge(run, stepped)) {
        if (diff->kind != LS_DIFF_NONE)
            return true;
        if (diff->tick == run->sides[0].match.header.ticks ||
            diff->tick == run->sides[1].match.header.ticks) {
            judge_lengths(run);
            return true;
        }
        if (run->subject != LS_DIFF_RECORDED)
            save(run, 0, &run->before);
        diff->tick++;
        for (int side = run->first; side < 2; side++) {
            if (!read_inputs(run, side))
                return false;
            stepped[side] = ls_world_step(run->worlds[side], run->inputs[side], &diff->failure);
        }
    }
    return false;
}

bool ls_diff_matches(ls_diff_side sides[2], ls_diff_subject subject, const ls_tuning *tuning,
                     ls_match_diff *diff, ls_error *error) {
    const ls_match_file *a = &sides[0].match, *b = &sides[1].match;
    if (a->first_tick != b->first_tick)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s starts at tick %" PRIu64 ", and %s at tick %" PRIu64
                       "; `lockstep run --from` records a match from a later tick",
                       a->path, a->first_tick, b->path, b->first_tick);
    *diff = (ls_match_diff){.first_tick = a->first_tick, .tick = a->first_tick};
    comparison run = {.sides = sides,
                      .subject = subject,
                      .first = subject == LS_DIFF_RECORDED,
                      .diff = diff,
                      .error = error};
    bool done = (run.first || start(&run, 0, tuning)) && start(&run, 1, tuning) && play(&run);
    for (int side = 0; side < 2; side++) {
        ls_inputs_destroy(run.inputs[side]);
        ls_world_destroy(run.worlds[side]);
        ls_buffer_free(&run.states[side]);
    }
    ls_buffer_free(&run.before);
    return done;
}
