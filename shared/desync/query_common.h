// What both ends of a desync query do: run a tick again, and hash ranges of a snapshot.
#ifndef LS_DESYNC_QUERY_COMMON_H
#define LS_DESYNC_QUERY_COMMON_H

#include "desync/query.h"

enum { LS_ASK_HASHES = 1, LS_ASK_BYTES = 2 };
#define LS_FINAL_STATE UINT32_MAX

typedef struct ls_rerun {
    ls_buffer hashes;
    ls_bytes claimed; // Unless empty, `stage` becomes the first whose hash is not in here.
    uint32_t stage, stages_done;
    ls_stage_label label;
    ls_buffer *state; // Gets the snapshot after `stage`, unless NULL.
} ls_rerun;

// Steps the world with encoded inputs, and records the world hash after each stage in `run`.
bool ls_rerun_tick(ls_world *world, ls_bytes inputs, ls_rerun *run);
// The same in a temporary world, restored from the snapshot `before`.
void ls_rerun_in_new_world(const ls_game *game, const ls_data *data, ls_bytes before,
                           ls_bytes inputs, ls_rerun *run);

typedef struct ls_byte_range {
    uint64_t offset, size;
} ls_byte_range;

// The bytes of `wanted` that exist.
ls_bytes ls_clip_bytes(ls_bytes bytes, ls_byte_range wanted);
// One of the LS_DESYNC_QUERY_SUBRANGES pieces that a range is cut into.
ls_byte_range ls_subrange(ls_byte_range whole, uint32_t place);
uint64_t ls_hash_subrange(ls_bytes state, ls_byte_range whole, uint32_t place);

#endif
