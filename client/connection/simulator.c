// All that a simulating client names of the engine, so that a thin client links without it.
#include "base/memory.h"
#include "connection/internal.h"
#include "desync/query.h"
#include "session/simulation.h"
#include "sim/rows.h"

static void begin_desync_query(void *desync_client, const ls_desync_evidence *evidence,
                               ls_buffer *report) {
    ls_desync_client_begin(desync_client, evidence->game, evidence->world, evidence->snapshot,
                           evidence->inputs, report);
}

static void answer_question(void *desync_client, ls_bytes question, ls_buffer *answer) {
    ls_desync_client_answer(desync_client, question, answer);
}

static void destroy_desync_client(void *desync_client) {
    ls_desync_client_free(desync_client);
    ls_free(desync_client);
}

static ls_simulation *create(const ls_client_options *options, ls_error *error) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = options->executor;
    ls_desync_hooks desync_hooks = {LS_NEW(ls_desync_client), begin_desync_query, answer_question,
                                    destroy_desync_client};
    ls_simulation *simulation = ls_simulation_create(options->game, &tuning, &desync_hooks, error);
    if (!simulation)
        destroy_desync_client(desync_hooks.self);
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
                                                  is_enabled, ls_world_sample};
    return &simulator;
}
