#include "prediction_replay/internal.h"

#include "schema/input_list.h"
#include <inttypes.h>

#define MAX_INPUT_BYTES ((size_t)1 << 30)

static bool find_start(ls_replayer *replayer, const ls_prediction_replay_options *options,
                       ls_error *error) {
    ls_replayer_result result = ls_replayer_seek(replayer, options->from_tick, error);
    while (result == LS_REPLAYER_AGREES &&
           !ls_world_seat(ls_replayer_world(replayer), options->player)->occupied)
        result = ls_replayer_step(replayer, error);
    return result == LS_REPLAYER_ENDED ? LS_FAIL(error, LS_ERROR_INVALID,
                                                 "nobody plays in seat %u from tick %" PRIu64 " on",
                                                 options->player, options->from_tick)
                                       : result == LS_REPLAYER_AGREES;
}

// A script may leave its orders unnumbered. A room never does, and a client counts on that.
static void encode_numbered(const ls_inputs *inputs, ls_player player, uint64_t last_order,
                            ls_buffer *out) {
    ls_inputs *numbered = ls_inputs_create(ls_inputs_schema(inputs));
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (input.kind == LS_INPUT_ORDER && input.player == player)
            input.number = last_order = input.number ? input.number : last_order + 1;
        (void)ls_inputs_add(numbered, &input, NULL);
    }
    out->size = 0;
    ls_inputs_encode(numbered, out);
    ls_inputs_destroy(numbered);
}

bool ls_excerpt_read(ls_excerpt *excerpt, ls_replayer *replayer,
                     const ls_prediction_replay_options *options, ls_error *error) {
    *excerpt = (ls_excerpt){.options = *options};
    if (!find_start(replayer, options, error))
        return false;
    ls_world *world = ls_replayer_world(replayer);
    excerpt->game = ls_world_game(world);
    excerpt->schema = ls_world_schema(world);
    excerpt->data = ls_world_data(world);
    excerpt->first_tick = excerpt->last_tick = ls_world_tick(world);
    ls_world_save(world, &excerpt->snapshot);
    const ls_seat first = *ls_world_seat(world, options->player);
    ls_buffer encoded = {0};
    bool ok = true;
    while (ok && excerpt->last_tick - excerpt->first_tick < options->ticks) {
        const ls_inputs *inputs;
        ok = ls_replayer_peek(replayer, &inputs, error);
        if (!ok || !inputs)
            break;
        encode_numbered(inputs, options->player, ls_world_seat(world, options->player)->last_order,
                        &encoded);
        ls_replayer_result result = ls_replayer_step(replayer, error);
        const ls_seat *seat = ls_world_seat(world, options->player);
        ok = result == LS_REPLAYER_AGREES || result == LS_REPLAYER_ENDED;
        // A gap in the recording ends the excerpt too.
        if (result != LS_REPLAYER_AGREES || ls_world_tick(world) != excerpt->last_tick + 1 ||
            !seat->occupied || seat->occupancy != first.occupancy)
            break;
        ls_fifo_push(&excerpt->ticks, (ls_queued){.when = ++excerpt->last_tick},
                     ls_buffer_bytes(&encoded));
        ok = excerpt->ticks.bytes <= MAX_INPUT_BYTES ||
             LS_FAIL(error, LS_ERROR_LIMIT, "the inputs pass 1 GiB; replay fewer with --ticks");
    }
    ls_buffer_free(&encoded);
    return ok;
}

void ls_excerpt_free(ls_excerpt *excerpt) {
    ls_buffer_free(&excerpt->snapshot);
    ls_fifo_clear(&excerpt->ticks);
}

ls_world_options ls_excerpt_world_options(const ls_excerpt *excerpt) {
    ls_world_options options = ls_world_defaults();
    options.snapshot = excerpt->snapshot.data;
    options.snapshot_size = excerpt->snapshot.size;
    options.data = excerpt->data;
    options.max_entities = LS_MAX_ENTITIES;
    return options;
}

bool ls_excerpt_next(const ls_excerpt *excerpt, const ls_queued **tick, ls_inputs *inputs) {
    const ls_queued *next = ls_fifo_next(&excerpt->ticks, *tick);
    if (!next)
        return false;
    *tick = next;
    LS_ASSERT(ls_inputs_decode(inputs, ls_queued_bytes(next).data, next->size, NULL));
    return true;
}
