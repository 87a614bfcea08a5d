// Room messages: how the host and a room task talk. They are appended to a buffer, which is handed
// over whole. The comment on each kind lists the fields that it uses.
#ifndef LS_ROOM_TASK_MESSAGE_H
#define LS_ROOM_TASK_MESSAGE_H

#include "base/reader.h"

typedef enum ls_room_message_kind {
    // To a room.
    LS_ROOM_MESSAGE_CONNECT,    // peer; number: its largest datagram; body: an ls_owned_hello
    LS_ROOM_MESSAGE_RECEIVE,    // peer; detail: the channel; number: its arrival time; body
    LS_ROOM_MESSAGE_DISCONNECT, // peer
    LS_ROOM_MESSAGE_ASK,        // peer; body: a question about its desync
    LS_ROOM_MESSAGE_SUSPEND,
    // From an operator. number: the request that awaits a reply, or 0.
    LS_ROOM_MESSAGE_PAUSE, // detail: whether to be paused
    LS_ROOM_MESSAGE_END,   // body: the reason, with a terminator
    LS_ROOM_MESSAGE_KICK,  // body: an ls_kick
    LS_ROOM_MESSAGE_SET,   // body: keys and values in turn, each with a terminator
    LS_ROOM_MESSAGE_READ_SETTINGS,
    // To the host.
    LS_ROOM_MESSAGE_SEND,    // peer; detail: the channel; body
    LS_ROOM_MESSAGE_CLOSE,   // peer
    LS_ROOM_MESSAGE_REPLY,   // number: the request; detail: whether it was done; body: as text,
                             // the JSON that was asked for, or else why it was not done
    LS_ROOM_MESSAGE_DESYNC,  // peer; detail: the player; number: the tick; body: u64 hash, then
                             // claims
    LS_ROOM_MESSAGE_ANSWER,  // peer; body: its answer to a question
    LS_ROOM_MESSAGE_RESULT,  // number: the task's serial; detail: whether it is in the results
                             // folder; body: the members of `room_ended`, as JSON
    LS_ROOM_MESSAGE_FINISHED // number: the task's serial
} ls_room_message_kind;

typedef struct ls_room_message {
    ls_room_message_kind kind;
    int32_t detail;
    uint64_t peer, number;
    ls_bytes body;
} ls_room_message;

static inline void ls_room_message_write(ls_buffer *buffer, const ls_room_message *message) {
    ls_write_bytes(buffer, message, sizeof *message);
    ls_write_bytes(buffer, message->body.data, message->body.size);
}

// The body points into the buffer. False past the last message.
static inline bool ls_room_message_read(ls_reader *buffer, ls_room_message *message) {
    const uint8_t *head = ls_read_bytes(buffer, sizeof *message);
    if (!head)
        return false;
    memcpy(message, head, sizeof *message);
    message->body.data = ls_read_bytes(buffer, message->body.size);
    return true;
}

static inline ls_bytes ls_terminated(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text) + 1};
}

#endif
