#include "replay/tick_diff.h"

#include "base/hash.h"
#include "base/memory.h"

typedef struct stage_result {
    ls_stage_label label;
    uint64_t hash;
} stage_result;

// One side's tick.
typedef struct tick_run {
    ls_world *world;
    const ls_inputs *inputs;
    ls_bytes before;
    uint16_t type; // The only one whose values are hashed, or LS_NO_TYPE for the whole state.
    stage_result *results;
    uint32_t count, capacity;
    uint32_t place; // Of the result whose state to save.
    ls_buffer state, values;
} tick_run;

static uint64_t hash_type(tick_run *run) {
    const ls_frame *frame = ls_world_frame(run->world);
    const ls_layout *layout = &frame->schema->types[run->type];
    run->values.size = 0;
    if (ls_is_singleton(layout) &&
        !ls_frame_read_singleton(frame, layout, ls_buffer_extend(&run->values, layout->size)))
        return 0;
    for (const ls_frame_table *table = frame->tables; table < frame->tables + frame->table_count;
         table++)
        for (const ls_frame_component *component = table->components;
             component < table->components + table->component_count; component++)
            for (uint32_t i = 0; component->layout == layout && i < layout->column_count; i++)
                ls_frame_read_column(
                    frame, component, i, 0, table->rows,
                    ls_buffer_extend(&run->values, (size_t)table->rows * layout->columns[i].size));
    return ls_hash(run->values.data, run->values.size);
}

static void after_stage(void *data, ls_world *world, const ls_stage *stage) {
    tick_run *run = data;
    if (run->count == run->place)
        ls_world_save_unchecked(world, &run->state);
    LS_RESERVE(run->results, run->capacity, run->count + 1);
    run->results[run->count++] = (stage_result){
        ls_label_of(stage), run->type == LS_NO_TYPE ? ls_world_hash(world) : hash_type(run)};
}

static bool run_tick(tick_run *run) {
    run->count = 0;
    run->state.size = 0;
    if (!ls_world_restore(run->world, run->before.data, run->before.size, NULL))
        return false;
    ls_world_probe(run->world, &(ls_probe){.data = run, .after_stage = after_stage});
    bool stepped = ls_world_step(run->world, run->inputs, NULL);
    ls_world_probe(run->world, NULL);
    return stepped;
}

// Builds may split or reorder systems, and so part and meet again. This puts both places at the
// last meeting.
static bool find_last_agreement(tick_run *a, tick_run *b) {
    for (a->place = a->count; a->place--;)
        for (b->place = b->count; b->place--;)
            if (a->results[a->place].hash == b->results[b->place].hash)
                return true;
    return false;
}

// NULL after the last.
static const ls_stage_label *next_stage(const tick_run *run) {
    return run->place + 1 < run->count ? &run->results[run->place + 1].label : NULL;
}

static bool is_same_stage(const ls_stage_label *a, const ls_stage_label *b) {
    return a && b && a->kind == b->kind && a->substep == b->substep && !strcmp(a->name, b->name);
}

static bool is_still_to_run(const tick_run *run, const ls_stage_label *label) {
    for (uint32_t i = run->place + 1; i < run->count; i++)
        if (is_same_stage(&run->results[i].label, label))
            return true;
    return false;
}

// Each side's next stage changes the state. Where they are two stages, the one to name is that
// which the other side lacks or has passed without effect. Moves the places to the states to
// compare. NULL if the sides have the two in opposite orders, so that either may be harmless.
static const ls_stage_label *pick_stage(tick_run *a, tick_run *b) {
    if (!find_last_agreement(a, b)) {
        a->place = b->place = 0;
        return &a->results[0].label;
    }
    const ls_stage_label *next_a = next_stage(a), *next_b = next_stage(b);
    bool same = is_same_stage(next_a, next_b);
    bool only_a = next_a && !is_still_to_run(b, next_a);
    bool only_b = !only_a && next_b && !is_still_to_run(a, next_b);
    a->place += same || only_a;
    b->place += same || only_b;
    return same || only_a ? next_a : only_b ? next_b : NULL;
}

static bool locate(tick_run runs[2], uint16_t type, ls_stage_label *stage,
                   ls_difference *difference) {
    for (int side = 0; side < 2; side++) {
        runs[side].type = type;
        runs[side].place = UINT32_MAX;
        if (!run_tick(&runs[side]))
            return false;
    }
    const ls_stage_label *picked = pick_stage(&runs[0], &runs[1]);
    if (!picked)
        return false;
    ls_stage_label label = *picked;
    bool ignored[LS_MAX_TYPES];
    for (uint32_t id = 0; id < LS_MAX_TYPES; id++)
        ignored[id] = type != LS_NO_TYPE && id != type;
    ls_difference found;
    if (!run_tick(&runs[0]) || !run_tick(&runs[1]) ||
        !ls_diff_snapshots(ls_world_schema(runs[0].world), ls_buffer_bytes(&runs[0].state),
                           ls_buffer_bytes(&runs[1].state), ignored, &found, NULL) ||
        !found.part)
        return false;
    *stage = label;
    *difference = found;
    return true;
}

void ls_diff_tick(ls_world *const worlds[2], ls_inputs *const inputs[2], ls_bytes before,
                  ls_stage_label *stage, ls_difference *difference) {
    tick_run runs[2] = {{.world = worlds[0], .inputs = inputs[0], .before = before},
                        {.world = worlds[1], .inputs = inputs[1], .before = before}};
    const ls_layout *layout = ls_schema_find(ls_world_schema(worlds[0]), difference->component);
    if (!locate(runs, LS_NO_TYPE, stage, difference) && layout &&
        difference->part <= LS_DIFFERENCE_SINGLETON)
        locate(runs, layout->id, stage, difference);
    for (int side = 0; side < 2; side++) {
        free(runs[side].results);
        ls_buffer_free(&runs[side].state);
        ls_buffer_free(&runs[side].values);
    }
}
