// The reference keeps its state after each stage of a tick, for a trial that differs to be compared
// with, and looks in those states for NaNs and undeclared writes.
#include "base/memory.h"
#include "check/internal.h"
#include "snapshot/snapshot.h"

// Past this, a difference has its system but no field.
#define MOST_KEPT_BYTES ((size_t)1 << 30)
#define NOT_KEPT UINT32_MAX

static void report(ls_ipc_channel channel, ls_finding_kind kind, const ls_stage_result *stage,
                   ls_difference difference) {
    ls_finding finding = {.kind = kind, .stage = stage->label, .difference = difference};
    ls_ipc_send(channel, LS_IPC_FINDING, &finding, sizeof finding);
}

static void look_for_nan(ls_watch *watch, const ls_schema *schema, const ls_stage_result *stage,
                         ls_ipc_channel channel) {
    ls_arena arena = {0};
    ls_frame frame;
    if (ls_snapshot_parse(schema, ls_buffer_bytes(&watch->latest), &arena, &frame, NULL)) {
        ls_difference nan = ls_find_nan(&frame);
        watch->seen_nan = nan.part != LS_DIFFERENCE_NONE;
        if (watch->seen_nan)
            report(channel, LS_FINDING_NAN, stage, nan);
    }
    ls_arena_free(&arena);
}

static void keep(ls_watch *watch, bool changed) {
    uint32_t place = watch->count++, old_capacity = watch->capacity;
    LS_RESERVE(watch->states, watch->capacity, watch->count);
    if (watch->capacity > old_capacity) {
        memset(watch->states + old_capacity, 0,
               (watch->capacity - old_capacity) * sizeof *watch->states);
        watch->holders = ls_resize(watch->holders, watch->capacity, sizeof *watch->holders);
    }
    ls_buffer *state = &watch->states[place];
    state->size = 0;
    if (place && !changed) {
        watch->holders[place] = watch->holders[place - 1];
    } else if (watch->latest.size > MOST_KEPT_BYTES - watch->kept_bytes) {
        watch->holders[place] = NOT_KEPT;
    } else {
        watch->holders[place] = place;
        watch->kept_bytes += watch->latest.size;
        ls_write_bytes(state, watch->latest.data, watch->latest.size);
    }
    if (!state->size)
        ls_buffer_free(state);
}

bool ls_watch_stage(ls_watch *watch, ls_world *world, const ls_stage_result *stage,
                    const ls_system *system, ls_ipc_channel channel) {
    const ls_schema *schema = ls_world_schema(world);
    // The world's own hash follows declared writes alone. This one reads every byte.
    uint64_t hash = ls_frame_hash(ls_world_frame(world));
    bool changed = hash != watch->hash || !watch->latest.size;
    watch->hash = hash;
    if (changed) {
        ls_buffer spare = watch->before;
        spare.size = 0;
        ls_world_save_unchecked(world, &spare);
        watch->before = watch->latest;
        watch->latest = spare;
    }
    keep(watch, changed);
    if (changed && !watch->seen_nan)
        look_for_nan(watch, schema, stage, channel);
    if (hash != stage->hash && !watch->seen_write) {
        watch->seen_write = true;
        report(channel, LS_FINDING_UNDECLARED_WRITE, stage,
               ls_find_undeclared_write(schema, system, ls_buffer_bytes(&watch->before),
                                        ls_buffer_bytes(&watch->latest)));
    }
    return changed;
}

void ls_watch_next_tick(ls_watch *watch) {
    watch->count = 0;
    watch->kept_bytes = 0;
}

ls_bytes ls_watch_state(const ls_watch *watch, uint32_t stage) {
    if (stage + 1 == watch->count)
        return ls_buffer_bytes(&watch->latest);
    if (stage >= watch->count || watch->holders[stage] == NOT_KEPT)
        return (ls_bytes){NULL, 0};
    return ls_buffer_bytes(&watch->states[watch->holders[stage]]);
}

void ls_watch_free(ls_watch *watch) {
    for (uint32_t i = 0; i < watch->capacity; i++)
        ls_buffer_free(&watch->states[i]);
    free(watch->states);
    free(watch->holders);
    ls_buffer_free(&watch->latest);
    ls_buffer_free(&watch->before);
}
