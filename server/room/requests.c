// Handles the reports and control messages of a client that has joined.
#include "room/match.h"
#include "room/timeline.h"

static ls_player_inputs *inputs_of(const ls_room_client *client) {
    return &client->group->room->match->slots[client->player].inputs;
}

static bool take_report(ls_room_client *client, ls_bytes bytes, uint64_t arrival_ns,
                        ls_error *error) {
    ls_room *room = client->group->room;
    ls_report report;
    if (!ls_report_decode(bytes, ls_held_size(room->schema), &report, error))
        return false;
    // Any timestamp gives a true round trip, so a reordered report's serves as well as the newest.
    client->has_stamp = true;
    client->stamp_ms = report.stamp_ms;
    client->stamp_arrival_ns = arrival_ns;
    if (report.ack.size &&
        !(client->sender ? ls_sender_acknowledge(client->sender, report.ack, error)
                         : ls_download_acknowledge(client, report.ack, error)))
        return false;
    if (client->player == LS_NO_SEAT)
        return !(report.change_count + report.copy_count) ||
               LS_FAIL(error, LS_ERROR_INVALID, "a spectator has no input");
    return ls_player_inputs_report(inputs_of(client), &report, ls_match_window(room->match),
                                   &room->totals.late_inputs, error);
}

static void choose_view(ls_room_client *client, int32_t viewpoint) {
    const ls_room *room = client->group->room;
    if (client->player != LS_NO_SEAT)
        ls_room_client_warn(client, "view", "only a spectator may choose a view");
    else if (viewpoint < LS_VIEWPOINT_ALL || viewpoint >= (int32_t)room->schema->max_players)
        ls_room_client_warn(client, "view", "there is no view %d", viewpoint);
    else if (viewpoint != LS_VIEWPOINT_PUBLIC && !ls_room_reveals(room))
        ls_room_client_warn(client, "view", "this room shows spectators only what is public");
    else if (viewpoint != client->viewpoint) {
        client->viewpoint = viewpoint;
        client->must_update = true;
    }
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_VIEW, .view = client->viewpoint});
}

static void take_answer(ls_room_client *client, ls_bytes answer) {
    if (!client->download.answers_owed)
        return;
    client->download.answers_owed--;
    ls_room_tell_host(client->group->room, client,
                      (ls_room_event){.kind = LS_ROOM_ANSWER, .data = answer});
}

static bool take_message(ls_room_client *client, ls_bytes bytes, ls_error *error) {
    ls_room *room = client->group->room;
    ls_message message;
    if (!ls_message_decode(bytes, NULL, &message, error))
        return false;
    switch (message.kind) {
    case LS_MESSAGE_HELLO:
        return LS_FAIL(error, LS_ERROR_INVALID, "a connection has only one hello");
    case LS_MESSAGE_ORDER:
        if (client->player == LS_NO_SEAT)
            return LS_FAIL(error, LS_ERROR_INVALID, "a spectator gives no orders");
        return ls_player_inputs_order(inputs_of(client), &message.order,
                                      ls_match_window(room->match), error);
    case LS_MESSAGE_LEAVE:
        ls_room_client_close(client, LS_BYE_LEFT, "the client left");
        break;
    case LS_MESSAGE_DESYNC:
        if (client->sender)
            return LS_FAIL(error, LS_ERROR_INVALID, "only a simulating client can desync");
        ls_download_desync(client, &message);
        break;
    case LS_MESSAGE_ANSWER:
        take_answer(client, message.data);
        break;
    case LS_MESSAGE_FETCH:
        return ls_download_fetch_data(client, &message, error);
    case LS_MESSAGE_INSPECT:
        client->inspecting = message.inspect;
        break;
    case LS_MESSAGE_EXAMINE:
        client->fields.asked = message.examine;
        client->fields.owed = true;
        if (!room->replay)
            ls_room_client_warn(client, "examine", "only a replay can be examined");
        break;
    case LS_MESSAGE_AREA:
        ls_areas_ask(client, &message.area);
        break;
    case LS_MESSAGE_VIEW:
        choose_view(client, message.view);
        break;
    case LS_MESSAGE_STEER:
        if (room->replay)
            ls_timeline_steer(client->group->timeline, message.steer.action, message.steer.value);
        else
            ls_room_client_warn(client, "steer", "only a replay can be steered");
        break;
    default:
        break;
    }
    return true;
}

void ls_room_receive(ls_room *room, uint64_t peer, ls_channel channel, ls_bytes bytes,
                     uint64_t arrival_ns) {
    room->now_ns = ls_max_u64(room->now_ns, arrival_ns);
    ls_room_client *client = ls_room_client_find(room, peer);
    if (!client)
        return;
    ls_error error;
    if (channel == LS_CHANNEL_DATAGRAM ? take_report(client, bytes, arrival_ns, &error)
                                       : take_message(client, bytes, &error))
        return;
    ls_room_client_close(client, error.status == LS_ERROR_LIMIT ? LS_BYE_LIMIT : LS_BYE_MALFORMED,
                         error.message);
}

bool ls_room_ask(ls_room *room, uint64_t peer, ls_bytes question) {
    ls_room_client *client = ls_room_client_find(room, peer);
    if (!client || !client->download.questions_left || question.size > LS_MAX_OPAQUE_BYTES)
        return false;
    client->download.questions_left--;
    client->download.answers_owed++;
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_QUESTION, .data = question});
    return true;
}
