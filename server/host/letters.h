// How the event loop and the rooms talk: letters appended to a buffer, which changes hands whole.
#ifndef LS_HOST_LETTERS_H
#define LS_HOST_LETTERS_H

#include "base/reader.h"

typedef enum ls_letter_kind {
    // To a room.
    LS_LETTER_CONNECT,    // peer; number: its largest datagram; body: an ls_arrival
    LS_LETTER_RECEIVE,    // peer; detail: the channel; number: when it came; body
    LS_LETTER_DISCONNECT, // peer
    LS_LETTER_ASK,        // peer; body: a question about its desync
    LS_LETTER_SUSPEND,
    // From an operator. number: the request that awaits a reply, or 0.
    LS_LETTER_PAUSE, // detail: whether to be paused
    LS_LETTER_END,   // body: the reason, with a terminator
    LS_LETTER_KICK,  // detail: the player; body: likewise
    LS_LETTER_SET,   // body: keys and values in turn, each with a terminator
    // To the loop.
    LS_LETTER_SEND,    // peer; detail: the channel; body
    LS_LETTER_CLOSE,   // peer
    LS_LETTER_REPLY,   // number: the request; detail: whether it was done; body: else why, as text
    LS_LETTER_DESYNC,  // peer; detail: the player; number: the tick; body: u64 hash, then claims
    LS_LETTER_ANSWER,  // peer; body: its answer to a question
    LS_LETTER_FINISHED // number: the venue's serial
} ls_letter_kind;

typedef struct ls_letter {
    ls_letter_kind kind;
    int32_t detail;
    uint64_t peer, number;
    ls_bytes body;
} ls_letter;

static inline void ls_letter_write(ls_buffer *box, const ls_letter *letter) {
    ls_write_bytes(box, letter, sizeof *letter);
    ls_write_bytes(box, letter->body.data, letter->body.size);
}

// The body points into the box. False past the last letter.
static inline bool ls_letter_read(ls_reader *box, ls_letter *letter) {
    const uint8_t *head = ls_read_bytes(box, sizeof *letter);
    if (!head)
        return false;
    memcpy(letter, head, sizeof *letter);
    letter->body.data = ls_read_bytes(box, letter->body.size);
    return true;
}

static inline ls_bytes ls_terminated(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text) + 1};
}

#endif
