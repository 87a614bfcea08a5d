// Input scripts, read from a file in memory and played.
#include "fuzz.h"

#include "replay/script.h"
#include "schema/values.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TICKS = 6 };

static bool play(ls_script *script, ls_error *error) {
    ls_world *world = fuzz_world(&ls_game_medley, ls_script_header_of(script)->policy, NULL);
    const ls_schema *schema = ls_world_schema(world);
    uint8_t *settings = fuzz_copy((ls_bytes){schema->settings->defaults, schema->settings->size});
    ls_inputs *inputs = ls_inputs_create(schema);
    ls_script_writer writer = {0};
    ls_buffer text = {0};
    bool sound = ls_script_read_settings(script, schema, settings, error);
    if (sound)
        ls_script_begin(script, schema, settings);
    for (uint64_t tick = 1; sound && tick <= TICKS; tick++) {
        ls_inputs_clear(inputs);
        sound = ls_script_fill(script, tick, inputs, error) &&
                (ls_script_decides_jobs(script) || ls_world_decide_jobs(world, inputs, error)) &&
                (ls_world_step(world, inputs, error) || ls_script_blame(script, error));
        ls_script_write_tick(&writer, tick, inputs, &text);
    }
    uint64_t lines = 0;
    sound = sound && ls_script_check_rest(script, &lines, error);
    ls_script_close(script);
    ls_buffer_free(&text);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    free(settings);
    return sound;
}

static bool run(ls_bytes input) {
    int file = memfd_create("script", 0);
    LS_ASSERT(file >= 0 && write(file, input.data, input.size) == (ssize_t)input.size);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    ls_error error = {0};
    ls_script *script = ls_script_open(path, &error);
    close(file);
    return fuzz_judge(script && play(script, &error), &error);
}

static void add_rare_inputs(ls_inputs *inputs, const ls_schema *schema, uint64_t tick) {
    const ls_layout *march = ls_schema_find(schema, "March"), *rules = schema->settings;
    uint8_t packed[64];
    ls_value_random(march, &tick, &(ls_entity){UINT64_C(1) << 32}, 1, packed);
    const ls_input rare[] = {{LS_INPUT_JOIN, 2, .value = fuzz_text("Zo\xc3\xab")},
                             {LS_INPUT_ORDER, 2, march->id, 7, {packed, march->size}},
                             {LS_INPUT_LEAVE, 2},
                             {LS_INPUT_SETTINGS, .value = {rules->defaults, rules->size}},
                             {LS_INPUT_POLICY, .subject = LS_POLICY_BEST_EFFORT}};
    for (size_t i = 0; i < LS_COUNT_OF(rare); i++)
        LS_ASSERT(ls_inputs_add(inputs, &rare[i], NULL));
}

static void sow(const fuzz_seeds *seeds) {
    ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_BEST_EFFORT, NULL);
    const ls_schema *schema = ls_world_schema(world);
    ls_buffer text = {0}, wide = {0};
    ls_script_writer writer = {0};
    ls_script_write_header(
        &(ls_recording_header){schema, 1, schema->settings->defaults, LS_POLICY_BEST_EFFORT, 30},
        TICKS, &text);
    for (uint64_t tick = 1; tick <= TICKS + 1; tick++) {
        ls_inputs *inputs = fuzz_bot_inputs(world);
        if (tick == 2)
            add_rare_inputs(inputs, schema, tick);
        ls_script_write_tick(&writer, tick, inputs, &text);
        LS_ASSERT(ls_world_step(world, inputs, NULL));
        ls_inputs_destroy(inputs);
    }
    ls_write_u16(&wide, 0xfeff); // UTF-16, as PowerShell saves it.
    for (size_t i = 0; i < text.size; i++)
        ls_write_u16(&wide, text.data[i]);
    fuzz_sow(seeds, &text);
    fuzz_sow(seeds, &wide);
    ls_world_destroy(world);
}

const fuzz_target fuzz_script = {"script", sow, run};
