#include "sim/prediction.h"

#include "ecs/store_copy.h"
#include "sim/state.h"

static void make_disposable(ls_world *world) {
    world->disposable = world->tuning.hash_on_demand = true;
    ls_world_list_spawns(world);
}

static bool copy_store(ls_world *world, const ls_world *source, const bool *types,
                       ls_error *error) {
    LS_ASSERT(world != source && world->game == source->game && !world->stepping &&
              !source->fault.set);
    make_disposable(world);
    // A failed step may have written blocks that it never marked.
    if (world->fault.set)
        ls_store_discard(&world->store);
    return ls_store_copy(&world->store, &source->store, types, error);
}

bool ls_world_keep_types(ls_world *world, const ls_world *source, const bool *types,
                         ls_error *error) {
    world->tick = source->tick;
    return copy_store(world, source, types, error);
}

bool ls_world_predict_from(ls_world *world, const ls_world *source, ls_error *error) {
    if (!copy_store(world, source, NULL, error))
        return false;
    const ls_seats *seats = &source->seats;
    ls_world_load_outside_store(world,
                                &(ls_frame){.schema = world->schema,
                                            .best_effort = source->policy == LS_POLICY_BEST_EFFORT,
                                            .tick = source->tick,
                                            .seed = source->seed,
                                            .seat_count = seats->count,
                                            .seats = seats->seats,
                                            .seat_statuses = seats->statuses,
                                            .held = seats->held,
                                            .pending = ls_buffer_bytes(&source->pending)});
    return true;
}

bool ls_world_step_predicted(ls_world *world, const ls_inputs *inputs, bool presents,
                             ls_error *error) {
    make_disposable(world);
    world->skips_presentation = !presents;
    return ls_world_step(world, inputs, error);
}

void ls_world_list_spawns(ls_world *world) { world->store.lists_spawns = true; }

const ls_entity *ls_world_spawns(const ls_world *world, uint32_t *count) {
    *count = (uint32_t)(world->store.spawns.size / sizeof(ls_entity));
    return (const ls_entity *)world->store.spawns.data;
}

const uint8_t *ls_world_held(const ls_world *world, ls_player player) {
    const ls_layout *input = world->schema->input;
    return input && ls_world_seat(world, player)->occupied
               ? world->seats.held + (size_t)player * input->size
               : NULL;
}

// ---- What decides whether a client shows an entity in the present.

static ls_table_facts learn_facts(const ls_world *world, const ls_table *table) {
    ls_table_facts facts = {.is_known = true};
    for (const ls_table_component *component = table->components;
         component < table->components + table->component_count; component++) {
        const ls_layout *layout = component->layout;
        facts.is_stepped |= ls_world_predicts(world, *ls_table_ids(table), layout->id);
        facts.is_rewound |= (layout->flags & LS_REWOUND) != 0;
        for (uint32_t i = 0; i < layout->column_count; i++)
            if (layout->columns[i].member->is_owner &&
                facts.owner_count < LS_COUNT_OF(facts.owner_columns))
                facts.owner_columns[facts.owner_count++] = component->first_column + i;
    }
    return facts;
}

// The table must have a row.
static const ls_table_facts *facts_of(ls_world *world, const ls_table *table) {
    uint32_t known = world->table_facts_capacity;
    if (LS_UNLIKELY(table->number >= known)) {
        LS_RESERVE(world->table_facts, world->table_facts_capacity, table->number + 1);
        memset(world->table_facts + known, 0,
               (world->table_facts_capacity - known) * sizeof *world->table_facts);
    }
    ls_table_facts *facts = &world->table_facts[table->number];
    if (LS_UNLIKELY(!facts->is_known))
        *facts = learn_facts(world, table);
    return facts;
}

static bool is_own(const ls_table *table, const ls_table_facts *facts, uint32_t row,
                   ls_player player) {
    bool own = false;
    for (uint32_t i = 0; i < facts->owner_count; i++)
        own |= *ls_table_cell(table, facts->owner_columns[i], row) == player;
    return own;
}

ls_entity_facts ls_world_facts(ls_world *world, ls_entity entity, ls_player player) {
    const ls_location *at = ls_entities_find(&world->store.entities, entity);
    if (!at)
        return (ls_entity_facts){0};
    const ls_table *table = world->store.tables[at->table];
    const ls_table_facts *facts = facts_of(world, table);
    return (ls_entity_facts){facts->is_stepped, facts->is_rewound, facts->owner_count != 0,
                             is_own(table, facts, at->row, player)};
}

uint32_t ls_world_list_own(ls_world *world, ls_player player, ls_entity *ids, uint32_t capacity) {
    uint32_t count = 0;
    for (uint32_t order = 0; order < world->store.table_count; order++) {
        const ls_table *table = world->store.ordered[order];
        const ls_table_facts *facts = table->rows ? facts_of(world, table) : NULL;
        if (!facts || !facts->owner_count || (world->is_view && !facts->is_stepped))
            continue;
        for (uint32_t row = 0; row < table->rows && count < capacity; row++)
            if (is_own(table, facts, row, player))
                ids[count++] = ls_table_ids(table)[row];
    }
    return count;
}
