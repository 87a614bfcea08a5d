// A replay's timelines: the shared one, and one for each viewer who asks for their own.
#include "room/timeline.h"

enum { VERDICT_INTERVAL_MS = 250 };

struct ls_room_replay {
    ls_room *room;
    ls_room_timeline shared; // Its `next` leads to the viewers' own.
    uint32_t own_count;
    bool begun; // Someone has joined the shared timeline.
    ls_buffer verdict;
    uint64_t next_verdict_ns;
};

ls_room_replay *ls_room_replay_create(ls_room *room, const ls_replay_source *source,
                                      const ls_replay_move *move) {
    ls_room_replay *replay = LS_NEW(ls_room_replay);
    replay->room = room;
    ls_timeline_start(&replay->shared, &room->live, source, room->live.world, move);
    return replay;
}

static bool is_watched(const ls_room_timeline *timeline) {
    // A client that has gone holds a sender of the group's stream until it is swept, so it counts.
    for (const ls_room_client *client = timeline->group->room->clients; client;
         client = client->next)
        if (client->group == timeline->group)
            return true;
    return false;
}

static void close_unwatched(ls_room_replay *replay) {
    for (ls_room_timeline **place = &replay->shared.next; *place;) {
        ls_room_timeline *timeline = *place;
        if (is_watched(timeline)) {
            place = &timeline->next;
            continue;
        }
        *place = timeline->next;
        ls_broadcast_finish(timeline->group);
        timeline->source.close(timeline->source.self);
        ls_buffer_free(&timeline->previous);
        ls_free(timeline);
        replay->own_count--;
    }
}

void ls_room_replay_destroy(ls_room_replay *replay) {
    if (!replay)
        return;
    close_unwatched(replay);
    ls_buffer_free(&replay->shared.previous);
    ls_buffer_free(&replay->verdict);
    ls_free(replay);
}

ls_broadcast_group *ls_room_replay_open_timeline(ls_room_replay *replay) {
    ls_replay_source source = replay->shared.source;
    close_unwatched(replay);
    if (!source.open || replay->own_count >= source.max_opened)
        return NULL;
    ls_error error;
    ls_replay_move move;
    source.self = source.open(source.self, &error);
    ls_world *world = source.self ? ls_timeline_rewind(&source, &move, &error) : NULL;
    if (!world) {
        if (source.self)
            source.close(source.self);
        ls_room_event event = {LS_ROOM_FAULT, .player = LS_NO_SEAT, .text = error.message};
        ls_room_tell_host(replay->room, NULL, event);
        return NULL;
    }
    ls_room_timeline *timeline = LS_NEW(ls_room_timeline);
    ls_broadcast_start(&timeline->own_group, replay->room, ls_world_schema(world));
    ls_timeline_start(timeline, &timeline->own_group, &source, world, &move);
    timeline->next = replay->shared.next;
    replay->shared.next = timeline;
    replay->own_count++;
    return timeline->group;
}

static void send_json(const ls_room_client *client, ls_message_kind kind, ls_bytes json) {
    if (json.size)
        ls_room_client_send(client, &(ls_message){.kind = kind, .data = json});
}

void ls_room_replay_add_client(ls_room_replay *replay, const ls_room_client *client) {
    ls_room_timeline *timeline = client->group->timeline;
    send_json(client, LS_MESSAGE_OUTLINE, timeline->source.outline);
    send_json(client, LS_MESSAGE_VERDICT, ls_buffer_bytes(&replay->verdict));
    ls_timeline_send_status(timeline, client);
    if (timeline->status.own || !replay->begun)
        ls_timeline_steer(timeline, LS_REPLAY_PLAY, 0);
    replay->begun |= !timeline->status.own;
}

static void update_verdict(ls_room_replay *replay) {
    const ls_replay_source *source = &replay->shared.source;
    ls_room *room = replay->room;
    if (!source->verdict || room->now_ns < replay->next_verdict_ns)
        return;
    replay->next_verdict_ns = room->now_ns + ls_ms_to_ns(VERDICT_INTERVAL_MS);
    ls_bytes verdict = source->verdict(source->self);
    if (verdict.size == replay->verdict.size &&
        (!verdict.size || memcmp(verdict.data, replay->verdict.data, verdict.size) == 0))
        return;
    replay->verdict.size = 0;
    ls_write_bytes(&replay->verdict, verdict.data, verdict.size);
    FOR_EACH_CLIENT(room, client) { send_json(client, LS_MESSAGE_VERDICT, verdict); }
}

uint64_t ls_room_replay_advance(ls_room_replay *replay) {
    bool over = ls_room_is_over(replay->room);
    close_unwatched(replay);
    if (!over)
        update_verdict(replay);
    uint64_t next_ns = UINT64_MAX;
    for (ls_room_timeline *timeline = &replay->shared; timeline; timeline = timeline->next) {
        if (!over && is_watched(timeline))
            next_ns = ls_min_u64(next_ns, ls_timeline_advance(timeline));
        if (!timeline->status.own) // The room ends and refreshes its `live` group itself.
            continue;
        if (over && timeline->group->phase != LS_PHASE_ENDED)
            ls_broadcast_set_phase(timeline->group, LS_PHASE_ENDED);
        next_ns = ls_min_u64(next_ns, ls_broadcast_refresh(timeline->group));
    }
    return next_ns;
}
