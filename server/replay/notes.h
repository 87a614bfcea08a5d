// Messages between a process and a child of its own, over a blocking socket: a u8 kind, a u64 size,
// and the body.
#ifndef LS_REPLAY_NOTES_H
#define LS_REPLAY_NOTES_H

#include "base/buffer.h"

#define LS_NOTE_HEAD_BYTES 9
// Where a child that was started as a program finds its end.
#define LS_CHILD_SOCKET 3

typedef enum ls_note {
    LS_NOTE_CLOSED, // What a read gives once the other end has gone.
    // To a player of `check`.
    LS_NOTE_STEP,  // The reference's ls_stage_result of each stage, or nothing for the reference.
    LS_NOTE_FETCH, // A u32: the reference sends its state after that stage.
    // From one.
    LS_NOTE_STAGE,   // An ls_stage_result that gave no cause for alarm.
    LS_NOTE_STATE,   // A snapshot: the one fetched, or that of the next stage, which differs.
    LS_NOTE_FINDING, // An ls_finding that the reference made by itself.
    LS_NOTE_FAILED,  // The error's message, with its zero.
    LS_NOTE_DONE,    // A bool: whether the match has ended.
    // Between a server and the child that explains a client's desync.
    LS_NOTE_CLAIM,      // To the child: the client's report, and then each of its answers.
    LS_NOTE_QUESTION,   // For the client.
    LS_NOTE_EXPLANATION // A JSON object, whose "text" says the same in words.
} ls_note;

// A send to an end that has gone does nothing; the next read says so.
void ls_note_send(int socket, ls_note note, const void *body, size_t size);
// Replaces the content of `body`.
ls_note ls_note_read(int socket, ls_buffer *body);

#endif
