// The client's end of a desync query: reports a hash for each stage, and answers questions.
#include "base/reader.h"
#include "desync/query_common.h"
#include "schema/data.h"

void ls_desync_client_free(ls_desync_client *client) {
    ls_buffer_free(&client->before);
    ls_buffer_free(&client->inputs);
    ls_buffer_free(&client->after);
    ls_buffer_free(&client->state);
    ls_data_release(client->data);
    client->data = NULL;
}

void ls_desync_client_begin(ls_desync_client *client, const ls_game *game, ls_world *world,
                            ls_bytes before, ls_bytes inputs, ls_buffer *report) {
    ls_desync_client_free(client);
    client->game = game;
    client->data = ls_data_retain(ls_world_data(world));
    uint64_t disputed_hash = ls_world_hash(world);
    ls_world_save_unchecked(world, &client->after);
    if (!before.size || !ls_world_restore(world, before.data, before.size, NULL))
        return;
    ls_write_bytes(&client->before, before.data, before.size);
    ls_write_bytes(&client->inputs, inputs.data, inputs.size);
    ls_rerun run = {.stage = LS_FINAL_STATE};
    // A second run that gives another result says nothing about the first.
    if (ls_rerun_tick(world, inputs, &run) && ls_world_hash(world) == disputed_hash)
        ls_write_bytes(report, run.hashes.data, run.hashes.size);
    ls_buffer_free(&run.hashes);
}

static ls_bytes state_after(ls_desync_client *client, uint32_t stage) {
    if (stage == LS_FINAL_STATE)
        return ls_buffer_bytes(&client->after);
    if (!client->state.size || client->stage != stage) {
        client->stage = stage;
        client->state.size = 0;
        ls_rerun_in_new_world(client->game, client->data, ls_buffer_bytes(&client->before),
                              ls_buffer_bytes(&client->inputs),
                              &(ls_rerun){.stage = stage, .state = &client->state});
    }
    return ls_buffer_bytes(&client->state);
}

void ls_desync_client_answer(ls_desync_client *client, ls_bytes question, ls_buffer *answer) {
    ls_reader reader = ls_reader_of(question.data, question.size);
    uint8_t kind = ls_read_u8(&reader);
    uint32_t stage = ls_read_u32(&reader);
    ls_byte_range asked = {.offset = ls_read_u64(&reader)};
    asked.size = ls_read_u64(&reader);
    if (!ls_reader_finished(&reader) ||
        !(kind == LS_ASK_HASHES ||
          (kind == LS_ASK_BYTES && asked.size <= LS_DESYNC_QUERY_WINDOW_BYTES)))
        return;
    ls_bytes state = state_after(client, stage);
    if (!state.size)
        return;
    ls_write_u64(answer, state.size);
    for (uint32_t i = 0; kind == LS_ASK_HASHES && i < LS_DESYNC_QUERY_SUBRANGES; i++)
        ls_write_u64(answer, ls_hash_subrange(state, asked, i));
    if (kind == LS_ASK_BYTES)
        ls_write_bytes(answer, ls_clip_bytes(state, asked).data, ls_clip_bytes(state, asked).size);
}
