// What a guest sends once it is in.
#include "room/match.h"

static ls_player_inputs *inputs_of(const ls_guest *guest) {
    return &guest->audience->room->match->seats[guest->player].inputs;
}

static bool take_report(ls_guest *guest, ls_bytes bytes, uint64_t arrival_ns, ls_error *error) {
    ls_room *room = guest->audience->room;
    ls_report report;
    if (!ls_report_decode(bytes, room->schema->input ? room->schema->input->size : 0, &report,
                          error))
        return false;
    // Any stamp gives a true round trip, so one that was overtaken serves as well.
    guest->has_stamp = true;
    guest->stamp_ms = report.stamp_ms;
    guest->stamp_arrival_ns = arrival_ns;
    if (report.ack.size && !(guest->sender ? ls_sender_acknowledge(guest->sender, report.ack, error)
                                           : ls_download_acknowledge(guest, report.ack, error)))
        return false;
    if (guest->player == LS_NO_SEAT)
        return !(report.change_count + report.copy_count) ||
               LS_FAIL(error, LS_ERROR_INVALID, "a spectator has no input");
    return ls_player_inputs_report(inputs_of(guest), &report, ls_match_window(room->match),
                                   &room->totals.late_inputs, error);
}

static void choose_view(ls_guest *guest, int32_t sight) {
    const ls_room *room = guest->audience->room;
    if (guest->player != LS_NO_SEAT)
        ls_guest_warn(guest, "view", "only a spectator may choose a view");
    else if (sight < LS_SIGHT_ALL || sight >= (int32_t)room->schema->max_players)
        ls_guest_warn(guest, "view", "there is no view %d", sight);
    else if (sight != LS_SIGHT_PUBLIC && !ls_room_reveals(room))
        ls_guest_warn(guest, "view", "this room shows spectators only what is public");
    else if (sight != guest->sight) {
        guest->sight = sight;
        guest->must_update = true;
    }
    ls_guest_send(guest, &(ls_message){.kind = LS_MESSAGE_VIEW, .view = guest->sight});
}

static void take_answer(ls_guest *guest, ls_bytes answer) {
    if (!guest->download.answers_owed)
        return;
    guest->download.answers_owed--;
    ls_room_tell_host(guest->audience->room, guest,
                      (ls_room_event){.kind = LS_ROOM_ANSWER, .data = answer});
}

static bool take_message(ls_guest *guest, ls_bytes bytes, ls_error *error) {
    ls_room *room = guest->audience->room;
    ls_message message;
    if (!ls_message_decode(bytes, NULL, &message, error))
        return false;
    switch (message.kind) {
    case LS_MESSAGE_HELLO:
        return LS_FAIL(error, LS_ERROR_INVALID, "a connection has only one hello");
    case LS_MESSAGE_ORDER:
        if (guest->player == LS_NO_SEAT)
            return LS_FAIL(error, LS_ERROR_INVALID, "a spectator gives no orders");
        return ls_player_inputs_order(inputs_of(guest), &message.order,
                                      ls_match_window(room->match), error);
    case LS_MESSAGE_LEAVE:
        ls_guest_close(guest, LS_BYE_LEFT, "the client left");
        break;
    case LS_MESSAGE_DESYNC:
        if (guest->sender)
            return LS_FAIL(error, LS_ERROR_INVALID, "only a simulating client can desync");
        ls_download_desync(guest, &message);
        break;
    case LS_MESSAGE_ANSWER:
        take_answer(guest, message.data);
        break;
    case LS_MESSAGE_INSPECT:
        guest->inspecting = message.inspect;
        break;
    case LS_MESSAGE_VIEW:
        choose_view(guest, message.view);
        break;
    case LS_MESSAGE_STEER:
        if (room->replay)
            ls_room_replay_steer(room->replay, message.steer.action, message.steer.value);
        else
            ls_guest_warn(guest, "steer", "only a replay can be steered");
        break;
    default:
        break;
    }
    return true;
}

void ls_room_receive(ls_room *room, uint64_t peer, ls_channel channel, ls_bytes bytes,
                     uint64_t arrival_ns) {
    room->now_ns = ls_max_u64(room->now_ns, arrival_ns);
    ls_guest *guest = ls_guest_find(room, peer);
    if (!guest)
        return;
    ls_error error;
    if (channel == LS_CHANNEL_DATAGRAM ? take_report(guest, bytes, arrival_ns, &error)
                                       : take_message(guest, bytes, &error))
        return;
    ls_guest_close(guest, error.status == LS_ERROR_LIMIT ? LS_BYE_LIMIT : LS_BYE_MALFORMED,
                   error.message);
}

bool ls_room_ask(ls_room *room, uint64_t peer, ls_bytes question) {
    ls_guest *guest = ls_guest_find(room, peer);
    if (!guest || !guest->download.questions_left || question.size > LS_MAX_OPAQUE_BYTES)
        return false;
    guest->download.questions_left--;
    guest->download.answers_owed++;
    ls_guest_send(guest, &(ls_message){.kind = LS_MESSAGE_QUESTION, .data = question});
    return true;
}
