#include "replay/start_state.h"

#include "base/memory.h"
#include "schema/data.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>

static bool open_dump(ls_start_state *start, ls_error *error) {
    ls_buffer text = {0};
    bool read = ls_read_file(start->path, LS_MAX_EXPANDED_SNAPSHOT_BYTES, &text, error);
    start->dump = read ? ls_json_parse(text.data, text.size, error) : NULL;
    ls_buffer_free(&text);
    if (read && !start->dump)
        return LS_FAIL_WITHIN(error, "%s: is read as a JSON dump, since it does not end in %s",
                              start->path, LS_RECORDING_SUFFIX);
    return read;
}

static bool find_game(const ls_start_state *start, const ls_game_flags *flags, ls_found_game *found,
                      ls_error *error) {
    const ls_schema *recorded = start->dump ? NULL : start->recording.file->header->schema;
    const char *name =
        recorded ? recorded->game : json_string_value(json_object_get(start->dump, "game"));
    if (!flags->game && name)
        return (recorded && ls_find_recorded_game(flags, recorded, found, error)) ||
               ls_find_named_game(flags, name, NULL, found, error) ||
               LS_FAIL_WITHIN(error, "%s", start->path);
    return ls_find_game(flags, found, error) &&
           (!name || !strcmp(name, found->schema->game) ||
            LS_FAIL(error, LS_ERROR_INVALID, "%s: is a state of `%.64s`, and the game is `%s`",
                    start->path, name, found->schema->game));
}

bool ls_start_state_open(ls_start_state *start, const ls_game_flags *flags, ls_found_game *found,
                         ls_error *error) {
    *start = (ls_start_state){.path = flags->from};
    bool is_recording = ls_is_recording_path(start->path);
    if (is_recording != flags->from_tick_given)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       is_recording ? "%s: say which of its ticks to start from, with --from-tick"
                                    : "%s: --from-tick is for a recording, and a dump has one tick",
                       start->path);
    return (is_recording ? ls_opened_recording_open(&start->recording, start->path, error)
                         : open_dump(start, error)) &&
           find_game(start, flags, found, error);
}

void ls_start_state_close(ls_start_state *start) {
    ls_opened_recording_close(&start->recording);
    json_decref(start->dump);
    ls_migration_free(&start->migration);
    ls_buffer_free(&start->snapshot);
    ls_free(start->settings);
    ls_data_release(start->data);
    *start = (ls_start_state){0};
}

// ---- From a recording.

static bool fill(ls_start_state *start, uint64_t tick, ls_inputs *inputs, ls_error *error) {
    ls_recording_event event;
    do {
        if (!ls_recording_next(start->recording.file->reader, &event, error))
            return false;
        if (event.kind == LS_RECORDED_END || event.kind == LS_RECORDED_CUT || event.tick > tick)
            return LS_FAIL(error, LS_ERROR_INVALID, "tick %" PRIu64 " was not recorded", tick);
    } while (event.kind != LS_RECORDED_INPUTS || event.tick != tick);
    return ls_migrate_inputs(&start->migration, event.inputs, inputs, error) ||
           LS_FAIL_WITHIN(error, "tick %" PRIu64, tick);
}

bool ls_start_state_fill(ls_start_state *start, uint64_t tick, ls_inputs *inputs, ls_error *error) {
    return fill(start, tick, inputs, error) || LS_FAIL_WITHIN(error, "%s", start->path);
}

// Replaces the snapshot, which has the recording's types, by one that has the game's.
static bool migrate_snapshot(ls_start_state *start, ls_error *error) {
    const ls_schema *recorded = start->recording.file->header->schema;
    if (recorded->fingerprint == start->migration.schema->fingerprint)
        return true;
    ls_arena arena = {0};
    ls_buffer text = {0};
    ls_frame frame;
    json_t *json = NULL;
    if (ls_snapshot_read(recorded, ls_buffer_bytes(&start->snapshot), &arena, &frame, error)) {
        frame.data_hash = ls_data_hash(start->data, LS_DATA_WHOLE);
        ls_snapshot_write_json(&frame, 0, &text, NULL, NULL);
        json = ls_json_parse(text.data, text.size, error);
    }
    ls_buffer_free(&text);
    ls_arena_free(&arena);
    start->snapshot.size = 0;
    bool migrated = json && ls_migrate_state(&start->migration, json, &start->snapshot, error);
    json_decref(json);
    return migrated;
}

// Only the build that made the recording gives its very state between two keyframes.
static bool seek_with_recorded_game(ls_start_state *start, const ls_game_flags *flags) {
    ls_opened_recording *recording = &start->recording;
    ls_game_flags archived = {.games = flags->games, .workers = flags->workers};
    ls_error unused;
    if (!ls_opened_recording_start(recording, &archived, &unused) ||
        ls_replayer_seek(recording->replayer, flags->from_tick, &unused) != LS_REPLAYER_AGREES)
        return false;
    ls_world_save(ls_replayer_world(recording->replayer), &start->snapshot);
    return true;
}

static bool has_recorded_hash(ls_start_state *start, ls_world *world) {
    ls_recording_event event;
    while (ls_recording_next(start->recording.file->reader, &event, NULL) &&
           event.kind != LS_RECORDED_END && event.kind != LS_RECORDED_CUT)
        if (event.kind == LS_RECORDED_HASH)
            return event.hash == ls_world_hash(world);
    return false;
}

static bool step_from_keyframe(ls_start_state *start, const ls_game *game, uint64_t tick,
                               ls_error *error) {
    ls_world_options options = ls_world_defaults();
    options.snapshot = start->snapshot.data;
    options.snapshot_size = start->snapshot.size;
    options.data = start->data;
    options.max_entities = LS_MAX_ENTITIES;
    ls_world *world = ls_world_create(game, &options, error);
    if (!world)
        return false;
    uint64_t first = ls_world_tick(world);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    bool stepped = true;
    while (stepped && ls_world_tick(world) < tick) {
        ls_inputs_clear(inputs);
        stepped = fill(start, ls_world_tick(world) + 1, inputs, error) &&
                  ls_world_step(world, inputs, error);
    }
    if (stepped && !has_recorded_hash(start, world))
        ls_write_format(&start->migration.notes,
                        "this build played the ticks from the keyframe of tick %" PRIu64
                        " itself, so the state is not exactly the recorded one; for that, put the "
                        "recording's build in a folder and give it with --games\n",
                        first);
    start->snapshot.size = 0;
    if (stepped)
        ls_world_save(world, &start->snapshot);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    return stepped;
}

static bool load_recording(ls_start_state *start, const ls_game_flags *flags,
                           const ls_found_game *found, ls_error *error) {
    const ls_recording_file *file = start->recording.file;
    const ls_recording_header *header = file->header;
    const ls_recording_summary *summary = &start->recording.summary;
    uint64_t tick = flags->from_tick;
    const ls_keyframe *keyframe = ls_keyframe_before(summary, tick);
    if (!keyframe)
        return LS_FAIL(error, LS_ERROR_INVALID, "it has no keyframe at or before tick %" PRIu64,
                       tick);
    start->last_tick = ls_last_playable_tick(summary, tick);
    // An unfinished step may be the one that crashed.
    start->last_tick += start->last_tick == summary->tick && summary->step_pending;
    start->data =
        header->schema->fingerprint == found->schema->fingerprint
            ? ls_data_decode(found->schema, header->data, error)
            : ls_migrate_data(&start->migration, found->game, header->schema, header->data, error);
    if (!start->data)
        return false;
    bool sought = keyframe->tick < tick && seek_with_recorded_game(start, flags);
    if ((!sought && !ls_recording_load(file->reader, keyframe, &start->snapshot, error)) ||
        !migrate_snapshot(start, error))
        return false;
    ls_recording_seek(file->reader, keyframe);
    return sought || keyframe->tick == tick || step_from_keyframe(start, found->game, tick, error);
}

// ---- From either.

static bool describe(ls_start_state *start, const ls_schema *schema, ls_error *error) {
    ls_arena arena = {0};
    ls_frame frame;
    bool read = ls_snapshot_read(schema, ls_buffer_bytes(&start->snapshot), &arena, &frame, error);
    if (read && schema->settings) {
        start->settings = ls_allocate(1, schema->settings->size);
        ls_frame_read_singleton(&frame, schema->settings, start->settings);
    }
    if (read) {
        start->tick = frame.tick;
        start->seed = frame.seed;
        start->best_effort = frame.best_effort;
        start->data_hash = frame.data_hash;
    }
    ls_arena_free(&arena);
    return read && (!frame.ended ||
                    LS_FAIL(error, LS_ERROR_INVALID,
                            "the match has ended at tick %" PRIu64 "; start from an earlier one",
                            frame.tick));
}

bool ls_start_state_load(ls_start_state *start, const ls_game_flags *flags,
                         const ls_found_game *found, ls_error *error) {
    start->migration.schema = found->schema;
    if (!start->dump && !ls_opened_recording_holds(&start->recording, flags->from_tick, error))
        return false;
    bool loaded = start->dump
                      ? ls_migrate_state(&start->migration, start->dump, &start->snapshot, error)
                      : load_recording(start, flags, found, error);
    return (loaded && describe(start, found->schema, error)) ||
           LS_FAIL_WITHIN(error, "%s", start->path);
}

bool ls_start_state_adjust(const ls_schema *schema, ls_bytes snapshot, uint64_t seed,
                           const uint8_t *settings, ls_buffer *out, ls_error *error) {
    ls_arena arena = {0};
    ls_frame frame;
    bool read = ls_snapshot_read(schema, snapshot, &arena, &frame, error);
    if (read) {
        size_t size = schema->type_count * sizeof(void *);
        const void **singletons = (const void **)ls_arena_take(&arena, size);
        for (uint32_t id = 0; id < schema->type_count; id++)
            singletons[id] =
                &schema->types[id] == schema->settings ? settings : frame.singletons[id];
        frame.singletons = singletons;
        frame.seed = seed;
        frame.data_hash = 0;
        ls_snapshot_write(&frame, false, out);
    }
    ls_arena_free(&arena);
    return read;
}
