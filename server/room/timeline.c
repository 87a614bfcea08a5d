// Plays and seeks one timeline. A seek simulates on from a keyframe, which can take seconds, so it
// runs in slices between which the room serves its other timelines. Until it arrives, the group has
// no world, and its clients keep the capture and the status of the last tick that was shown.
#include "room/timeline.h"

enum { MIN_SPEED_PERCENT = 1, MAX_SPEED_PERCENT = 6400 };
// A slice is measured in time, or in moves where the room has no clock.
enum { SEEK_SLICE_MS = 10, SLICE_MOVES = 256 };

typedef struct slice {
    uint64_t (*now_ns)(void);
    uint64_t end_ns;
    uint32_t moves;
} slice;

static slice begin_slice(const ls_room *room, uint64_t span_ns) {
    uint64_t (*now_ns)(void) = room->options.host.profile_now_ns;
    return (slice){.now_ns = now_ns, .end_ns = now_ns ? now_ns() + span_ns : 0};
}

static bool is_spent(slice *work) {
    return work->now_ns ? work->now_ns() >= work->end_ns : ++work->moves >= SLICE_MOVES;
}

ls_world *ls_timeline_rewind(const ls_replay_source *source, ls_replay_move *move,
                             ls_error *error) {
    *move = (ls_replay_move){.tick = source->first_tick};
    ls_world *world;
    do
        world = source->go_towards(source->self, move, error);
    while (world && ls_world_tick(world) != move->tick);
    return world;
}

// The status and the capture change only here, so the label and the picture always agree.
static void show(ls_room_timeline *timeline) {
    ls_broadcast_group *group = timeline->group;
    ls_broadcast_moved(group, timeline->world, ls_world_hash(timeline->world));
    ls_broadcast_capture(group);
    timeline->status.tick = group->tick;
    timeline->status.hash = group->hash;
    timeline->status.recorded_hash = timeline->move.recorded_hash;
    timeline->status.verified = timeline->move.verified;
    timeline->changed = true;
    FOR_EACH_CLIENT(group->room, client) { client->fields.owed |= client->group == group; }
}

void ls_timeline_start(ls_room_timeline *timeline, ls_broadcast_group *group,
                       const ls_replay_source *source, ls_world *world,
                       const ls_replay_move *move) {
    timeline->group = group;
    timeline->source = *source;
    timeline->world = world;
    timeline->move = *move;
    timeline->reached_tick = move->tick;
    timeline->status = (ls_timeline){.first_tick = source->first_tick,
                                     .last_tick = source->last_tick,
                                     .speed_percent = 100,
                                     .own = group == &timeline->own_group};
    group->timeline = timeline;
    group->phase = LS_PHASE_PAUSED;
    show(timeline);
}

void ls_timeline_send_status(const ls_room_timeline *timeline, const ls_room_client *client) {
    ls_room_client_send(client,
                        &(ls_message){.kind = LS_MESSAGE_TIMELINE, .timeline = timeline->status});
}

static int64_t clamp(int64_t value, uint64_t least, uint64_t most) {
    return value < (int64_t)least ? (int64_t)least : value > (int64_t)most ? (int64_t)most : value;
}

static void want(ls_room_timeline *timeline, int64_t tick) {
    const ls_timeline *status = &timeline->status;
    timeline->move.tick = (uint64_t)clamp(tick, status->first_tick, status->last_tick);
    timeline->wanted = !timeline->group->world || timeline->move.tick != status->tick;
    timeline->retreating = false;
}

void ls_timeline_steer(ls_room_timeline *timeline, ls_replay_action action, int64_t value) {
    ls_timeline *status = &timeline->status;
    uint64_t at = timeline->wanted ? timeline->move.tick : status->tick;
    timeline->changed = true;
    switch (action) {
    case LS_REPLAY_PLAY:
        status->playing = true;
        if (at >= status->last_tick)
            want(timeline, 0);
        break;
    case LS_REPLAY_PAUSE:
        status->playing = false;
        break;
    case LS_REPLAY_SPEED:
        status->speed_percent = (uint32_t)clamp(value, MIN_SPEED_PERCENT, MAX_SPEED_PERCENT);
        break;
    case LS_REPLAY_STEP:
        status->playing = false;
        want(timeline, (int64_t)at + (value ? value : 1));
        break;
    case LS_REPLAY_SEEK:
        want(timeline, value);
        break;
    }
}

static bool is_inspected(const ls_room_timeline *timeline) {
    FOR_EACH_CLIENT(timeline->group->room, client) {
        if (client->group == timeline->group && client->fields.asked.on)
            return true;
    }
    return false;
}

// Stops, and goes back to the last tick that could be reached. If that fails too, the tick on show
// stays.
static void retreat(ls_room_timeline *timeline, const ls_error *error) {
    ls_broadcast_group *group = timeline->group;
    if (!timeline->retreating) {
        FOR_EACH_CLIENT(group->room, client) {
            if (client->group == group)
                ls_room_client_warn(client, "replay", "%s", error->message);
        }
        ls_room_event event = {LS_ROOM_FAULT, .player = LS_NO_SEAT, .tick = timeline->move.tick,
                               .text = error->message};
        ls_room_tell_host(group->room, NULL, event);
    }
    timeline->wanted = timeline->retreating = !timeline->retreating;
    timeline->move.tick = timeline->reached_tick;
    timeline->status.playing = false;
    timeline->changed = true;
    group->tick = timeline->status.tick;
}

// Makes one move, and returns whether the world has arrived. With `shown`, that tick will be shown.
static bool move_once(ls_room_timeline *timeline, bool shown) {
    ls_broadcast_group *group = timeline->group;
    ls_world *world = timeline->world;
    timeline->previous.size = 0;
    timeline->inspected = shown && is_inspected(timeline);
    if (world && ls_world_tick(world) + 1 == timeline->move.tick) {
        if (timeline->inspected)
            ls_world_save_unchecked(world, &timeline->previous);
        // Only the last step of a seek is timed. The others are not the tick's own work.
        if (timeline->wanted)
            ls_inspector_restart(group, world);
    }
    ls_error error;
    group->world = NULL;
    world = timeline->world =
        timeline->source.go_towards(timeline->source.self, &timeline->move, &error);
    if (!world) {
        retreat(timeline, &error);
        return false;
    }
    if (timeline->move.waits) { // The rest of the way is a seek, which lets other timelines run.
        timeline->wanted = true;
        return false;
    }
    timeline->reached_tick = ls_world_tick(world);
    if (!timeline->move.inputs) {
        timeline->previous.size = 0;
        ls_inspector_restart(group, world);
    }
    if (timeline->reached_tick != timeline->move.tick)
        return false;
    if (timeline->move.inputs && timeline->reached_tick == group->tick + 1)
        ls_broadcast_stepped(group, world, ls_world_hash(world), NULL);
    else if (timeline->move.inputs)
        ls_inspector_count_step(group->inspector);
    ls_broadcast_moved(group, world, ls_world_hash(world));
    return true;
}

// Each of these two returns whether there is a new tick to show.
static bool seek(ls_room_timeline *timeline) {
    slice work = begin_slice(timeline->group->room, ls_ms_to_ns(SEEK_SLICE_MS));
    while (!move_once(timeline, true))
        if (!timeline->wanted || is_spent(&work))
            return false;
    timeline->wanted = timeline->retreating = false;
    return true;
}

// A speed that the game cannot reach is played as fast as it can be.
static bool play(ls_room_timeline *timeline) {
    const ls_broadcast_group *group = timeline->group;
    timeline->owed_percent += timeline->status.speed_percent;
    uint32_t ticks = timeline->owed_percent / 100;
    timeline->owed_percent %= 100;
    slice work = begin_slice(group->room, group->room->period_ns);
    bool last = false;
    while (!last && ticks && group->tick < timeline->status.last_tick) {
        timeline->move.tick = group->tick + 1;
        last = !--ticks || timeline->move.tick == timeline->status.last_tick || is_spent(&work);
        while (!move_once(timeline, last))
            if (!timeline->world || timeline->move.waits)
                return false;
    }
    return group->tick != timeline->status.tick;
}

// An inspector that opens on a paused tick needs the tick before it, and the step's times.
static void prepare_inspection(ls_room_timeline *timeline) {
    if (timeline->inspected || timeline->wanted || timeline->status.playing ||
        !timeline->group->world || !is_inspected(timeline))
        return;
    timeline->move.tick = timeline->status.tick;
    timeline->wanted = timeline->changed = true;
}

static void run(ls_room_timeline *timeline) {
    ls_broadcast_group *group = timeline->group;
    ls_timeline *status = &timeline->status;
    if (timeline->wanted ? seek(timeline) : status->playing && play(timeline)) {
        show(timeline);
        ls_broadcast_send_updates(group);
    }
    bool ended = status->playing && !timeline->wanted && status->tick >= status->last_tick;
    timeline->changed |= ended || status->seeking != timeline->wanted;
    status->playing &= !ended;
    status->seeking = timeline->wanted;

    ls_phase phase = status->playing ? LS_PHASE_RUNNING : LS_PHASE_PAUSED;
    if (phase != group->phase && status->own)
        ls_broadcast_set_phase(group, phase);
    else if (phase != group->phase)
        ls_room_set_phase(group->room, phase);
    FOR_EACH_CLIENT(group->room, client) {
        if (timeline->changed && client->group == group)
            ls_timeline_send_status(timeline, client);
    }
    timeline->changed = false;
}

uint64_t ls_timeline_advance(ls_room_timeline *timeline) {
    const ls_room *room = timeline->group->room;
    const ls_timeline *status = &timeline->status;
    prepare_inspection(timeline);
    bool moving = status->playing || timeline->wanted || timeline->changed;
    if (moving && (status->seeking || room->now_ns >= timeline->due_ns)) {
        bool on_time = room->now_ns - timeline->due_ns < room->period_ns;
        timeline->due_ns = (on_time ? timeline->due_ns : room->now_ns) + room->period_ns;
        run(timeline);
    }
    ls_fields_send(timeline);
    return status->seeking ? room->now_ns : moving ? timeline->due_ns : UINT64_MAX;
}
