// Changing a room's phase, and the three ways in which a room stops: it ends, fails or is
// suspended.
#include "room/match.h"

void ls_room_set_phase(ls_room *room, ls_phase phase) {
    ls_broadcast_set_phase(&room->live, phase);
    if (room->delay)
        ls_delay_push_phase(room->delay, phase);
    ls_room_event event = {LS_ROOM_PHASE, .player = LS_NO_SEAT, .tick = room->live.tick,
                           .text = room->reason};
    ls_room_tell_host(room, NULL, event);
}

bool ls_room_is_over(const ls_room *room) {
    return room->live.phase == LS_PHASE_ENDED || room->totals.finished;
}

void ls_room_fail(ls_room *room, const ls_error *error) {
    room->totals.failed = room->totals.finished = true;
    room->live.world = NULL;
    ls_copy_fitting(room->reason, sizeof room->reason, error->message);
    // The cause may quote hidden state, so it is for the operator alone.
    ls_room_close_all(room, LS_BYE_OTHER, "the match has stopped: the game failed on the server");
    ls_room_set_phase(room, LS_PHASE_ENDED);
}

void ls_room_end(ls_room *room, const char *reason, uint64_t now_ns) {
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    if (room->match)
        room->match->awaits_absent_until_ns = 0;
    if (ls_room_is_over(room))
        return;
    ls_error error;
    if (room->match && !ls_world_result_json(room->match->world, &room->result, &error)) {
        room->result.size = 0;
        ls_room_fail(room, &error);
        return;
    }
    ls_copy_fitting(room->reason, sizeof room->reason, reason ? reason : "the operator ended it");
    ls_room_set_phase(room, LS_PHASE_ENDED);
}

void ls_room_suspend(ls_room *room, const char *reason) {
    room->totals.finished = true;
    if (room->live.phase == LS_PHASE_ENDED)
        ls_room_close_all(room, LS_BYE_ENDED, room->reason);
    else
        ls_room_close_all(room, LS_BYE_UNAVAILABLE, reason ? reason : "the server is restarting");
}
