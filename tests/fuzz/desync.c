// What explains a desync: a trace from another machine, and a client's answers to a desync query.
#include "fuzz.h"

#include "base/hash.h"
#include "desync/query.h"
#include "replay/explain.h"
#include "replay/replayer.h"
#include <zstd.h>

static void print(const ls_difference *difference) {
    ls_buffer text = {0};
    ls_write_text(&text, "{\"differs\":true");
    ls_difference_write_json(&text, difference, "here", "there");
    ls_write_text(&text, "}");
    fuzz_expect_json(&text);
    ls_difference_write_place(&text, difference);
    ls_buffer_free(&text);
}

// ---- Traces. The harness joins the pieces, and appends the checksum.

enum { RAW, BLOB, STATE, TRACE_KINDS }; // A state is repaired and compressed, and is then a blob.

static ls_buffer assemble(ls_bytes input) {
    ls_buffer file = {0}, patch = {0};
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        if (piece.kind % TRACE_KINDS == RAW) {
            ls_write_bytes(&file, piece.data, piece.size);
        } else if (piece.kind % TRACE_KINDS == BLOB) {
            ls_write_blob(&file, piece.data, piece.size);
        } else {
            fuzz_repair_snapshot(piece.data, piece.size);
            ls_buffer_reserve(&patch, ZSTD_compressBound(piece.size));
            ls_write_blob(&file, patch.data,
                          ZSTD_compress(patch.data, patch.capacity, piece.data, piece.size, 1));
        }
    }
    ls_write_u64(&file, ls_hash(file.data, file.size));
    ls_buffer_free(&patch);
    return file;
}

static bool run_trace(ls_bytes input) {
    ls_buffer file = assemble(input);
    uint8_t *exact = fuzz_copy(ls_buffer_bytes(&file));
    ls_trace trace;
    ls_explanation explanation;
    ls_error error = {0};
    ls_schema *schema = ls_schema_create(&ls_game_medley, NULL);
    bool explained = fuzz_judge(ls_trace_read((ls_bytes){exact, file.size}, &trace, &error) &&
                                    ls_replayer_accepts(trace.schema, schema, &error) &&
                                    ls_explain(&trace, &ls_game_medley, NULL, &explanation, &error),
                                &error);
    if (explained)
        print(&explanation.difference);
    ls_schema_destroy(schema);
    ls_trace_free(&trace);
    ls_buffer_free(&file);
    free(exact);
    return explained;
}

// Writes what lies between `*done` and the patch, and then the patch or the state that it gives.
static void take_patch(ls_buffer *seed, const uint8_t **done, ls_bytes patch, ls_buffer *state) {
    if (!patch.size)
        return;
    size_t length_bytes = 1 + (patch.size >= 1 << 7) + (patch.size >= 1 << 14);
    fuzz_write_piece(seed, RAW, (ls_bytes){*done, (size_t)(patch.data - *done) - length_bytes});
    *done = patch.data + patch.size;
    LS_ASSERT(!state || ls_trace_apply(patch, state, NULL));
    fuzz_write_piece(seed, state ? STATE : BLOB, state ? ls_buffer_bytes(state) : patch);
}

static void sow_trace(const fuzz_seeds *seeds, ls_buffer *file) {
    ls_trace trace;
    LS_ASSERT(ls_trace_read(ls_buffer_bytes(file), &trace, NULL));
    for (int unpack = 0; unpack < 2; unpack++) {
        ls_buffer seed = {0}, state = {0}, *into = unpack ? &state : NULL;
        const uint8_t *done = file->data;
        take_patch(&seed, &done, trace.state, into);
        for (uint32_t i = 0; i < trace.stage_count; i++)
            take_patch(&seed, &done, trace.stages[i].patch, into);
        take_patch(&seed, &done, trace.other, into);
        fuzz_write_piece(&seed, RAW,
                         (ls_bytes){done, file->size - 8 - (size_t)(done - file->data)});
        fuzz_sow(seeds, &seed);
        ls_buffer_free(&state);
    }
    ls_trace_free(&trace);
    ls_buffer_free(file);
}

static void sow_traces(const fuzz_seeds *seeds) {
    ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_BEST_EFFORT, NULL);
    ls_buffer file = {0}, state = {0};
    for (int round = 0; round < 2; round++) {
        state.size = 0;
        ls_world_save(world, &state);
        LS_ASSERT(ls_trace_state(world, ls_buffer_bytes(&state), 1, &file, NULL));
        sow_trace(seeds, &file);
        LS_ASSERT(fuzz_play(world, 1, NULL));
    }
    ls_inputs *inputs = fuzz_bot_inputs(world);
    LS_ASSERT(ls_trace_step(world, inputs, 1, ls_buffer_bytes(&state), &file, NULL));
    sow_trace(seeds, &file);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ls_buffer_free(&state);
}

// ---- Desync queries. The first piece is the client's report, and the rest are its answers. A
// report of kind 2 is about a world large enough to need narrowing down.

typedef struct query_state {
    ls_world *world;
    ls_buffer before, inputs, after, report, transcript;
    ls_desync_client desync_client;
    fuzz_pieces pieces;
} query_state;

// The desync client's world starts the tick with another tally than the server's.
static void open_query(query_state *query, const char *settings) {
    ls_world *world = query->world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, settings);
    LS_ASSERT(fuzz_play(world, 2, NULL));
    ls_world_save(world, &query->before);
    ls_inputs *inputs = fuzz_bot_inputs(world);
    ls_inputs_encode(inputs, &query->inputs);
    LS_ASSERT(ls_world_step(world, inputs, NULL));
    ls_world_save_unchecked(world, &query->after);

    ls_buffer drifted = {0};
    ls_value tally = {ls_world_type(world, "Tally"), (const uint32_t[3]){99}};
    LS_ASSERT(ls_world_restore(world, query->before.data, query->before.size, NULL) &&
              ls_world_apply(world, LS_COMMAND_SET_SINGLETON, NULL, 0, tally, NULL));
    ls_world_save(world, &drifted);
    LS_ASSERT(ls_world_step(world, inputs, NULL));
    ls_bytes encoded = ls_buffer_bytes(&query->inputs);
    ls_desync_client_begin(&query->desync_client, &ls_game_medley, world, ls_buffer_bytes(&drifted),
                           encoded, &query->report);
    ls_buffer_free(&drifted);
    ls_inputs_destroy(inputs);
}

static bool run_query(query_state *query, ls_ask_function *ask) {
    ls_disputed_tick tick = {&ls_game_medley, ls_buffer_bytes(&query->before),
                             ls_buffer_bytes(&query->inputs), ls_buffer_bytes(&query->after)};
    ls_desync_query_result result = ls_desync_query_run(
        &tick, ls_world_schema(query->world), ls_buffer_bytes(&query->report), ask, query);
    print(&result.difference);
    ls_desync_client_free(&query->desync_client);
    ls_world_destroy(query->world);
    ls_buffer *buffers[] = {&query->before, &query->inputs, &query->after, &query->report};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    return result.difference.part != LS_DIFFERENCE_NONE;
}

static bool ask_desync_client(void *self, ls_bytes question, ls_buffer *answer) {
    query_state *query = self;
    answer->size = 0;
    ls_desync_client_answer(&query->desync_client, question, answer);
    fuzz_write_piece(&query->transcript, 0, ls_buffer_bytes(answer));
    fuzz_write_piece(&query->transcript, 1, question);
    return true;
}

// Pieces of an odd kind are questions for the desync client.
static bool ask_fuzzer(void *self, ls_bytes question LS_UNUSED, ls_buffer *answer) {
    query_state *query = self;
    while (fuzz_next_piece(&query->pieces)) {
        answer->size = 0;
        if (query->pieces.kind % 2 == 0) {
            ls_write_bytes(answer, query->pieces.data, query->pieces.size);
            return true;
        }
        ls_desync_client_answer(&query->desync_client, fuzz_payload(&query->pieces), answer);
    }
    return false;
}

static bool run_desync_query(ls_bytes input) {
    query_state query = {.pieces = {input}};
    open_query(&query, input.size && input.data[0] == 2 ? "{\"units\":200}" : NULL);
    ask_fuzzer(&query, (ls_bytes){0}, &query.report);
    bool named = run_query(&query, ask_fuzzer);
    free(query.pieces.data);
    return named;
}

static void sow_desync_queries(const fuzz_seeds *seeds) {
    for (unsigned kind = 0; kind <= 2; kind += 2) {
        query_state query = {0};
        open_query(&query, kind ? "{\"units\":200}" : NULL);
        fuzz_write_piece(&query.transcript, kind, ls_buffer_bytes(&query.report));
        run_query(&query, ask_desync_client);
        fuzz_sow(seeds, &query.transcript);
    }
}

const fuzz_target fuzz_trace = {"trace", sow_traces, run_trace};
const fuzz_target fuzz_desync_query = {"inquiry", sow_desync_queries, run_desync_query};
