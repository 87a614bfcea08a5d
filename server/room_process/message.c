#include "room_process/message.h"

#include "log/log.h"
#include <stddef.h>

void ls_room_message_write(ls_buffer *buffer, const ls_room_message *message) {
    LS_ASSERT(message->body.size <= UINT32_MAX);
    uint8_t *head = ls_buffer_extend(buffer, LS_ROOM_MESSAGE_HEAD_BYTES + message->body.size);
    head[0] = (uint8_t)message->kind;
    ls_store_le(head + 1, (uint32_t)message->detail, 4);
    ls_store_le(head + 5, message->peer, 8);
    ls_store_le(head + 13, message->number, 8);
    ls_store_le(head + 21, message->body.size, 4);
    if (message->body.size)
        memcpy(head + LS_ROOM_MESSAGE_HEAD_BYTES, message->body.data, message->body.size);
}

bool ls_room_message_read(ls_reader *reader, ls_room_message *message) {
    size_t left = ls_reader_left(reader);
    if (left < LS_ROOM_MESSAGE_HEAD_BYTES)
        return false;
    const uint8_t *head = reader->data + reader->offset;
    size_t size = (size_t)ls_load_le(head + 21, 4);
    if (size > left - LS_ROOM_MESSAGE_HEAD_BYTES || head[0] > LS_ROOM_MESSAGE_FAILED)
        return false;
    *message = (ls_room_message){(ls_room_message_kind)head[0],
                                 (int32_t)(uint32_t)ls_load_le(head + 1, 4),
                                 ls_load_le(head + 5, 8),
                                 ls_load_le(head + 13, 8),
                                 {head + LS_ROOM_MESSAGE_HEAD_BYTES, size}};
    reader->offset += LS_ROOM_MESSAGE_HEAD_BYTES + size;
    return true;
}

bool ls_room_message_is_kept(const ls_room_message *message) {
    if (message->kind == LS_ROOM_MESSAGE_RECEIVE)
        return ls_channel_is_reliable((ls_channel)message->detail);
    return message->kind >= LS_ROOM_MESSAGE_CONNECT;
}

static bool holds_texts(ls_bytes body, size_t count) {
    size_t terminators = 0;
    for (size_t i = 0; i < body.size; i++)
        terminators += !body.data[i];
    return terminators == count && !body.data[body.size - 1];
}

static bool holds_report(ls_bytes body) {
    static const size_t flags[] = {
        offsetof(ls_room_report, room.finished), offsetof(ls_room_report, room.failed),
        offsetof(ls_room_report, closed),        offsetof(ls_room_report, recording_failing),
        offsetof(ls_room_report, suspended),     offsetof(ls_room_report, unused)};
    if (body.size != sizeof(ls_room_report))
        return false;
    for (size_t i = 0; i < LS_COUNT_OF(flags); i++)
        if (body.data[flags[i]] > 1)
            return false;
    unsigned phase;
    _Static_assert(sizeof phase == sizeof(ls_phase), "a phase is read as an unsigned");
    memcpy(&phase, body.data + offsetof(ls_room_report, room.phase), sizeof phase);
    return phase <= LS_PHASE_ENDED;
}

static bool is_sound(const ls_room_message *message) {
    switch (message->kind) {
    case LS_ROOM_MESSAGE_SEND:
        return (message->detail == LS_CHANNEL_CONTROL || message->detail == LS_CHANNEL_DATAGRAM) &&
               message->body.size && message->body.size <= LS_MAX_SERVER_MESSAGE_BYTES;
    case LS_ROOM_MESSAGE_CLOSE:
    case LS_ROOM_MESSAGE_RESULT:
    case LS_ROOM_MESSAGE_RECORDING:
    case LS_ROOM_MESSAGE_HANDOVER:
        return true;
    case LS_ROOM_MESSAGE_DESYNC:
        return message->body.size >= 8 && message->body.size - 8 <= LS_MAX_OPAQUE_BYTES;
    case LS_ROOM_MESSAGE_ANSWER:
        return message->body.size <= LS_MAX_OPAQUE_BYTES;
    case LS_ROOM_MESSAGE_LOG:
        return message->detail >= 0 && message->detail <= LS_LOG_ERROR &&
               holds_texts(message->body, 1);
    case LS_ROOM_MESSAGE_REPLY:
    case LS_ROOM_MESSAGE_ACCOUNTS:
    case LS_ROOM_MESSAGE_FAILED:
        return holds_texts(message->body, 1);
    case LS_ROOM_MESSAGE_EVENT:
        return holds_texts(message->body, 3);
    case LS_ROOM_MESSAGE_REPORT:
        return holds_report(message->body);
    default:
        return false;
    }
}

ls_room_batch_status ls_room_batch_read(ls_reader *stream, ls_reader *messages) {
    ls_reader ahead = *stream;
    uint32_t size = ls_read_u32(&ahead);
    if (size > LS_MAX_ROOM_BATCH_BYTES)
        return LS_ROOM_BATCH_MALFORMED;
    const uint8_t *bytes = ls_read_bytes(&ahead, size);
    if (!bytes)
        return LS_ROOM_BATCH_PARTIAL;
    ls_reader checked = ls_reader_of(bytes, size);
    for (ls_room_message message; ls_reader_left(&checked);)
        if (!ls_room_message_read(&checked, &message) || !is_sound(&message))
            return LS_ROOM_BATCH_MALFORMED;
    *messages = ls_reader_of(bytes, size);
    *stream = ahead;
    return LS_ROOM_BATCH_WHOLE;
}

ls_room_report ls_room_report_of(const ls_room_message *message) {
    ls_room_report report;
    memcpy(&report, message->body.data, sizeof report);
    report.room.reason = report.room.result = "";
    return report;
}
