#include "room/player_inputs.h"

#include "message/rewind.h"
#include "schema/values.h"

enum {
    MAX_WAITING_CHANGES = 256,
    // Past this many, the oldest presses and releases are merged, so that the delay has a bound.
    MAX_BUTTON_BACKLOG = 64,
    // A tick takes no further order from a player after this much.
    ORDER_BYTES_PER_TICK = 64 << 10
};

void ls_player_inputs_start(ls_player_inputs *player, const ls_schema *schema, const uint8_t *held,
                            uint64_t last_order) {
    player->schema = schema;
    player->sealed_order = last_order;
    ls_player_inputs_release(player, false);
    if (schema->input)
        memcpy(player->sealed, held ? held : schema->input->defaults, schema->input->size);
}

void ls_player_inputs_release(ls_player_inputs *player, bool keep_orders) {
    ls_fifo_clear(&player->changes);
    if (!keep_orders) {
        ls_fifo_clear(&player->orders);
        player->newest_order = player->sealed_order;
    }
    player->newest_change = player->sealed_change = 0;
    player->through_tick = player->promised_order = 0;
    player->button_changes = 0;
    const ls_layout *input = player->schema ? player->schema->input : NULL;
    if (input) {
        memcpy(player->wanted, input->defaults, input->size);
        player->newest_buttons = ls_buttons_of(input, input->defaults);
    }
}

bool ls_player_inputs_report(ls_player_inputs *player, const ls_report *report,
                             ls_tick_window window, uint64_t *late, ls_error *error) {
    const ls_layout *layout = player->schema->input;
    if (report->change_count && !layout)
        return LS_FAIL(error, LS_ERROR_INVALID, "this game has no held input");
    for (uint32_t i = 0; i < report->change_count; i++) {
        const ls_held_change *change = &report->changes[i];
        uint64_t sequence = report->first_held + i;
        // A change that finds the queue full is not marked as taken, so a later report brings it
        // again.
        if (sequence <= player->newest_change || player->changes.count == MAX_WAITING_CHANGES)
            continue;
        if (!ls_value_check(layout, change->value, LS_CHECK_RANGES, error))
            return LS_FAIL_WITHIN(error, "the held input");
        *late += change->tick && change->tick < window.next;
        player->newest_change = sequence;
        // What a player presses in a waiting or paused room is not played back when it starts.
        ls_buttons buttons = ls_buttons_of(layout, change->value);
        ls_queued head = {.number = sequence,
                          .when = ls_min_u64(change->tick, window.last),
                          .kind = window.running && buttons != player->newest_buttons};
        player->newest_buttons = buttons;
        player->button_changes += head.kind;
        ls_fifo_push(&player->changes, head, (ls_bytes){change->value, layout->size});
    }
    // A copy that would skip an order waits for the reliable ones before it.
    for (uint32_t i = 0; i < report->copy_count; i++)
        if (report->copies[i].sequence == player->newest_order + 1 &&
            !ls_player_inputs_order(player, &report->copies[i], window, error))
            return false;
    if (report->through_tick > player->through_tick) {
        player->through_tick = report->through_tick;
        player->promised_order = report->last_order;
    }
    return true;
}

bool ls_player_inputs_order(ls_player_inputs *player, const ls_sent_order *order,
                            ls_tick_window window, ls_error *error) {
    const ls_schema *schema = player->schema;
    uint32_t type = order->type;
    ls_bytes value = order->value;
    if (type >= schema->type_count || schema->types[type].role != LS_ROLE_ORDER)
        return LS_FAIL(error, LS_ERROR_INVALID, "type %u is not an order of this game", type);
    const ls_layout *layout = &schema->types[type];
    if (value.size > layout->size)
        return LS_FAIL(error, LS_ERROR_INVALID, "the order %s has %u bytes, not %zu", layout->name,
                       layout->size, value.size);
    uint8_t whole[LS_MAX_INPUT_BYTES];
    memcpy(whole, value.data, value.size);
    memset(whole + value.size, 0, layout->size - value.size);
    value = (ls_bytes){whole, layout->size};
    if (!ls_value_check(layout, value.data, LS_CHECK_RANGES, error))
        return LS_FAIL_WITHIN(error, "an order");
    if (order->sequence <= player->newest_order)
        return true;
    if (player->orders.count == LS_ORDER_WINDOW ||
        player->orders.bytes + value.size > LS_ORDER_WINDOW_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "over %d orders, or %d bytes of them, are waiting",
                       LS_ORDER_WINDOW, LS_ORDER_WINDOW_BYTES);
    player->newest_order = order->sequence;
    ls_queued head = {order->sequence, ls_min_u64(order->tick, window.last), type, 0};
    ls_fifo_push(&player->orders, head, value);
    return true;
}

bool ls_player_inputs_complete(const ls_player_inputs *player, uint64_t tick) {
    return player->through_tick >= tick && player->newest_order >= player->promised_order;
}

static void seal_held(ls_player_inputs *player, ls_player seat, uint64_t tick, ls_inputs *inputs) {
    const ls_layout *layout = player->schema->input;
    uint32_t size = layout->size;
    ls_buttons changed = 0; // By the changes that this tick has taken.
    uint64_t aimed = tick;
    const ls_queued *change;
    while ((change = ls_fifo_first(&player->changes)) && change->when <= tick) {
        if (change->kind) {
            ls_buttons changing = ls_buttons_of(layout, player->wanted) ^
                                  ls_buttons_of(layout, ls_queued_bytes(change).data);
            if ((changed & changing) && player->button_changes <= MAX_BUTTON_BACKLOG)
                break;
            changed ^= changing;
            player->button_changes--;
        }
        memcpy(player->wanted, ls_queued_bytes(change).data, size);
        player->sealed_change = change->number;
        aimed = change->when;
        ls_fifo_pop(&player->changes);
    }
    // A late change rewinds further in this tick only. The next has the value that its client
    // expects, and may have predicted with.
    uint8_t held[LS_MAX_HELD_BYTES];
    memcpy(held, player->wanted, size);
    ls_rewind_move(layout, held, aimed, tick);
    if (player->silent)
        memcpy(held, layout->defaults, size);
    if (!memcmp(held, player->sealed, size))
        return;
    memcpy(player->sealed, held, size);
    ls_input input = {.kind = LS_INPUT_HELD, .player = seat, .value = {player->sealed, size}};
    LS_ASSERT(ls_inputs_add(inputs, &input, NULL));
}

bool ls_player_inputs_seal(ls_player_inputs *player, ls_player seat, uint64_t tick,
                           uint32_t order_budget, ls_inputs *inputs) {
    if (player->schema->input)
        seal_held(player, seat, tick, inputs);
    size_t bytes = 0;
    ls_queued *order;
    for (uint32_t taken = 0; (order = ls_fifo_first(&player->orders)) && order->when <= tick;
         taken++) {
        if (taken == order_budget || bytes >= ORDER_BYTES_PER_TICK)
            return false;
        // Each order applies once, in sequence: repeats were dropped on arrival.
        LS_ASSERT(order->number > player->sealed_order && order->number <= player->newest_order);
        ls_rewind_move(&player->schema->types[order->kind], ls_queued_data(order), order->when,
                       tick);
        ls_input input = {LS_INPUT_ORDER, seat, (uint16_t)order->kind, order->number,
                          ls_queued_bytes(order)};
        LS_ASSERT(ls_inputs_add(inputs, &input, NULL));
        bytes += order->size;
        player->sealed_order = order->number;
        ls_fifo_pop(&player->orders);
    }
    return true;
}
