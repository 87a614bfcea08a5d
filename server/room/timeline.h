// A timeline of a replay: one world, the clients that follow it, and where they have steered it.
#ifndef LS_ROOM_TIMELINE_H
#define LS_ROOM_TIMELINE_H

#include "room/internal.h"

struct ls_room_timeline {
    ls_room_timeline *next;
    ls_broadcast_group *group; // The room's `live` for the shared timeline, or else `own_group`.
    ls_broadcast_group own_group;
    ls_replay_source source;
    ls_timeline status; // It describes the group's capture, whatever the world is doing.
    bool changed;       // Clients have yet to be sent the status.
    // A request only notes the wanted tick, so that dragging the timeline costs one seek a period.
    bool wanted, retreating;
    ls_replay_move move;
    ls_world *world;       // NULL after a failure.
    uint64_t reached_tick; // The latest that a move has reached, to go back to after a failure.
    uint32_t owed_percent; // Progress towards the next tick, in percent.
    uint64_t due_ns;
    // For the inspector, and kept only while it is open: a snapshot of the tick before the world's.
    ls_buffer previous;
    bool inspected; // It was open when the world last arrived at a tick.
};

// ---- fields.c

// Sends the true values of its tick to each of the timeline's clients that is owed them.
void ls_fields_send(ls_room_timeline *timeline);

// ---- timeline.c

// Moves a source's world to its first tick.
ls_world *ls_timeline_rewind(const ls_replay_source *source, ls_replay_move *move, ls_error *error);
// `group` has been started, and `world` and `move` are those of ls_timeline_rewind.
void ls_timeline_start(ls_room_timeline *timeline, ls_broadcast_group *group,
                       const ls_replay_source *source, ls_world *world, const ls_replay_move *move);
void ls_timeline_send_status(const ls_room_timeline *timeline, const ls_room_client *client);
void ls_timeline_steer(ls_room_timeline *timeline, ls_replay_action action, int64_t value);
// Returns when it is next due.
uint64_t ls_timeline_advance(ls_room_timeline *timeline);

#endif
