#include "replay/bots.h"

#include "base/memory.h"
#include "schema/input_list.h"
#include "sim/inspect.h"
#include <lockstep/random.h>
#include <stdio.h>

enum {
    // A field with few values is a key or a stick, and is held for a while so that the bot gets
    // somewhere. Any other is an aim, and moves on every tick.
    MOST_VALUES_OF_A_KEY = 8,
    TICKS_A_KEY_IS_HELD = 16,
    TICKS_BETWEEN_ORDERS = 10, // On average.
    // A wide integer with no declared range is nearly always this close to zero, where orders meet.
    NEAR_ZERO = 16,
    // A search for a bot's own entities looks at runs of rows, so its cost does not grow with them.
    MOST_OWNED = 256,
    SEARCHES = 16,
    ROWS_A_SEARCH = 1024
};

struct ls_bots {
    const ls_schema *schema;
    ls_player count;
    uint64_t seed;
    uint16_t *orders; // Type ids.
    uint32_t order_count;
};

ls_bots *ls_bots_create(const ls_schema *schema, uint32_t count, uint64_t seed) {
    LS_ASSERT(count <= schema->max_players);
    ls_bots *bots = LS_NEW(ls_bots);
    *bots = (ls_bots){schema, (ls_player)count, seed,
                      ls_allocate(schema->type_count, sizeof(uint16_t)), 0};
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (schema->types[id].role == LS_ROLE_ORDER)
            bots->orders[bots->order_count++] = (uint16_t)id;
    return bots;
}

void ls_bots_destroy(ls_bots *bots) {
    if (bots)
        free(bots->orders);
    free(bots);
}

static uint32_t below(uint64_t *state, uint32_t bound) {
    *state = ls_mix_in(*state, bound);
    return (uint32_t)(((*state >> 32) * bound) >> 32);
}

// ---- Entities to name in an order.

// A row drawn evenly from the tables that `counts`. NULL if they have none.
static const ls_frame_table *draw_row(const ls_frame *frame,
                                      bool (*counts)(const ls_frame_table *table), uint64_t *state,
                                      uint32_t *row) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < frame->table_count; i++)
        total += counts(&frame->tables[i]) ? frame->tables[i].rows : 0;
    *row = below(state, total);
    for (uint32_t i = 0; i < frame->table_count; i++) {
        const ls_frame_table *table = &frame->tables[i];
        if (!counts(table))
            continue;
        if (*row < table->rows)
            return table;
        *row -= table->rows;
    }
    return NULL;
}

static bool is_team(const ls_column *column) {
    return column->size == 1 && column->hint && strncmp(column->hint, "team", 4) == 0 &&
           (!column->hint[4] || column->hint[4] == ' ');
}

// The column that says whose each row is: a seat's by LS_OWNER, or else a team's by its hint.
static const uint8_t *owners_of(const ls_frame_table *table, bool *by_team) {
    const uint8_t *teams = NULL;
    *by_team = false;
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        for (uint32_t column = 0; column < component->layout->column_count; column++) {
            if (component->layout->columns[column].member->is_owner)
                return component->columns[column];
            if (is_team(&component->layout->columns[column]))
                teams = component->columns[column];
        }
    }
    *by_team = true;
    return teams;
}

static bool has_owners(const ls_frame_table *table) {
    bool by_team = false;
    return owners_of(table, &by_team) != NULL;
}

static bool any_table(const ls_frame_table *table LS_UNUSED) { return true; }

static ls_entity draw_entity(const ls_frame *frame, uint64_t *state) {
    uint32_t row = 0;
    const ls_frame_table *table = draw_row(frame, any_table, state, &row);
    return table ? ls_frame_u64(frame, table->entities, row) : LS_NO_ENTITY;
}

// Some of the seat's own entities, or failing that, some of anyone's.
static uint32_t draw_group(const ls_frame *frame, ls_player seat, uint64_t *state,
                           ls_entity group[MOST_OWNED]) {
    uint32_t count = 0, first = 0;
    for (uint32_t search = 0; search < SEARCHES && !count; search++) {
        const ls_frame_table *table = draw_row(frame, has_owners, state, &first);
        if (!table)
            break;
        bool by_team = false;
        const uint8_t *owners = owners_of(table, &by_team);
        uint8_t own = by_team && seat < frame->seat_count ? frame->seats[seat].team : seat;
        for (uint32_t i = 0; i < ls_min_u32(table->rows, ROWS_A_SEARCH) && count < MOST_OWNED;
             i++) {
            uint32_t row = (first + i) % table->rows;
            if (owners[row] == own)
                group[count++] = ls_frame_u64(frame, table->entities, row);
        }
    }
    if (!count && frame->table_count)
        for (; count < SEARCHES; count++)
            group[count] = draw_entity(frame, state);
    return count;
}

// ---- Values.

static void draw_near_zero(const ls_column *column, uint64_t *state, uint8_t *packed) {
    ls_kind kind = column->member->kind;
    int64_t reach = kind == LS_KIND_FIXED ? NEAR_ZERO << 16 : NEAR_ZERO;
    int64_t value = below(state, (uint32_t)(2 * reach + 1));
    ls_scalar_store(kind, packed + column->offset, ls_kind_is_signed(kind) ? value - reach : value);
}

static void draw_value(const ls_layout *layout, ls_world *world, ls_player seat, uint64_t *state,
                       uint8_t *packed) {
    ls_entity group[MOST_OWNED];
    const ls_frame *frame = layout->content & LS_HAS_ENTITIES ? ls_world_frame(world) : NULL;
    uint32_t group_size = frame ? draw_group(frame, seat, state, group) : 0;
    ls_value_random(layout, state, group, group_size, packed);

    bool wild = below(state, 16) == 0;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        const ls_member *member = column->member;
        if (member->shape != LS_SHAPE_SINGLE)
            continue;
        // A list is a selection, but a lone entity is as likely to be a target.
        if (member->kind == LS_KIND_ENTITY && frame && below(state, 2))
            ls_store_le(packed + column->offset, draw_entity(frame, state), sizeof(ls_entity));
        else if (!wild && !member->has_range && member->kind >= LS_KIND_I32 &&
                 member->kind <= LS_KIND_FIXED)
            draw_near_zero(column, state, packed);
    }
}

static bool is_key(const ls_member *member) {
    return member->kind <= LS_KIND_FIXED &&
           (uint64_t)member->most - (uint64_t)member->least < MOST_VALUES_OF_A_KEY;
}

static void add(ls_inputs *inputs, ls_input input) {
    bool accepted = ls_inputs_add(inputs, &input, NULL);
    LS_ASSERT(accepted);
}

static void hold(const ls_bots *bots, ls_world *world, ls_player seat, uint64_t *state,
                 ls_inputs *inputs) {
    const ls_layout *layout = bots->schema->input;
    uint8_t value[LS_MAX_HELD_BYTES], keys[LS_MAX_HELD_BYTES];
    uint64_t spell = (ls_world_tick(world) + seat) / TICKS_A_KEY_IS_HELD;
    uint64_t key_state = ls_mix_in(ls_mix_in(~bots->seed, spell), seat);
    draw_value(layout, world, seat, state, value);
    ls_value_random(layout, &key_state, NULL, 0, keys);
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        if (is_key(column->member))
            memcpy(value + column->offset, keys + column->offset, column->size);
    }
    add(inputs, (ls_input){LS_INPUT_HELD, seat, .value = {value, layout->size}});
}

static void give_order(const ls_bots *bots, ls_world *world, ls_player seat, uint64_t *state,
                       ls_inputs *inputs) {
    const ls_layout *layout = &bots->schema->types[bots->orders[below(state, bots->order_count)]];
    uint8_t value[LS_MAX_INPUT_BYTES];
    draw_value(layout, world, seat, state, value);
    add(inputs, (ls_input){LS_INPUT_ORDER, seat, layout->id, .value = {value, layout->size}});
}

static bool is_seated(const ls_world *world, ls_player player) {
    const ls_seat *seat = ls_world_seat(world, player);
    return seat && seat->occupied;
}

static void join(const ls_bots *bots, ls_world *world, ls_player seat, uint64_t *state,
                 ls_inputs *inputs) {
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    int size = snprintf(name, sizeof name, "bot %d", seat);
    uint8_t value[LS_MAX_JOIN_BYTES];
    ls_join given = {{(uint8_t *)name, (size_t)size}, LS_DEFAULT_TEAM, bots->schema->join, value};
    if (given.layout)
        draw_value(given.layout, world, seat, state, value);
    bool accepted = ls_inputs_add_join(inputs, seat, &given, NULL);
    LS_ASSERT(accepted);
}

void ls_bots_fill(ls_bots *bots, ls_world *world, ls_inputs *inputs) {
    uint64_t state = ls_mix_in(bots->seed, ls_world_tick(world));
    for (ls_player seat = 0; seat < bots->count; seat++) {
        // A bot that the game removes comes back as a new player.
        bool removed = ls_world_removal(world, seat) != LS_REMOVAL_NONE;
        if (removed)
            add(inputs, (ls_input){.kind = LS_INPUT_LEAVE, .player = seat});
        if (removed || !is_seated(world, seat))
            join(bots, world, seat, &state, inputs);
    }
    // Held inputs stand together, which a recording codes best.
    for (ls_player seat = 0; seat < bots->count && bots->schema->input; seat++)
        hold(bots, world, seat, &state, inputs);
    for (ls_player seat = 0; seat < bots->count && bots->order_count; seat++)
        if (below(&state, TICKS_BETWEEN_ORDERS) == 0 && is_seated(world, seat))
            give_order(bots, world, seat, &state, inputs);
}
