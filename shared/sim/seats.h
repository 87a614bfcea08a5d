// The players' seats and held inputs, and how a tick's inputs are applied.
#ifndef LS_SIM_SEATS_H
#define LS_SIM_SEATS_H

#include "schema/frame.h"
#include <lockstep/world.h>
#include <stdatomic.h>

typedef struct ls_seats {
    ls_seat *seats;
    ls_seat_status statuses[LS_MAX_PLAYERS];
    uint8_t *held, *held_native; // Packed for hashing and saving, and as C structs for the game.
    uint32_t count;              // One past the highest seat ever joined.
    bool changed;                // `digest` is out of date.
    uint64_t digest;
    ls_order *orders; // Of the tick under way.
    uint32_t order_count;
    const void *join_value; // As a C struct, while the join hook runs.
    // By seat, a bit for each ls_removal that was asked for since the last playback point.
    // Parallel batches may set them in any order.
    atomic_uchar removals[LS_MAX_PLAYERS];
    atomic_bool has_removals;
} ls_seats;

void ls_seats_init(ls_seats *seats, const ls_schema *schema);
void ls_seats_free(ls_seats *seats);
void ls_seats_restore(ls_seats *seats, const ls_frame *frame);

// For inputs that have passed ls_world_check_inputs. Runs the join, leave and link hooks.
void ls_apply_inputs(ls_world *world, const ls_inputs *inputs);
// Moves `removals` into the statuses. No game code may be running.
void ls_seats_take_removals(ls_seats *seats);

#endif
