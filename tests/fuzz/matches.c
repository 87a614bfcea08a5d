// Real matches, from which the seeds are made.
#include "fuzz.h"

#include "recording/writer.h"
#include "replay/bots.h"
#include "schema/data.h"

ls_world_options fuzz_world_options(ls_policy policy, const char *settings) {
    ls_world_options options = ls_world_defaults();
    options.policy = policy;
    options.settings_json = settings;
    options.max_entities = 4096;
    options.max_tick_megabytes = 16;
    return options;
}

ls_world *fuzz_world(const ls_game *game, ls_policy policy, const char *settings) {
    ls_world_options options = fuzz_world_options(policy, settings);
    ls_error error;
    ls_world *world = ls_world_create(game, &options, &error);
    if (!world)
        ls_abort(__FILE__, __LINE__, error.message);
    return world;
}

ls_inputs *fuzz_bot_inputs(ls_world *world) {
    const ls_schema *schema = ls_world_schema(world);
    ls_inputs *inputs = ls_inputs_create(schema);
    ls_bots *bots = ls_bots_create(schema, ls_min_u32(2, schema->max_players), 1);
    ls_bots_fill(bots, world, inputs);
    ls_bots_destroy(bots);
    ls_world_decide_jobs(world, inputs, NULL);
    return inputs;
}

static void report(ls_world *world, const ls_recording_sink *sink) {
    if (!sink || !sink->reached(sink->self, ls_world_tick(world), ls_world_hash(world)))
        return;
    ls_buffer snapshot = {0};
    ls_world_save(world, &snapshot);
    sink->keyframe(sink->self, &snapshot);
}

bool fuzz_play(ls_world *world, uint32_t ticks, const ls_recording_sink *sink) {
    bool stepped = true;
    for (; ticks && stepped; ticks--) {
        ls_error error = {0};
        ls_inputs *inputs = fuzz_bot_inputs(world);
        if (sink)
            sink->inputs(sink->self, inputs);
        stepped = fuzz_judge(ls_world_step(world, inputs, &error), &error);
        ls_inputs_destroy(inputs);
        report(world, sink);
    }
    return stepped;
}

// A tick with the inputs and the records that bots never cause.
static void play_accounts(ls_world *world, const ls_recording_sink *sink) {
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    const ls_value kit = {ls_game_sampler.join_type, NULL};
    LS_ASSERT(ls_inputs_join_with(inputs, 2, "cy", 1, kit, NULL) &&
              ls_inputs_link(inputs, 0, false, NULL));
    sink->account(sink->self, &(ls_account_entry){2, 1, "u1"});
    sink->account(sink->self, &(ls_account_entry){LS_ACCOUNT_BARRED, 0, "u2"});
    sink->inputs(sink->self, inputs);
    LS_ASSERT(ls_world_step(world, inputs, NULL));
    ls_inputs_destroy(inputs);
    report(world, sink);
}

ls_buffer fuzz_record(const ls_game *game, ls_policy policy, bool closed) {
    ls_world *world = fuzz_world(game, policy, NULL);
    ls_recording_header header = {.schema = ls_world_schema(world),
                                  .seed = 1,
                                  .policy = policy,
                                  .room = "hall",
                                  .notes = fuzz_text("notes"),
                                  .data = ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE)};
    ls_memory_recording *recording = ls_memory_recording_create(&header, 3);
    report(world, ls_memory_recording_sink(recording));
    LS_ASSERT(fuzz_play(world, FUZZ_RECORDED_TICKS, ls_memory_recording_sink(recording)));
    if (game == &ls_game_sampler)
        play_accounts(world, ls_memory_recording_sink(recording));
    if (closed)
        ls_memory_recording_end(recording, "{\"orders\":1}");
    ls_bytes bytes = ls_memory_recording_bytes(recording);
    ls_buffer copy = {0};
    ls_write_bytes(&copy, bytes.data, bytes.size);
    ls_memory_recording_destroy(recording);
    ls_world_destroy(world);
    return copy;
}
