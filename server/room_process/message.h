// Room messages: how the front process and a room process talk, over one stream socket. The comment
// on each kind lists the fields that it uses.
//
// A room sends its messages in batches, one for each tick. The front process acts only on whole
// batches, so a room that dies has been heard either in full or not at all about its last tick.
#ifndef LS_ROOM_PROCESS_MESSAGE_H
#define LS_ROOM_PROCESS_MESSAGE_H

#include "base/reader.h"
#include "room/room.h"

#define LS_ROOM_MESSAGE_HEAD_BYTES 25
#define LS_ROOM_BATCH_HEAD_BYTES 4
#define LS_MAX_ROOM_BATCH_BYTES (512u << 20)

typedef enum ls_room_message_kind {
    // To a room.
    LS_ROOM_MESSAGE_LAUNCH,     // body: an ls_room_launch. It comes first.
    LS_ROOM_MESSAGE_DATA,       // body: the plan's data. It comes second.
    LS_ROOM_MESSAGE_ROOM_COUNT, // number: how many rooms the server has
    LS_ROOM_MESSAGE_BACKLOG,    // peer; number: its reliable bytes that were passed to the
                                // transport since the last such message; detail: those still there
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
    // From a room to the host.
    LS_ROOM_MESSAGE_SEND,   // peer; detail: the channel; body
    LS_ROOM_MESSAGE_CLOSE,  // peer
    LS_ROOM_MESSAGE_REPLY,  // number: the request; detail: an ls_reply_kind; body: as text,
                            // the JSON that was asked for, or else why it was not done
    LS_ROOM_MESSAGE_DESYNC, // peer; detail: the player; number: the tick; body: u64 hash, then
                            // claims
    LS_ROOM_MESSAGE_ANSWER, // peer; body: its answer to a question
    LS_ROOM_MESSAGE_RESULT, // detail: whether it is in the results folder; body: the members of
                            // `room_ended`, as JSON
    // From a room to its task.
    LS_ROOM_MESSAGE_LOG,       // detail: the level; body: the sentence, as text
    LS_ROOM_MESSAGE_EVENT,     // body: its name, its sentence and its members' JSON, as three texts
    LS_ROOM_MESSAGE_RECORDING, // detail: whether it has begun one; number: the Unix time in its
                               // name
    LS_ROOM_MESSAGE_ACCOUNTS,  // body: the `accounts` of `room_ended` so far, as JSON text
    LS_ROOM_MESSAGE_HANDOVER,  // body: from ls_room_save_handover
    LS_ROOM_MESSAGE_REPORT,    // number: the kept messages that it has read since its last report;
                               // body: an ls_room_report
    LS_ROOM_MESSAGE_FAILED     // detail: an ls_status; body: why the room cannot go on, as text
} ls_room_message_kind;

typedef enum ls_reply_kind {
    LS_REPLY_DECLINED, // The room's state does not allow it.
    LS_REPLY_DONE,
    LS_REPLY_INVALID // It holds a bad value.
} ls_reply_kind;

typedef struct ls_room_message {
    ls_room_message_kind kind;
    int32_t detail;
    uint64_t peer, number;
    ls_bytes body;
} ls_room_message;

// A hello that owns its bytes.
typedef struct ls_owned_hello {
    ls_hello hello;
    uint8_t resume[LS_RESUME_TOKEN_BYTES];
    ls_join_grant grant;
} ls_owned_hello;

// What a room has counted since its last report.
typedef struct ls_room_counts {
    uint64_t ticked;  // 0 or 1.
    uint64_t tick_ns; // How long that tick took.
    uint64_t late_ticks, late_inputs, orders, desyncs, view_mismatches;
    uint64_t refusals, recording_failures;
    uint64_t restarts, failures, set_aside; // Its task counts these.
} ls_room_counts;

// How a room stands at the end of a batch.
typedef struct ls_room_report {
    ls_room_status room; // Its strings are empty.
    ls_room_counts counts;
    uint64_t recorded_tick, recorded_hash; // The last that its recording holds.
    uint64_t entities_mean;
    bool closed; // It takes no new players, and its name is free.
    bool recording_failing;
    bool suspended; // It was stopped unfinished, and can be resumed.
    bool unused;    // It has refused every client so far, and its process is ending.
} ls_room_report;

void ls_room_message_write(ls_buffer *buffer, const ls_room_message *message);
// The body points into the reader's bytes. False, with the reader left as it was, unless a whole
// message follows.
bool ls_room_message_read(ls_reader *reader, ls_room_message *message);

// Whether the front process keeps this message to a room until the room has reported reading it, so
// that it can be sent again after a restart.
bool ls_room_message_is_kept(const ls_room_message *message);

static inline bool ls_room_message_is_request(const ls_room_message *message) {
    return message->kind >= LS_ROOM_MESSAGE_PAUSE && message->kind < LS_ROOM_MESSAGE_SEND;
}

typedef enum ls_room_batch_status {
    LS_ROOM_BATCH_WHOLE,
    LS_ROOM_BATCH_PARTIAL,
    LS_ROOM_BATCH_MALFORMED
} ls_room_batch_status;

// Reads a u32 size and that many bytes of messages, which a game's stray write may have damaged.
// The reader moves only past a whole batch. Each message of one has a kind that a room sends, and
// fields that fit that kind.
ls_room_batch_status ls_room_batch_read(ls_reader *stream, ls_reader *messages);
// From a message of a whole batch.
ls_room_report ls_room_report_of(const ls_room_message *message);

// A text is its bytes and a terminator.
static inline ls_bytes ls_terminated(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text) + 1};
}

#endif
