// What one player has sent and the match has not yet sealed.
#ifndef LS_ROOM_PLAYER_INPUTS_H
#define LS_ROOM_PLAYER_INPUTS_H

#include "message/buttons.h"
#include "message/datagram.h"
#include "message/fifo.h"
#include "message/message.h"
#include "schema/input_list.h"

typedef struct ls_player_inputs {
    const ls_schema *schema;
    // `number` is the sequence, and `when` the tick. A change's `kind` is 1 if it pressed or
    // released a button while the match ran.
    ls_fifo changes, orders;
    uint32_t button_changes;   // How many of those are waiting.
    ls_buttons newest_buttons; // After the last change.
    uint64_t newest_change, sealed_change, newest_order, sealed_order;
    // The client has promised that it will aim nothing more at `through_tick` or before, and that
    // `promised_order` is the last order that it aimed there.
    uint64_t through_tick, promised_order;
    bool silent; // The defaults stand in for `wanted` until the player is heard again.
    uint8_t wanted[LS_MAX_HELD_BYTES], sealed[LS_MAX_HELD_BYTES];
} ls_player_inputs;

// The ticks that an input may be aimed at. One aimed outside them is moved inside.
typedef struct ls_tick_window {
    uint64_t next, last;
    bool running;
} ls_tick_window;

// `held` is what the world holds for the seat, or NULL for the defaults.
void ls_player_inputs_start(ls_player_inputs *player, const ls_schema *schema, const uint8_t *held,
                            uint64_t last_order);
// For a lost connection: the held input returns to its defaults, and unsealed inputs are dropped,
// since the client sends them again. Orders may be kept, for a player who leaves. Releases all
// other memory.
void ls_player_inputs_release(ls_player_inputs *player, bool keep_orders);

// Adds the number of changes that came after their tick to `*late`.
bool ls_player_inputs_report(ls_player_inputs *player, const ls_report *report,
                             ls_tick_window window, uint64_t *late, ls_error *error);
// An order that was taken before is ignored.
bool ls_player_inputs_order(ls_player_inputs *player, const ls_sent_order *order,
                            ls_tick_window window, ls_error *error);

bool ls_player_inputs_complete(const ls_player_inputs *player, uint64_t tick);

// Moves the inputs that are due by `tick` into `inputs`. False if the budget left orders waiting.
bool ls_player_inputs_seal(ls_player_inputs *player, ls_player seat, uint64_t tick,
                           uint32_t order_budget, ls_inputs *inputs);

#endif
