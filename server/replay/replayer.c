#include "replay/replayer.h"

#include "base/memory.h"
#include "base/versions.h"
#include "replay/checkpoints.h"
#include "schema/data.h"
#include "schema/input_list.h"
#include "schema/values.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>

struct ls_replayer {
    ls_recording_reader *reader;
    const ls_game *game;
    ls_tuning tuning;
    ls_value settings; // Native.
    const ls_data *data;
    uint32_t max_entities;
    bool auditing, rehashing;

    ls_world *world;
    bool placed; // The world is the state at the reader's place.
    bool agrees;
    bool loaded;     // The world came from a snapshot, and has not been stepped since.
    bool unreadable; // The last jump could not read its keyframe's chunks.
    uint64_t recorded_hash;
    ls_divergence divergence;

    ls_inputs *inputs;
    bool has_inputs;
    ls_recording_event event;
    bool event_waits; // It has been read, and not yet acted on.

    bool surveyed;
    ls_recording_summary summary;
    ls_error damage; // What stopped the survey, if anything did.

    ls_checkpoints checkpoints;
    uint64_t goal_tick; // Of the viewer's last move.
};

bool ls_replayer_accepts(const ls_schema *recorded, const ls_schema *here, ls_error *error) {
    if (strcmp(recorded->game, here->game) != 0 || recorded->rules_version != here->rules_version)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "it needs %s with rules version %u, not %s with rules version %u; give "
                       "that module with --game, or a folder that has it with --games",
                       recorded->game, recorded->rules_version, here->game, here->rules_version);
    if (recorded->fingerprint != here->fingerprint)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "it needs %s with rules version %u and schema %016" PRIx64
                       ", but this one's schema is %016" PRIx64
                       ": its types changed with no new rules version; give the older module with "
                       "--game or --games",
                       recorded->game, recorded->rules_version, recorded->fingerprint,
                       here->fingerprint);
    return true;
}

ls_replayer *ls_replayer_create(ls_recording_reader *reader, const ls_game *game,
                                const ls_tuning *tuning, ls_error *error) {
    const ls_recording_header *header = ls_recording_header_of(reader);
    if (!ls_version_is_known(header->simulation_version, LS_SIMULATION_VERSION)) {
        ls_error_set(error, LS_ERROR_VERSION,
                     "it needs simulation version %u, and this build has version %d; use the "
                     "release of Lockstep that wrote it",
                     header->simulation_version, LS_SIMULATION_VERSION);
        return NULL;
    }
    ls_schema *schema = ls_schema_create(game, error);
    if (!schema)
        return NULL;
    ls_replayer *replayer = NULL;
    const ls_data *data = ls_replayer_accepts(header->schema, schema, error)
                              ? ls_data_decode(schema, header->data, error)
                              : NULL;
    if (data) {
        replayer = LS_NEW(ls_replayer);
        replayer->data = data;
        replayer->reader = reader;
        replayer->game = game;
        replayer->max_entities = LS_MAX_ENTITIES; // The server's own may have been any up to this.
        replayer->tuning = tuning ? *tuning : ls_tuning_defaults();
        replayer->settings = ls_value_from_packed(schema->settings, header->settings);
        ls_recording_seek(reader, NULL);
    }
    ls_schema_destroy(schema);
    return replayer;
}

void ls_replayer_destroy(ls_replayer *replayer) {
    if (!replayer)
        return;
    if (replayer->world) {
        ls_inputs_destroy(replayer->inputs);
        ls_world_destroy(replayer->world);
    }
    ls_checkpoints_free(&replayer->checkpoints);
    ls_recording_summary_free(&replayer->summary);
    ls_value_free(&replayer->settings);
    ls_data_release(replayer->data);
    ls_free(replayer);
}

void ls_replayer_limit(ls_replayer *replayer, uint32_t max_entities) {
    replayer->max_entities = max_entities;
}

void ls_replayer_audit(ls_replayer *replayer) { replayer->auditing = true; }
void ls_replayer_rehash(ls_replayer *replayer) { replayer->rehashing = true; }
void ls_replayer_keep_no_checkpoints(ls_replayer *replayer) {
    ls_checkpoints_give_up(&replayer->checkpoints);
}

ls_world *ls_replayer_world(const ls_replayer *replayer) { return replayer->world; }
uint64_t ls_replayer_recorded_hash(const ls_replayer *replayer) { return replayer->recorded_hash; }

const ls_recording_event *ls_replayer_event(const ls_replayer *replayer) {
    return &replayer->event;
}

const ls_divergence *ls_replayer_divergence(const ls_replayer *replayer) {
    return &replayer->divergence;
}

// ---- Comparing.

// The error already holds the cause.
static ls_replayer_result diverge(ls_replayer *replayer, ls_divergence_kind kind, uint64_t hash,
                                  ls_error *error) {
    const ls_recording_event *event = &replayer->event;
    replayer->divergence = (ls_divergence){kind, event->tick, event->hash, event->keyframe, hash};
    replayer->agrees = false;
    ls_error_prefix(error, "diverges at tick %" PRIu64, event->tick);
    if (error)
        error->status = LS_ERROR_GAME;
    return LS_REPLAYER_DIVERGED;
}

static ls_replayer_result compare(ls_replayer *replayer, ls_divergence_kind kind, uint64_t hash,
                                  ls_error *error) {
    static const char *const subjects[] = {
        [LS_DIVERGED_START] = "the start state's hash here",
        [LS_DIVERGED_STEP] = "the hash here",
        [LS_DIVERGED_KEYFRAME] = "the hash of its keyframe",
        [LS_DIVERGED_REHASH] = "a system wrote what it does not declare: the hash of every byte"};
    replayer->agrees = hash == replayer->event.hash;
    if (replayer->agrees)
        return LS_REPLAYER_AGREES;
    ls_error_set(error, LS_ERROR_GAME, "%s is %016" PRIx64 ", and the recorded one is %016" PRIx64,
                 subjects[kind], hash, replayer->event.hash);
    return diverge(replayer, kind, hash, error);
}

static ls_replayer_result unusable_keyframe(const ls_keyframe *keyframe, ls_error *error) {
    ls_error_prefix(error, "the keyframe of tick %" PRIu64 ", at offset %" PRIu64 ", is unusable",
                    keyframe->tick, keyframe->offset);
    return LS_REPLAYER_FAILED;
}

static ls_replayer_result audit_keyframe(ls_replayer *replayer, ls_error *error) {
    const ls_keyframe *keyframe = &replayer->event.keyframe;
    ls_buffer snapshot = {0};
    ls_arena arena = {0};
    ls_frame frame;
    ls_replayer_result result = LS_REPLAYER_FAILED;
    if (ls_recording_load(replayer->reader, keyframe, &snapshot, error))
        result = ls_snapshot_read(ls_world_schema(replayer->world), ls_buffer_bytes(&snapshot),
                                  &arena, &frame, error)
                     ? compare(replayer, LS_DIVERGED_KEYFRAME, ls_frame_hash(&frame), error)
                     : unusable_keyframe(keyframe, error);
    ls_arena_free(&arena);
    ls_buffer_free(&snapshot);
    return result;
}

// ---- Placing the world.

static ls_world *create_world(const ls_replayer *replayer, ls_bytes snapshot, ls_error *error) {
    const ls_recording_header *header = ls_recording_header_of(replayer->reader);
    ls_world_options options = ls_world_defaults();
    options.policy = header->policy;
    options.seed = header->seed;
    options.settings = replayer->settings;
    options.data = replayer->data;
    options.max_entities = replayer->max_entities;
    options.snapshot = snapshot.data;
    options.snapshot_size = snapshot.size;
    options.tuning = &replayer->tuning;
    return ls_world_create(replayer->game, &options, error);
}

// With no bytes, the world is made by the start hook.
static bool set_world(ls_replayer *replayer, ls_bytes snapshot, ls_error *error) {
    if (!replayer->world) {
        replayer->world = create_world(replayer, snapshot, error);
        if (replayer->world)
            replayer->inputs = ls_inputs_create(ls_world_schema(replayer->world));
        return replayer->world != NULL;
    }
    if (snapshot.data)
        return ls_world_restore(replayer->world, snapshot.data, snapshot.size, error);
    ls_world *fresh = create_world(replayer, snapshot, error);
    if (!fresh)
        return false;
    ls_buffer start = {0};
    ls_world_save(fresh, &start);
    ls_world_destroy(fresh);
    bool restored = ls_world_restore(replayer->world, start.data, start.size, error);
    ls_buffer_free(&start);
    return restored;
}

// Puts the world at the mark that was just read.
static ls_replayer_result enter_mark(ls_replayer *replayer, bool from_keyframe, ls_error *error) {
    const ls_keyframe *keyframe = &replayer->event.keyframe;
    ls_buffer snapshot = {0};
    bool loaded = !from_keyframe || ls_recording_load(replayer->reader, keyframe, &snapshot, error);
    replayer->placed = loaded && set_world(replayer, ls_buffer_bytes(&snapshot), error);
    ls_buffer_free(&snapshot);
    replayer->has_inputs = false;
    replayer->loaded = from_keyframe;
    replayer->unreadable = !loaded;
    replayer->recorded_hash = keyframe->hash;
    if (!loaded)
        return LS_REPLAYER_FAILED;
    if (!replayer->placed)
        return from_keyframe ? unusable_keyframe(keyframe, error)
                             : diverge(replayer, LS_DIVERGED_FAILURE, 0, error);
    return compare(replayer, from_keyframe ? LS_DIVERGED_KEYFRAME : LS_DIVERGED_START,
                   ls_world_hash(replayer->world), error);
}

// ---- Stepping.

static bool copy_inputs(ls_replayer *replayer, const ls_inputs *recorded, ls_error *error) {
    ls_inputs_clear(replayer->inputs);
    for (uint32_t i = 0; i < ls_inputs_count(recorded); i++) {
        ls_input input = ls_inputs_at(recorded, i);
        if (!ls_inputs_add(replayer->inputs, &input, error))
            return LS_FAIL_WITHIN(error, "tick %" PRIu64, replayer->event.tick);
    }
    replayer->has_inputs = true;
    return true;
}

// Reads on to the next event that moves the world or ends the recording.
static ls_replayer_result read_ahead(ls_replayer *replayer, ls_error *error) {
    const ls_recording_event *event = &replayer->event;
    ls_replayer_result result = LS_REPLAYER_AGREES;
    while (!replayer->event_waits && result == LS_REPLAYER_AGREES) {
        if (!ls_recording_next(replayer->reader, &replayer->event, error))
            return LS_REPLAYER_FAILED;
        if (event->kind == LS_RECORDED_INPUTS) {
            if (!replayer->placed || !copy_inputs(replayer, event->inputs, error))
                return LS_REPLAYER_FAILED;
        } else if (event->kind == LS_RECORDED_KEYFRAME) {
            if (replayer->auditing)
                result = audit_keyframe(replayer, error);
        } else if (event->kind == LS_RECORDED_MARK && replayer->placed &&
                   !event->keyframe.after_gap) {
            if (replayer->auditing)
                result = compare(replayer, LS_DIVERGED_REHASH,
                                 ls_world_hash_from_scratch(replayer->world), error);
        } else {
            replayer->event_waits = true;
        }
    }
    return result;
}

ls_replayer_result ls_replayer_step(ls_replayer *replayer, ls_error *error) {
    const ls_recording_event *event = &replayer->event;
    ls_replayer_result result = read_ahead(replayer, error);
    if (result != LS_REPLAYER_AGREES)
        return result;
    if (event->kind == LS_RECORDED_END || event->kind == LS_RECORDED_CUT)
        return LS_REPLAYER_ENDED;
    replayer->event_waits = false;
    if (event->kind == LS_RECORDED_MARK)
        return enter_mark(replayer, event->keyframe.after_gap, error);

    replayer->has_inputs = replayer->loaded = false;
    replayer->recorded_hash = event->hash;
    replayer->placed = ls_world_step(replayer->world, replayer->inputs, error);
    if (!replayer->placed)
        return diverge(replayer, LS_DIVERGED_FAILURE, 0, error);
    result = compare(replayer, LS_DIVERGED_STEP, ls_world_hash(replayer->world), error);
    if (result != LS_REPLAYER_AGREES || !replayer->rehashing)
        return result;
    return compare(replayer, LS_DIVERGED_REHASH, ls_world_hash_from_scratch(replayer->world),
                   error);
}

bool ls_replayer_peek(ls_replayer *replayer, const ls_inputs **inputs, ls_error *error) {
    bool read = read_ahead(replayer, error) == LS_REPLAYER_AGREES;
    *inputs = read && replayer->has_inputs ? replayer->inputs : NULL;
    return read;
}

// ---- Seeking.

static ls_replayer_result jump(ls_replayer *replayer, const ls_keyframe *keyframe,
                               ls_error *error) {
    ls_recording_seek(replayer->reader, keyframe);
    replayer->placed = replayer->event_waits = replayer->has_inputs = replayer->unreadable = false;
    if (!keyframe)
        return ls_replayer_step(replayer, error);
    if (!ls_recording_next(replayer->reader, &replayer->event, error))
        return LS_REPLAYER_FAILED;
    return enter_mark(replayer, true, error);
}

// A keyframe's chunks lie among later ticks, so damage can cut them off and leave those ticks good.
// Such a keyframe is dropped from the summary, and `*keyframe` becomes the one before it.
static ls_replayer_result jump_to_readable(ls_replayer *replayer, const ls_keyframe **keyframe,
                                           ls_error *error) {
    ls_recording_summary *summary = &replayer->summary;
    for (;; --*keyframe) {
        ls_replayer_result result = jump(replayer, *keyframe, error);
        if (!*keyframe || !replayer->unreadable || *keyframe == summary->keyframes ||
            (*keyframe)->after_gap)
            return result;
        size_t at = (size_t)(*keyframe - summary->keyframes);
        memmove(&summary->keyframes[at], &summary->keyframes[at + 1],
                (--summary->keyframe_count - at) * sizeof *summary->keyframes);
        if (error)
            *error = (ls_error){0};
    }
}

ls_replayer_result ls_replayer_restart(ls_replayer *replayer, ls_error *error) {
    return jump(replayer, NULL, error);
}

static void survey(ls_replayer *replayer) {
    if (replayer->surveyed)
        return;
    ls_recording_survey(replayer->reader, true, &replayer->summary, &replayer->damage);
    replayer->surveyed = true;
    replayer->placed = replayer->event_waits = false;
}

// Whether stepping is the better way there. The next tick is stepped to even if it has a keyframe,
// since that checks it.
static bool is_on_the_way(const ls_replayer *replayer, const ls_keyframe *keyframe, uint64_t tick) {
    if (!replayer->placed)
        return false;
    uint64_t now = ls_world_tick(replayer->world);
    return (now <= tick && (!keyframe || keyframe->tick <= now)) || now + 1 == tick;
}

static bool holds(const ls_replayer *replayer, uint64_t tick, ls_error *error) {
    if (ls_recording_holds(&replayer->summary, tick, error))
        return true;
    if (replayer->damage.status != LS_OK && error)
        *error = replayer->damage;
    return false;
}

static ls_replayer_result not_recorded(uint64_t tick, ls_error *error) {
    ls_error_set(error, LS_ERROR_INVALID, "tick %" PRIu64 " was not recorded", tick);
    return LS_REPLAYER_FAILED;
}

ls_replayer_result ls_replayer_seek(ls_replayer *replayer, uint64_t tick, ls_error *error) {
    survey(replayer);
    if (!holds(replayer, tick, error))
        return LS_REPLAYER_FAILED;
    const ls_keyframe *keyframe = ls_keyframe_before(&replayer->summary, tick);
    ls_replayer_result result = LS_REPLAYER_AGREES;
    if (!replayer->agrees || !is_on_the_way(replayer, keyframe, tick))
        result = jump_to_readable(replayer, &keyframe, error);
    while (result == LS_REPLAYER_AGREES && ls_world_tick(replayer->world) != tick)
        result = ls_world_tick(replayer->world) < tick ? ls_replayer_step(replayer, error)
                                                       : LS_REPLAYER_ENDED;
    return result == LS_REPLAYER_ENDED ? not_recorded(tick, error) : result;
}

// ---- Moving for a viewer.

// NULL for the start hook.
static const ls_keyframe *keyframe_to_simulate_from(const ls_replayer *replayer, uint64_t tick) {
    const ls_keyframe *keyframe = ls_keyframe_before(&replayer->summary, tick);
    if (!keyframe || keyframe->tick < tick || keyframe->after_gap)
        return keyframe;
    return tick ? ls_keyframe_before(&replayer->summary, tick - 1) : NULL;
}

// A world that has diverged is replaced at the next keyframe, so a tick looks the same whether it
// was played to or sought.
static bool can_step_towards(const ls_replayer *replayer, const ls_keyframe *from, uint64_t tick) {
    if (!replayer->placed || ls_world_tick(replayer->world) >= tick)
        return false;
    uint64_t now = ls_world_tick(replayer->world);
    return !from || from->tick < now ||
           (from->tick == now && (replayer->agrees || replayer->loaded));
}

uint64_t ls_replayer_next_step(const ls_replayer *replayer, const ls_replay_move *move) {
    bool steps =
        replayer->surveyed && !ls_keyframe_after_gap(&replayer->summary, move->tick) &&
        can_step_towards(replayer, keyframe_to_simulate_from(replayer, move->tick), move->tick);
    return steps ? ls_world_tick(replayer->world) + 1 : 0;
}

// `from` is the last keyframe before it. False, with the world not placed, if the checkpoint lacks
// its recorded hash, as after an undeclared write.
static bool enter_checkpoint(ls_replayer *replayer, const ls_keyframe *from,
                             const ls_checkpoint *checkpoint) {
    ls_recording_event *event = &replayer->event;
    replayer->placed = replayer->event_waits = replayer->has_inputs = false;
    // Held inputs are coded against earlier ones, so reading can start only at a mark.
    ls_recording_seek(replayer->reader, from);
    do {
        if (!ls_recording_next(replayer->reader, event, NULL) || event->kind >= LS_RECORDED_END ||
            event->tick > checkpoint->tick)
            return false;
    } while (event->kind != LS_RECORDED_HASH || event->tick != checkpoint->tick);
    if (!set_world(replayer, ls_buffer_bytes(&checkpoint->snapshot), NULL) ||
        ls_world_hash(replayer->world) != event->hash)
        return false;
    replayer->recorded_hash = event->hash;
    return replayer->placed = replayer->agrees = replayer->loaded = true;
}

// Returns whether the world has moved to a checkpoint that is nearer to the tick.
static bool skip_to_checkpoint(ls_replayer *replayer, const ls_keyframe *from, uint64_t tick) {
    if (!from)
        return false;
    uint64_t start =
        can_step_towards(replayer, from, tick) ? ls_world_tick(replayer->world) : from->tick;
    const ls_checkpoint *nearest = ls_checkpoint_between(&replayer->checkpoints, start, tick);
    if (!nearest)
        return false;
    if (enter_checkpoint(replayer, from, nearest))
        return true;
    ls_checkpoints_give_up(&replayer->checkpoints);
    return false;
}

ls_world *ls_replayer_go_towards(ls_replayer *replayer, ls_replay_move *move, ls_error *error) {
    survey(replayer);
    const ls_keyframe *after = ls_keyframe_after_gap(&replayer->summary, move->tick);
    bool backward = replayer->placed && move->tick < ls_world_tick(replayer->world);
    if (after)
        move->tick = backward ? after->gap_begins : after->tick;
    if (!holds(replayer, move->tick, error))
        return NULL;
    const ls_keyframe *from = keyframe_to_simulate_from(replayer, move->tick);
    bool seeking = move->tick == replayer->goal_tick;
    replayer->goal_tick = move->tick;
    if (skip_to_checkpoint(replayer, from, move->tick)) {
        *move = (ls_replay_move){.tick = move->tick, .recorded_hash = replayer->recorded_hash};
        return replayer->world;
    }
    bool steps = can_step_towards(replayer, from, move->tick);
    if (steps && replayer->agrees && !replayer->loaded)
        ls_checkpoints_offer(&replayer->checkpoints, replayer->world, move->tick, seeking);
    uint64_t next = steps ? ls_world_tick(replayer->world) + 1 : 0;
    ls_replayer_result result =
        steps ? ls_replayer_step(replayer, error) : jump_to_readable(replayer, &from, error);
    uint64_t least = !steps && from ? from->tick : next;
    // A tick that cannot be simulated is still shown if it has a keyframe.
    const ls_keyframe *own = ls_keyframe_before(&replayer->summary, move->tick);
    if ((result == LS_REPLAYER_FAILED || !replayer->placed) && own && own != from &&
        own->tick == move->tick) {
        least = own->tick;
        result = jump(replayer, own, error);
    }
    if (result == LS_REPLAYER_FAILED || (result == LS_REPLAYER_DIVERGED && !replayer->placed))
        return NULL;
    // A keyframe that holds another tick than it says would otherwise be gone back to for ever.
    if (result == LS_REPLAYER_ENDED || ls_world_tick(replayer->world) != least) {
        not_recorded(move->tick, error);
        return NULL;
    }
    move->recorded_hash = replayer->recorded_hash;
    move->verified = replayer->agrees && !replayer->loaded;
    move->inputs = steps && !replayer->loaded ? replayer->inputs : NULL;
    return replayer->world;
}
