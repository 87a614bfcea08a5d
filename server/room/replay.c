// A timeline over a replay source, which every client shares and may steer.
#include "room/internal.h"

enum { MIN_SPEED_PERCENT = 1, MAX_SPEED_PERCENT = 6400 };

struct ls_room_replay {
    ls_room *room;
    ls_replay_source replay_source;
    ls_timeline timeline;
    bool begun, changed;
    // A request only notes the wanted tick, so that dragging the timeline costs one seek a period.
    bool seeking;
    uint64_t wanted_tick;
    uint32_t owed_percent; // Progress towards the next tick, in percent.
    uint64_t due_ns;
};

ls_room_replay *ls_room_replay_create(ls_room *room, const ls_replay_source *replay_source,
                                      ls_world *world, bool verified) {
    ls_room_replay *replay = LS_NEW(ls_room_replay);
    replay->room = room;
    replay->replay_source = *replay_source;
    replay->timeline = (ls_timeline){.tick = ls_world_tick(world),
                                     .first_tick = replay_source->first_tick,
                                     .last_tick = replay_source->last_tick,
                                     .hash = room->live.hash,
                                     .speed_percent = 100,
                                     .verified = verified};
    return replay;
}

static void send_timeline(const ls_room_replay *replay, const ls_room_client *client) {
    ls_room_client_send(client,
                        &(ls_message){.kind = LS_MESSAGE_TIMELINE, .timeline = replay->timeline});
}

void ls_room_replay_add_client(ls_room_replay *replay, const ls_room_client *client) {
    send_timeline(replay, client);
    if (!replay->begun)
        ls_room_replay_steer(replay, LS_REPLAY_PLAY, 0);
    replay->begun = true;
}

static int64_t clamp(int64_t value, uint64_t least, uint64_t most) {
    return value < (int64_t)least ? (int64_t)least : value > (int64_t)most ? (int64_t)most : value;
}

static void want(ls_room_replay *replay, int64_t tick) {
    replay->seeking = true;
    replay->wanted_tick =
        (uint64_t)clamp(tick, replay->replay_source.first_tick, replay->replay_source.last_tick);
}

void ls_room_replay_steer(ls_room_replay *replay, ls_replay_action action, int64_t value) {
    ls_timeline *timeline = &replay->timeline;
    uint64_t at = replay->seeking ? replay->wanted_tick : timeline->tick;
    replay->changed = true;
    switch (action) {
    case LS_REPLAY_PLAY:
        timeline->playing = true;
        if (at >= timeline->last_tick)
            want(replay, 0);
        break;
    case LS_REPLAY_PAUSE:
        timeline->playing = false;
        break;
    case LS_REPLAY_SPEED:
        timeline->speed_percent = (uint32_t)clamp(value, MIN_SPEED_PERCENT, MAX_SPEED_PERCENT);
        break;
    case LS_REPLAY_STEP:
        timeline->playing = false;
        want(replay, (int64_t)at + (value ? value : 1));
        break;
    case LS_REPLAY_SEEK:
        want(replay, value);
        break;
    }
}

static bool go_to(ls_room_replay *replay, uint64_t tick, bool *verified) {
    ls_room *room = replay->room;
    ls_error error;
    bool agrees = false;
    ls_world *world =
        replay->replay_source.go_to(replay->replay_source.self, tick, &agrees, &error);
    replay->changed = true;
    if (!world) {
        room->live.world = NULL;
        replay->timeline.playing = false;
        FOR_EACH_CLIENT(room, client) {
            ls_room_client_warn(client, "replay", "%s", error.message);
        }
        ls_room_event event = {LS_ROOM_FAULT, .player = LS_NO_SEAT, .tick = tick,
                               .text = error.message};
        ls_room_tell_host(room, NULL, event);
        return false;
    }
    if (ls_world_tick(world) == room->live.tick + 1)
        ls_broadcast_stepped(&room->live, world, ls_world_hash(world), NULL);
    else
        ls_broadcast_moved(&room->live, world, ls_world_hash(world));
    *verified &= agrees;
    replay->timeline.tick = room->live.tick;
    replay->timeline.hash = room->live.hash;
    replay->timeline.verified = *verified;
    return true;
}

// False if there is nothing new to show.
static bool move(ls_room_replay *replay) {
    ls_timeline *timeline = &replay->timeline;
    bool verified = true, moved = false;
    if (replay->seeking) {
        replay->seeking = false;
        return go_to(replay, replay->wanted_tick, &verified);
    }
    if (!timeline->playing)
        return false;
    replay->owed_percent += timeline->speed_percent;
    for (; replay->owed_percent >= 100; replay->owed_percent -= 100)
        if (timeline->playing && timeline->tick < timeline->last_tick)
            moved = go_to(replay, timeline->tick + 1, &verified);
    if (timeline->tick >= timeline->last_tick) {
        timeline->playing = false;
        replay->changed = true;
    }
    return moved;
}

uint64_t ls_room_replay_advance(ls_room_replay *replay) {
    ls_room *room = replay->room;
    bool watched = ls_room_client_present(room->clients) != NULL;
    if (!watched || room->live.phase == LS_PHASE_ENDED ||
        !(replay->timeline.playing || replay->changed))
        return UINT64_MAX;
    if (room->now_ns < replay->due_ns)
        return replay->due_ns;
    bool on_time = room->now_ns - replay->due_ns < room->period_ns;
    replay->due_ns = (on_time ? replay->due_ns : room->now_ns) + room->period_ns;
    if (move(replay))
        ls_broadcast_send_updates(&room->live);
    ls_phase phase = replay->timeline.playing ? LS_PHASE_RUNNING : LS_PHASE_PAUSED;
    if (phase != room->live.phase)
        ls_room_set_phase(room, phase);
    if (replay->changed) {
        FOR_EACH_CLIENT(room, client) { send_timeline(replay, client); }
    }
    replay->changed = false;
    return replay->due_ns;
}
