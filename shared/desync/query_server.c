// The server's end of a desync query. It runs the disputed tick again, and finds the first stage
// whose hash differs from the client's report. It then asks for hashes of ever smaller ranges of
// the client's snapshot after that stage, until one range is small enough to ask for its bytes.
// Those bytes are laid over a copy of the server's snapshot, and a diff of the two names the field.
// The client's bytes are only compared and printed, and never loaded into a world.
#include "desync/query_common.h"

// How much larger than ours a client may say that its pending records are.
#define MOST_CLAIMED_GROWTH ((size_t)64 << 20)

typedef struct desync_query {
    ls_ask_function *ask;
    void *self;
    uint32_t stage;
    ls_bytes state; // Ours, after that stage.
    ls_buffer answer;
    uint64_t claimed_size;
    ls_bytes claim; // The rest of the latest answer.
} desync_query;

static bool ask_about(desync_query *query, uint8_t kind, ls_byte_range wanted) {
    ls_buffer question = {0};
    ls_write_u8(&question, kind);
    ls_write_u32(&question, query->stage);
    ls_write_u64(&question, wanted.offset);
    ls_write_u64(&question, wanted.size);
    query->answer.size = 0;
    bool answered = query->ask(query->self, ls_buffer_bytes(&question), &query->answer) &&
                    query->answer.size >= 8;
    ls_buffer_free(&question);
    if (!answered)
        return false;
    query->claimed_size = ls_load_le(query->answer.data, 8);
    query->claim = (ls_bytes){query->answer.data + 8, query->answer.size - 8};
    return kind == LS_ASK_HASHES ? query->claim.size == LS_DESYNC_QUERY_SUBRANGES * 8
                                 : query->claim.size <= wanted.size;
}

// Our snapshot with the claimed bytes laid over it at `offset`, where the first of them differs.
// Only pending records may change its size, and they come last.
static void overlay_claim(const desync_query *query, size_t offset, ls_bytes claim,
                          ls_buffer *out) {
    ls_bytes ours = query->state;
    size_t pending_end = ours.size - 8;
    size_t pending_start = pending_end - (size_t)ls_load_le(ours.data + pending_end, 8);
    if (offset < pending_start || query->claimed_size < pending_start + 8 ||
        query->claimed_size > ours.size + MOST_CLAIMED_GROWTH) {
        uint8_t *copy = memcpy(ls_buffer_extend(out, ours.size), ours.data, ours.size);
        if (offset < pending_start)
            memcpy(copy + offset, claim.data, ls_min_size(claim.size, pending_start - offset));
        return;
    }
    size_t end = (size_t)query->claimed_size - 8;
    uint8_t *theirs = memset(ls_buffer_extend(out, end), 0, end);
    // The size after one side's last record may start as the other side's next record does, which
    // puts `offset` past the end of the shorter list.
    memcpy(theirs, ours.data, ls_min_size(end, ls_max_size(pending_end, offset)));
    if (offset < end)
        memcpy(theirs + offset, claim.data, ls_min_size(claim.size, end - offset));
    ls_write_u64(out, end - pending_start);
}

// Returns why the search ended without a field, or "" if it found one.
static const char *find_difference(desync_query *query, const ls_schema *schema,
                                   ls_difference *found) {
    static const char silent[] = "the client gave no usable answer";
    static const char equal[] = "the client's answers show no difference";
    ls_byte_range suspect = {0, query->state.size};
    while (suspect.size > LS_DESYNC_QUERY_BLOCK_BYTES) {
        if (!ask_about(query, LS_ASK_HASHES, suspect))
            return silent;
        uint32_t subrange = 0;
        while (subrange < LS_DESYNC_QUERY_SUBRANGES &&
               ls_hash_subrange(query->state, suspect, subrange) ==
                   ls_load_le(query->claim.data + (size_t)subrange * 8, 8))
            subrange++;
        if (subrange == LS_DESYNC_QUERY_SUBRANGES)
            return equal;
        suspect = ls_subrange(suspect, subrange);
    }
    // What follows the block completes a value or a record that begins in it.
    suspect.size = LS_DESYNC_QUERY_WINDOW_BYTES;
    if (!ask_about(query, LS_ASK_BYTES, suspect))
        return silent;
    ls_bytes ours = ls_clip_bytes(query->state, suspect), claim = query->claim;
    size_t same = 0;
    while (same < ours.size && same < claim.size && ours.data[same] == claim.data[same])
        same++;
    if (same == ours.size || same == claim.size)
        return equal;
    ls_buffer theirs = {0};
    overlay_claim(query, (size_t)suspect.offset + same,
                  (ls_bytes){claim.data + same, claim.size - same}, &theirs);
    ls_diff_snapshots(schema, query->state, ls_buffer_bytes(&theirs), NULL, found, NULL);
    ls_buffer_free(&theirs);
    return found->part ? "" : "the client claims other entities, tables or singletons";
}

ls_desync_query_result ls_desync_query_run(const ls_disputed_tick *tick, const ls_schema *schema,
                                           ls_bytes report, ls_ask_function *ask, void *self) {
    ls_buffer state = {0};
    ls_rerun run = {.claimed = report, .stage = LS_FINAL_STATE, .state = &state};
    if (report.size)
        ls_rerun_in_new_world(tick->game, tick->data, tick->before, tick->inputs, &run);
    bool has_stage = run.stage != LS_FINAL_STATE;
    desync_query query = {.ask = ask,
                          .self = self,
                          .stage = run.stage,
                          .state = has_stage ? ls_buffer_bytes(&state) : tick->after};
    ls_desync_query_result result = {.stage = run.label};
    result.remark = find_difference(&query, schema, &result.difference);
    if (!has_stage && result.difference.part) {
        result.stage =
            ls_sole_writer(tick->game, ls_schema_find(schema, result.difference.component));
        result.remark = "the client could not repeat the fault stage by stage, which points to a "
                        "race or to state outside the world";
    }
    ls_buffer_free(&query.answer);
    ls_buffer_free(&state);
    return result;
}
