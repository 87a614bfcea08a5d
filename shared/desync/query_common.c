#include "desync/query_common.h"

#include "base/hash.h"

static void note_stage(void *data, ls_world *world, const ls_stage *stage) {
    ls_rerun *run = data;
    size_t place = run->stages_done++;
    uint64_t hash = ls_world_hash(world);
    if (place < LS_DESYNC_QUERY_STAGES)
        ls_write_u64(&run->hashes, hash);
    if (run->stage == LS_FINAL_STATE && place < run->claimed.size / 8 &&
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

bool ls_rerun_tick(ls_world *world, ls_bytes inputs, ls_rerun *run) {
    ls_world_probe(world, &(ls_probe){.data = run, .after_stage = note_stage});
    bool stepped = step_encoded(world, inputs);
    ls_world_probe(world, NULL);
    return stepped;
}

void ls_rerun_in_new_world(const ls_game *game, const ls_data *data, ls_bytes before,
                           ls_bytes inputs, ls_rerun *run) {
    ls_world_options options = ls_world_defaults();
    options.data = data;
    options.snapshot = before.data;
    options.snapshot_size = before.size;
    options.max_entities = LS_MAX_ENTITIES;
    ls_world *world = before.size ? ls_world_create(game, &options, NULL) : NULL;
    if (world) {
        ls_rerun_tick(world, inputs, run);
        ls_world_destroy(world);
    }
    ls_buffer_free(&run->hashes);
}

ls_bytes ls_clip_bytes(ls_bytes bytes, ls_byte_range wanted) {
    size_t offset = (size_t)ls_min_u64(wanted.offset, bytes.size);
    return (ls_bytes){bytes.data + offset, (size_t)ls_min_u64(wanted.size, bytes.size - offset)};
}

ls_byte_range ls_subrange(ls_byte_range whole, uint32_t place) {
    uint64_t each = whole.size / LS_DESYNC_QUERY_SUBRANGES + 1,
             start = ls_min_u64(each * place, whole.size);
    return (ls_byte_range){whole.offset + start, ls_min_u64(each, whole.size - start)};
}

uint64_t ls_hash_subrange(ls_bytes state, ls_byte_range whole, uint32_t place) {
    ls_bytes subrange = ls_clip_bytes(state, ls_subrange(whole, place));
    return ls_hash(subrange.data, subrange.size);
}
