// The one file of the client library that names the engine, so that a thin client links without it.
#include "base/memory.h"
#include "connection/internal.h"
#include "session/simulation.h"
#include "sim/inquiry.h"

static void begin_examination(void *witness, const ls_desync_evidence *evidence,
                              ls_buffer *report) {
    ls_witness_begin(witness, evidence->game, evidence->world, evidence->snapshot, evidence->inputs,
                     evidence->input_count, report);
}

static void answer_question(void *witness, ls_bytes question, ls_buffer *answer) {
    ls_witness_answer(witness, question, answer);
}

static void dismiss(void *witness) {
    ls_witness_free(witness);
    free(witness);
}

static ls_simulation *create(const ls_client_options *options, ls_error *error) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = options->executor;
    ls_examiner examiner = {LS_NEW(ls_witness), begin_examination, answer_question, dismiss};
    ls_simulation *simulation = ls_simulation_create(options->game, &tuning, &examiner, error);
    if (!simulation)
        dismiss(examiner.self);
    return simulation;
}

static bool read_component(ls_world *world, ls_entity entity, const ls_layout *layout,
                           uint8_t *packed, ls_buffer *scratch) {
    // The fingerprints agree, so the world's own schema has the same ids.
    const ls_layout *own = &ls_world_schema(world)->types[layout->id];
    if (!packed || !own->size)
        return ls_world_has(world, entity, own->type);
    if (!ls_world_get(world, entity, own->type, ls_reuse(scratch, own->native_size)))
        return false;
    ls_value_pack(own, scratch->data, packed);
    return true;
}

static bool is_enabled(ls_world *world, ls_entity entity, const ls_layout *layout) {
    return ls_world_is_enabled(world, entity, ls_world_schema(world)->types[layout->id].type);
}

const struct ls_simulator *ls_client_simulator(void) {
    static const struct ls_simulator simulator = {create, ls_world_frame, read_component,
                                                  is_enabled};
    return &simulator;
}
