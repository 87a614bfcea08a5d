#include "desync/query.h"

#include "base/hash.h"
#include "base/reader.h"
#include "snapshot/snapshot.h"

enum { ASK_HASHES = 1, ASK_BYTES = 2 };
#define FINAL_STATE UINT32_MAX
// How much larger than ours a client may say that its pending records are.
#define MOST_CLAIMED_GROWTH ((size_t)64 << 20)

// ---- Both sides.

typedef struct rerun {
    ls_buffer hashes;
    ls_bytes claimed; // Unless empty, `stage` becomes the first whose hash is not in here.
    uint32_t stage, stages_done;
    ls_stage_label label;
    ls_buffer *state; // Gets the snapshot after `stage`, unless NULL.
} rerun;

static void note_stage(void *data, ls_world *world, const ls_stage *stage) {
    rerun *run = data;
    size_t place = run->stages_done++;
    uint64_t hash = ls_world_hash(world);
    if (place < LS_DESYNC_QUERY_STAGES)
        ls_write_u64(&run->hashes, hash);
    if (run->stage == FINAL_STATE && place < run->claimed.size / 8 &&
        hash != ls_load_le(run->claimed.data + place * 8, 8))
        run->stage = (uint32_t)place;
    if (place == run->stage && run->state) {
        run->label = ls_label_of(stage);
        ls_world_save_unchecked(world, run->state);
    }
}

static bool step_encoded(ls_world *world, ls_bytes encoded) {
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    bool stepped = ls_inputs_decode(inputs, encoded.data, encoded.size, NULL) &&
                   ls_world_step(world, inputs, NULL);
    ls_inputs_destroy(inputs);
    return stepped;
}

static bool step_with_probe(ls_world *world, ls_bytes inputs, rerun *run) {
    ls_world_probe(world, &(ls_probe){.data = run, .after_stage = note_stage});
    bool stepped = step_encoded(world, inputs);
    ls_world_probe(world, NULL);
    return stepped;
}

static void run_in_new_world(const ls_game *game, ls_bytes before, ls_bytes inputs, rerun *run) {
    ls_world_options options = ls_world_defaults();
    options.snapshot = before.data;
    options.snapshot_size = before.size;
    options.max_entities = LS_MAX_ENTITIES;
    ls_world *world = before.size ? ls_world_create(game, &options, NULL) : NULL;
    if (world) {
        step_with_probe(world, inputs, run);
        ls_world_destroy(world);
    }
    ls_buffer_free(&run->hashes);
}

typedef struct range {
    uint64_t offset, size;
} range;

static ls_bytes clip(ls_bytes bytes, range wanted) {
    size_t offset = (size_t)ls_min_u64(wanted.offset, bytes.size);
    return (ls_bytes){bytes.data + offset, (size_t)ls_min_u64(wanted.size, bytes.size - offset)};
}

static range part_of(range whole, uint32_t place) {
    uint64_t each = whole.size / LS_DESYNC_QUERY_PARTS + 1,
             start = ls_min_u64(each * place, whole.size);
    return (range){whole.offset + start, ls_min_u64(each, whole.size - start)};
}

static uint64_t hash_part(ls_bytes state, range whole, uint32_t place) {
    ls_bytes part = clip(state, part_of(whole, place));
    return ls_hash(part.data, part.size);
}

// ---- The client.

void ls_desync_client_free(ls_desync_client *desync_client) {
    ls_buffer_free(&desync_client->before);
    ls_buffer_free(&desync_client->inputs);
    ls_buffer_free(&desync_client->after);
    ls_buffer_free(&desync_client->state);
}

void ls_desync_client_begin(ls_desync_client *desync_client, const ls_game *game, ls_world *world,
                            ls_bytes checkpoint, const ls_bytes *inputs, uint32_t input_count,
                            ls_buffer *report) {
    ls_desync_client_free(desync_client);
    desync_client->game = game;
    uint64_t disputed_hash = ls_world_hash(world);
    ls_world_save_unchecked(world, &desync_client->after);
    if (!checkpoint.size || !input_count ||
        !ls_world_restore(world, checkpoint.data, checkpoint.size, NULL))
        return;
    for (uint32_t i = 0; i + 1 < input_count; i++)
        if (!step_encoded(world, inputs[i]))
            return;
    ls_bytes last = inputs[input_count - 1];
    ls_world_save_unchecked(world, &desync_client->before);
    ls_write_bytes(&desync_client->inputs, last.data, last.size);
    rerun run = {.stage = FINAL_STATE};
    // A second run that gives another result says nothing about the first.
    if (step_with_probe(world, last, &run) && ls_world_hash(world) == disputed_hash)
        ls_write_bytes(report, run.hashes.data, run.hashes.size);
    ls_buffer_free(&run.hashes);
}

static ls_bytes state_after(ls_desync_client *desync_client, uint32_t stage) {
    if (stage == FINAL_STATE)
        return ls_buffer_bytes(&desync_client->after);
    if (!desync_client->state.size || desync_client->stage != stage) {
        desync_client->stage = stage;
        desync_client->state.size = 0;
        run_in_new_world(desync_client->game, ls_buffer_bytes(&desync_client->before),
                         ls_buffer_bytes(&desync_client->inputs),
                         &(rerun){.stage = stage, .state = &desync_client->state});
    }
    return ls_buffer_bytes(&desync_client->state);
}

void ls_desync_client_answer(ls_desync_client *desync_client, ls_bytes question,
                             ls_buffer *answer) {
    ls_reader reader = ls_reader_of(question.data, question.size);
    uint8_t kind = ls_read_u8(&reader);
    uint32_t stage = ls_read_u32(&reader);
    range asked = {.offset = ls_read_u64(&reader)};
    asked.size = ls_read_u64(&reader);
    if (!ls_reader_finished(&reader) ||
        !(kind == ASK_HASHES || (kind == ASK_BYTES && asked.size <= LS_DESYNC_QUERY_WINDOW_BYTES)))
        return;
    ls_bytes state = state_after(desync_client, stage);
    if (!state.size)
        return;
    ls_write_u64(answer, state.size);
    for (uint32_t i = 0; kind == ASK_HASHES && i < LS_DESYNC_QUERY_PARTS; i++)
        ls_write_u64(answer, hash_part(state, asked, i));
    if (kind == ASK_BYTES)
        ls_write_bytes(answer, clip(state, asked).data, clip(state, asked).size);
}

// ---- The server.

typedef struct desync_query {
    ls_ask_function *ask;
    void *self;
    uint32_t stage;
    ls_bytes state; // Ours, after that stage.
    ls_buffer answer;
    uint64_t claimed_size;
    ls_bytes claim; // The rest of the latest answer.
} desync_query;

static bool ask_about(desync_query *asking, uint8_t kind, range wanted) {
    ls_buffer question = {0};
    ls_write_u8(&question, kind);
    ls_write_u32(&question, asking->stage);
    ls_write_u64(&question, wanted.offset);
    ls_write_u64(&question, wanted.size);
    asking->answer.size = 0;
    bool answered = asking->ask(asking->self, ls_buffer_bytes(&question), &asking->answer) &&
                    asking->answer.size >= 8;
    ls_buffer_free(&question);
    if (!answered)
        return false;
    asking->claimed_size = ls_load_le(asking->answer.data, 8);
    asking->claim = (ls_bytes){asking->answer.data + 8, asking->answer.size - 8};
    return kind == ASK_HASHES ? asking->claim.size == LS_DESYNC_QUERY_PARTS * 8
                              : asking->claim.size <= wanted.size;
}

// Our snapshot with the claimed bytes laid over it at `offset`, where the first of them differs.
// Only pending records may change its size, and they come last.
static void lay_over(const desync_query *asking, size_t offset, ls_bytes claim, ls_buffer *out) {
    ls_bytes ours = asking->state;
    size_t pending_end = ours.size - 8;
    size_t pending_start = pending_end - (size_t)ls_load_le(ours.data + pending_end, 8);
    if (offset < pending_start || asking->claimed_size < pending_start + 8 ||
        asking->claimed_size > ours.size + MOST_CLAIMED_GROWTH) {
        ls_write_bytes(out, ours.data, ours.size);
        if (offset < pending_start)
            memcpy(out->data + offset, claim.data, ls_min_size(claim.size, pending_start - offset));
        return;
    }
    size_t end = (size_t)asking->claimed_size - 8;
    uint8_t *theirs = memset(ls_buffer_extend(out, end), 0, end);
    // The size after one side's last record may start as the other side's next record does, which
    // puts `offset` past the end of the shorter list.
    memcpy(theirs, ours.data, ls_min_size(end, ls_max_size(pending_end, offset)));
    if (offset < end)
        memcpy(theirs + offset, claim.data, ls_min_size(claim.size, end - offset));
    ls_write_u64(out, end - pending_start);
}

// Returns a remark.
static const char *find_difference(desync_query *asking, const ls_schema *schema,
                                   ls_difference *found) {
    static const char silent[] = "the client gave no usable answer";
    static const char equal[] = "the client's answers show no difference";
    range suspect = {0, asking->state.size};
    while (suspect.size > LS_DESYNC_QUERY_BLOCK_BYTES) {
        if (!ask_about(asking, ASK_HASHES, suspect))
            return silent;
        uint32_t part = 0;
        while (part < LS_DESYNC_QUERY_PARTS &&
               hash_part(asking->state, suspect, part) ==
                   ls_load_le(asking->claim.data + (size_t)part * 8, 8))
            part++;
        if (part == LS_DESYNC_QUERY_PARTS)
            return equal;
        suspect = part_of(suspect, part);
    }
    // What follows the block completes a value or a record that begins in it.
    suspect.size = LS_DESYNC_QUERY_WINDOW_BYTES;
    if (!ask_about(asking, ASK_BYTES, suspect))
        return silent;
    ls_bytes ours = clip(asking->state, suspect), claim = asking->claim;
    size_t same = 0;
    while (same < ours.size && same < claim.size && ours.data[same] == claim.data[same])
        same++;
    if (same == ours.size || same == claim.size)
        return equal;
    ls_buffer theirs = {0};
    lay_over(asking, (size_t)suspect.offset + same,
             (ls_bytes){claim.data + same, claim.size - same}, &theirs);
    ls_diff_snapshots(schema, asking->state, ls_buffer_bytes(&theirs), NULL, found, NULL);
    ls_buffer_free(&theirs);
    return found->part ? "" : "the client claims other entities, tables or singletons";
}

ls_desync_query_result ls_desync_query_run(const ls_disputed_tick *tick, const ls_schema *schema,
                                           ls_bytes report, ls_ask_function *ask, void *self) {
    ls_buffer state = {0};
    rerun run = {.claimed = report, .stage = FINAL_STATE, .state = &state};
    if (report.size)
        run_in_new_world(tick->game, tick->before, tick->inputs, &run);
    bool has_stage = run.stage != FINAL_STATE;
    desync_query asking = {.ask = ask,
                           .self = self,
                           .stage = run.stage,
                           .state = has_stage ? ls_buffer_bytes(&state) : tick->after};
    ls_desync_query_result result = {.stage = run.label};
    result.remark = find_difference(&asking, schema, &result.difference);
    if (!has_stage && result.difference.part) {
        result.stage =
            ls_sole_writer(tick->game, ls_schema_find(schema, result.difference.component));
        result.remark = "the client could not repeat the fault stage by stage, which points to a "
                        "race or to state outside the world";
    }
    ls_buffer_free(&asking.answer);
    ls_buffer_free(&state);
    return result;
}
