// A desync query finds the field in which a simulating client's world differs from the server's,
// without sending or loading a whole state. The client reports a hash for each stage of the
// disputed tick, and then answers questions about its snapshot after one stage. The server narrows
// the search down to the first bytes that differ.
//
// Integers are little-endian.
//   report    a u64 world hash for each stage, or nothing if the fault did not happen again
//   question  u8 kind, u32 stage (all ones: the state that disagreed), u64 offset, u64 size
//   answer    u64 size of the snapshot, then for kind 1 a u64 XXH3 of each of the range's
//             LS_DESYNC_QUERY_SUBRANGES pieces, and for kind 2 its bytes. Empty if the client
//             cannot answer.
#ifndef LS_DESYNC_QUERY_H
#define LS_DESYNC_QUERY_H

#include "desync/stage_label.h"
#include "snapshot/diff.h"

// With these, no message passes 64 KiB, and a state of 1 GiB takes three questions.
#define LS_DESYNC_QUERY_STAGES 8000
#define LS_DESYNC_QUERY_SUBRANGES 1024
#define LS_DESYNC_QUERY_BLOCK_BYTES 4096
#define LS_DESYNC_QUERY_WINDOW_BYTES 12288

// One tick, as both sides hold it.
typedef struct ls_disputed_tick {
    const ls_game *game;
    ls_bytes before; // A snapshot of the tick before, or empty.
    ls_bytes inputs; // Encoded.
    ls_bytes after;  // From ls_world_save_unchecked.
    const ls_data *data;
} ls_disputed_tick;

// ---- The client.

// Start from all zeros.
typedef struct ls_desync_client {
    const ls_game *game;
    const ls_data *data; // A reference of its own.
    ls_buffer before, inputs, after;
    ls_buffer state; // After `stage`, once it has been asked about.
    uint32_t stage;
} ls_desync_client;

// `world` has just disagreed. Its tick is run again from the snapshot `before`, which may be empty,
// with the encoded `inputs`, and it is left in any state. Appends the report.
void ls_desync_client_begin(ls_desync_client *client, const ls_game *game, ls_world *world,
                            ls_bytes before, ls_bytes inputs, ls_buffer *report);
// Appends the answer. The question is untrusted, and a malformed one gets an empty answer.
void ls_desync_client_answer(ls_desync_client *client, ls_bytes question, ls_buffer *answer);
void ls_desync_client_free(ls_desync_client *client);

// ---- The server.

// Replaces the content of `answer`. False if none came.
typedef bool ls_ask_function(void *self, ls_bytes question, ls_buffer *answer);

typedef struct ls_desync_query_result {
    ls_stage_label stage;
    ls_difference difference; // `there` is only what the client claims.
    const char *remark;       // Why the result is not whole, or "".
} ls_desync_query_result;

// The report and the answers are untrusted.
ls_desync_query_result ls_desync_query_run(const ls_disputed_tick *tick, const ls_schema *schema,
                                           ls_bytes report, ls_ask_function *ask, void *self);

#endif
