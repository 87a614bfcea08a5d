// The inputs of a predicted tick. The player's own are known. Another player is taken to give no
// order, and to hold what they last held, unless a field says that it decays.
#include "base/hash.h"
#include "prediction/internal.h"
#include "schema/input_list.h"

static bool is_quantity(const ls_member *member) {
    return member->shape <= LS_SHAPE_ARRAY && !member->name_count &&
           (ls_kind_is_integer(member->kind) || ls_kind_is_float(member->kind));
}

// `share` of the way from the default to the value, rounded toward the default.
static int64_t decayed(ls_kind kind, int64_t value, int64_t initial, double share) {
    if (ls_kind_is_float(kind)) {
        double rest = ls_float_value(kind, initial);
        return ls_float_bits(kind, rest + (ls_float_value(kind, value) - rest) * share);
    }
    bool above = ls_kind_is_signed(kind) ? value > initial : (uint64_t)value > (uint64_t)initial;
    uint64_t from = (uint64_t)value, to = (uint64_t)initial;
    uint64_t left = (uint64_t)((double)(above ? from - to : to - from) * share);
    return (int64_t)(above ? to + left : to - left);
}

static void decay(const ls_layout *input, uint8_t *held, uint64_t ticks) {
    for (const ls_column *column = input->columns; column < input->columns + input->column_count;
         column++) {
        const ls_member *member = column->member;
        uint8_t *field = held + column->offset;
        const uint8_t *initial = input->defaults + column->offset;
        if (!column->decay_ticks)
            continue;
        if (ticks >= column->decay_ticks) {
            memcpy(field, initial, column->size);
            continue;
        }
        double share = 1 - (double)ticks / column->decay_ticks;
        for (uint32_t at = 0; is_quantity(member) && at < column->size; at += member->element_size)
            ls_scalar_store(member->kind, field + at,
                            decayed(member->kind, ls_scalar_load(member->kind, field + at),
                                    ls_scalar_load(member->kind, initial + at), share));
    }
}

// Like the room, it lists a held input only when that changes.
static void hold(ls_prediction *self, ls_player player, const uint8_t *held) {
    const uint8_t *so_far = ls_world_held(self->present, player);
    uint32_t size = self->table.schema->input->size;
    if (so_far && memcmp(so_far, held, size) != 0)
        (void)ls_inputs_add(
            self->inputs,
            &(ls_input){.kind = LS_INPUT_HELD, .player = player, .value = {held, size}}, NULL);
}

static void add_own_inputs(ls_prediction *self, ls_player player, uint64_t tick) {
    if (self->table.schema->input)
        hold(self, player, ls_session_held_at(self->session, tick));
    uint64_t applied = self->status->last_order;
    self->last_order = ls_max_u64(self->last_order, applied);
    while (ls_world_seat(self->present, player)->occupied) {
        uint32_t index = (uint32_t)(self->last_order - applied);
        const ls_layout *type;
        const uint8_t *order = ls_session_pending_order(self->session, index, &type);
        if (!order || ls_session_pending_order_tick(self->session, index) > tick)
            return;
        ls_input input = {
            LS_INPUT_ORDER, player, type->id, ++self->last_order, {order, type->size}};
        (void)ls_inputs_add(self->inputs, &input, NULL);
    }
}

static void guess_held(ls_prediction *self, ls_player player, uint64_t tick) {
    const ls_world *confirmed = ls_session_world(self->session);
    const uint8_t *last = ls_world_held(confirmed, player);
    if (!last)
        return;
    uint8_t held[LS_MAX_HELD_BYTES];
    const ls_layout *input = self->table.schema->input;
    decay(input, memcpy(held, last, input->size), tick - ls_world_tick(confirmed));
    hold(self, player, held);
}

void ls_guess_inputs(ls_prediction *self) {
    uint64_t tick = ls_world_tick(self->present) + 1;
    ls_inputs_clear(self->inputs);
    // By seat, as the room seals them, so that equal inputs give equal lists.
    uint32_t own = (uint32_t)self->status->player;
    uint32_t guessed = !self->is_thin && self->others_decay ? self->table.schema->max_players : 0;
    for (uint32_t player = 0; player < ls_min_u32(own, guessed); player++)
        guess_held(self, (ls_player)player, tick);
    if (own < self->table.schema->max_players)
        add_own_inputs(self, (ls_player)own, tick);
    for (uint32_t player = own + 1; own < guessed && player < guessed; player++)
        guess_held(self, (ls_player)player, tick);
}

uint64_t ls_hash_inputs(ls_prediction *self, const ls_inputs *inputs) {
    self->scratch.size = 0;
    ls_inputs_encode(inputs, &self->scratch);
    return ls_hash(self->scratch.data, self->scratch.size);
}
