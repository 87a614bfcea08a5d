#include "sim/seats.h"

#include "base/memory.h"
#include "base/module_abi.h"
#include "schema/input_list.h"
#include "sim/call.h"
#include "sim/jobs.h"
#include <inttypes.h>

// NULL is the defaults.
static void hold(ls_seats *seats, const ls_layout *input, uint32_t player, const uint8_t *packed) {
    if (!input)
        return;
    packed = packed ? packed : input->defaults;
    memcpy(seats->held + (size_t)player * input->size, packed, input->size);
    ls_value_unpack(input, packed, seats->held_native + (size_t)player * input->native_size);
}

void ls_seats_init(ls_seats *seats, const ls_schema *schema) {
    const ls_layout *input = schema->input;
    seats->seats = ls_allocate(schema->max_players, sizeof *seats->seats);
    seats->held = ls_allocate(schema->max_players, ls_held_size(schema));
    seats->held_native = ls_allocate(schema->max_players, input ? input->native_size : 0);
    seats->changed = true;
}

void ls_seats_free(ls_seats *seats) {
    ls_free(seats->seats);
    ls_free(seats->held);
    ls_free(seats->held_native);
}

void ls_seats_take_removals(ls_seats *seats) {
    if (LS_LIKELY(!atomic_load_explicit(&seats->has_removals, memory_order_relaxed)))
        return;
    atomic_store(&seats->has_removals, false);
    seats->changed = true;
    for (uint32_t player = 0; player < seats->count; player++) {
        unsigned asked = atomic_exchange(&seats->removals[player], 0);
        ls_seat_status *status = &seats->statuses[player];
        if (asked && status->removal != LS_REMOVAL_BAR)
            status->removal = asked >> LS_REMOVAL_BAR ? LS_REMOVAL_BAR : LS_REMOVAL_KICK;
    }
}

void ls_seats_restore(ls_seats *seats, const ls_frame *frame) {
    const ls_layout *input = frame->schema->input;
    ls_seats_take_removals(seats); // A failed tick may have left some.
    memset(seats->statuses, 0, sizeof seats->statuses);
    seats->count = frame->seat_count;
    seats->changed = true;
    for (uint32_t player = 0; player < seats->count; player++) {
        seats->seats[player] = frame->seats[player];
        seats->statuses[player] = frame->seat_statuses[player];
        hold(seats, input, player, input ? frame->held + (size_t)player * input->size : NULL);
    }
}

const ls_seat *ls_world_seat(const ls_world *world, ls_player player) {
    ls_require_own_release(world);
    static const ls_seat never_joined;
    return player < world->seats.count ? &world->seats.seats[player] : &never_joined;
}

bool ls_world_link_lost(const ls_world *world, ls_player player) {
    ls_require_own_release(world);
    return player < world->seats.count && world->seats.statuses[player].link_lost;
}

ls_removal ls_world_removal(const ls_world *world, ls_player player) {
    ls_require_own_release(world);
    return player < world->seats.count ? (ls_removal)world->seats.statuses[player].removal
                                       : LS_REMOVAL_NONE;
}

// The seats as the inputs so far would leave them.
typedef struct expected_seats {
    bool known[LS_MAX_PLAYERS], occupied[LS_MAX_PLAYERS], link_lost[LS_MAX_PLAYERS];
    uint64_t last_order[LS_MAX_PLAYERS];
} expected_seats;

static bool check_link(const ls_schema *schema, const ls_input *input, bool *lost,
                       ls_error *error) {
    if (!schema->tracks_links)
        return LS_FAIL(error, LS_ERROR_INVALID, "`%s` has no link hook", schema->game);
    if (*lost == !input->subject)
        return LS_FAIL(error, LS_ERROR_INVALID, "the link of player %u is %s", input->player,
                       *lost ? "already lost" : "not lost");
    *lost = !input->subject;
    return true;
}

static bool check_player_input(const ls_world *world, expected_seats *seats, const ls_input *input,
                               ls_error *error) {
    ls_player player = input->player;
    if (player >= world->schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game has %u seats, so there is no player %u",
                       world->schema->max_players, player);
    if (!seats->known[player]) {
        seats->known[player] = true;
        seats->occupied[player] = ls_world_seat(world, player)->occupied;
        seats->link_lost[player] = ls_world_link_lost(world, player);
        seats->last_order[player] = ls_world_seat(world, player)->last_order;
    }
    bool joins = ls_input_is_join(input->kind);
    if (seats->occupied[player] == joins)
        return LS_FAIL(error, LS_ERROR_INVALID, "player %u has %s", player,
                       joins ? "already joined" : "not joined");
    seats->occupied[player] = input->kind != LS_INPUT_LEAVE;
    if (joins) {
        seats->last_order[player] = 0;
        seats->link_lost[player] = false;
        ls_join join = ls_join_of(world->schema, input);
        return ls_join_check(world->schema, &join, error);
    }
    if (input->kind == LS_INPUT_LINK)
        return check_link(world->schema, input, &seats->link_lost[player], error);
    if (input->kind != LS_INPUT_ORDER)
        return true;
    uint64_t last = seats->last_order[player];
    seats->last_order[player] = input->number ? input->number : last + 1;
    return seats->last_order[player] > last ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "order %" PRIu64 " of player %u does not follow order %" PRIu64, input->number,
                   player, last);
}

bool ls_world_check_inputs(const ls_world *world, const ls_inputs *inputs, ls_error *error) {
    if (!ls_expect_changeable(world, error))
        return false;
    if (world->store.ended)
        return LS_FAIL(error, LS_ERROR_INVALID, "the match ended at tick %" PRIu64, world->tick);
    if (world->tick == UINT64_MAX)
        return LS_FAIL(error, LS_ERROR_INVALID, "the tick cannot be counted any higher");
    uint32_t count = ls_inputs_count(inputs);
    if (!count)
        return true;
    if (ls_inputs_schema(inputs)->fingerprint != world->schema->fingerprint)
        return LS_FAIL(error, LS_ERROR_INVALID, "the inputs were made for another game's schema");
    expected_seats seats;
    memset(seats.known, 0, sizeof seats.known);
    for (uint32_t i = 0; i < count; i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if ((ls_input_has_player(input.kind) &&
             !check_player_input(world, &seats, &input, error)) ||
            (ls_input_decides_job(input.kind) && !ls_job_check_decision(world, inputs, i, error)))
            return LS_FAIL_WITHIN(error, "tick %" PRIu64, world->tick + 1);
    }
    return true;
}

// Orders are there before any hook runs, so a hook sees all of its tick's.
static void unpack_orders(ls_world *world, const ls_inputs *inputs) {
    ls_seats *seats = &world->seats;
    uint32_t count = ls_inputs_count(inputs);
    uint64_t sequences[LS_MAX_PLAYERS];
    for (uint32_t player = 0; count && player < seats->count; player++)
        sequences[player] = seats->seats[player].last_order;
    for (uint32_t i = 0; i < count; i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (ls_input_is_join(input.kind))
            sequences[input.player] = 0;
        if (input.kind != LS_INPUT_ORDER)
            continue;
        sequences[input.player] = input.number ? input.number : sequences[input.player] + 1;
        if (!seats->order_count)
            seats->orders = ls_arena_take(&world->plans, (count - i) * sizeof *seats->orders);
        const ls_layout *layout = &world->schema->types[input.subject];
        void *value = ls_arena_take(&world->plans, ls_max_u32(layout->native_size, 1));
        ls_value_unpack(layout, input.value.data, value);
        ls_order *order = &seats->orders[seats->order_count++];
        *order = (ls_order){
            {layout->type, value}, sequences[input.player], seats->order_count, input.player};
    }
}

static void run_hook(ls_world *world, ls_hook hook, ls_player player, uint32_t number) {
    ls_game game = ls_game_widened(world->game);
    void (*function)(ls_context *, ls_player) = hook == LS_HOOK_JOIN ? game.join : game.leave;
    if ((hook != LS_HOOK_LINK && !function) || world->is_view || !ls_world_tick_ok(world))
        return;
    ls_call *call = ls_call_open(world, ls_schedule_hook(&world->schedule, hook), 0, number);
    ls_before_game_code(world);
    if (hook == LS_HOOK_LINK)
        game.link(&call->cx, player, !ls_world_link_lost(world, player));
    else
        function(&call->cx, player);
    // Play its commands now, so that a leave in the same tick finds what the join spawned.
    if (call->commands.segment)
        ls_api_play_now(&call->cx);
    ls_call_close(call);
}

static void join(ls_world *world, const ls_input *input, uint32_t number) {
    ls_seats *seats = &world->seats;
    for (; seats->count <= input->player; seats->count++) {
        seats->seats[seats->count] = (ls_seat){0};
        hold(seats, world->schema->input, seats->count, NULL);
    }
    ls_seat *seat = &seats->seats[input->player];
    const ls_schema *schema = world->schema;
    ls_join given = ls_join_of(schema, input);
    *seat = (ls_seat){.occupancy = seat->occupancy + 1, .occupied = true, .team = input->player};
    if (schema->teams)
        seat->team = (uint8_t)(given.team == LS_DEFAULT_TEAM ? input->player % schema->teams
                                                             : (uint32_t)given.team);
    if (given.name.size)
        memcpy(seat->name, given.name.data, given.name.size);
    if (schema->join) {
        void *value = ls_arena_take(&world->plans, ls_max_u32(schema->join->native_size, 1));
        ls_value_unpack(schema->join, given.layout ? given.value : schema->join->defaults, value);
        seats->join_value = value;
    }
    run_hook(world, LS_HOOK_JOIN, input->player, number);
}

static void leave(ls_world *world, ls_player player, uint32_t number) {
    run_hook(world, LS_HOOK_LEAVE, player, number);
    ls_seat *seat = &world->seats.seats[player];
    seat->occupied = false;
    world->seats.statuses[player] = (ls_seat_status){0};
    atomic_store(&world->seats.removals[player], 0);
    memset(seat->name, 0, sizeof seat->name);
    hold(&world->seats, world->schema->input, player, NULL);
}

void ls_apply_inputs(ls_world *world, const ls_inputs *inputs) {
    const ls_schema *schema = world->schema;
    ls_seats *seats = &world->seats;
    unpack_orders(world, inputs);
    // The number affects provisional handles, which a game may use to seed random numbers. So it
    // counts only inputs with hooks: an input that changes nothing must not change it.
    uint32_t hook_number = 0;
    for (uint32_t i = 0, count = ls_inputs_count(inputs); i < count; i++) {
        ls_input input = ls_inputs_at(inputs, i);
        seats->changed = true;
        switch (input.kind) {
        case LS_INPUT_JOIN:
        case LS_INPUT_JOIN_WITH:
            join(world, &input, hook_number++);
            break;
        case LS_INPUT_LINK:
            seats->statuses[input.player].link_lost = !input.subject;
            run_hook(world, LS_HOOK_LINK, input.player, hook_number++);
            break;
        case LS_INPUT_LEAVE:
            leave(world, input.player, hook_number++);
            break;
        case LS_INPUT_HELD:
            hold(seats, schema->input, input.player, input.value.data);
            break;
        case LS_INPUT_ORDER:
            seats->seats[input.player].last_order =
                input.number ? input.number : seats->seats[input.player].last_order + 1;
            break;
        case LS_INPUT_SETTINGS:
            ls_value_unpack(schema->settings, input.value.data,
                            ls_store_open_singleton(&world->store, schema->settings));
            break;
        case LS_INPUT_POLICY:
            world->policy = (ls_policy)input.subject;
            break;
        default:
            ls_job_decide(world, &input);
        }
    }
}
