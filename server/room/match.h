// A live match: its seats, the sealing of each tick's inputs, and the step.
#ifndef LS_ROOM_MATCH_H
#define LS_ROOM_MATCH_H

#include "room/internal.h"

typedef enum ls_tenure {
    LS_TENURE_FREE,
    LS_TENURE_JOINING, // The join is an input of the next tick.
    LS_TENURE_SEATED,
    LS_TENURE_LEAVING // The leave follows the last of its orders.
} ls_tenure;

typedef struct ls_occupant {
    ls_tenure tenure;
    ls_guest *guest; // NULL while the seat waits for its resume token.
    uint64_t lost_ns;
    bool lagging, throttled;
    bool saw_end;
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    ls_player_inputs inputs;
    ls_fifo notices; // Recent messages by tick, which a lost link may have swallowed.
    bool thin;
} ls_occupant;

struct ls_match {
    ls_room *room;
    ls_world *world;
    ls_inputs *inputs;
    ls_recording_sink sink; // All zeros without one.
    uint8_t *settings;      // Packed, as they will be from the next tick.
    bool settings_changed;
    uint64_t origin_ns, ticks_since_origin;
    bool waited;
    uint64_t awaits_absent_until_ns; // After the end.
    ls_occupant *seats;              // Those ever taken.
    uint32_t seat_count, seat_capacity;
};

// ---- match.c

// Takes the world.
ls_match *ls_match_create(ls_room *room, ls_world *world);
void ls_match_destroy(ls_match *match);
void ls_match_record(ls_match *match, const ls_recording_sink *sink);
// The next tick is due one period from now.
void ls_match_restart_clock(ls_match *match);
uint64_t ls_match_advance(ls_match *match);
ls_tick_window ls_match_window(const ls_match *match);
bool ls_match_set(ls_match *match, const char *key, const char *text, ls_error *error);

// ---- occupants.c

// Takes over the seats that the world has.
void ls_occupants_restore(ls_match *match);
// LS_NO_SEAT if the room is full.
int32_t ls_occupant_take(ls_match *match, const char *name);
// LS_NO_SEAT unless the token is that of a seat's present occupant.
int32_t ls_occupant_claim(const ls_match *match, ls_bytes token);
void ls_occupant_attach(ls_match *match, ls_guest *guest);
void ls_occupant_send_token(ls_match *match, const ls_guest *guest);
// The guest has gone for this reason, which decides whether its seat is held.
void ls_occupant_detach(ls_match *match, const ls_guest *guest, ls_bye_code code,
                        const char *reason);
void ls_occupant_give_up(ls_match *match, ls_player player, bool keep_orders, const char *reason);
// Gives up the seats that have been held for too long.
void ls_occupants_expire(ls_match *match);
// Whether a player who was away at the end may yet come back for the result.
bool ls_occupants_awaited(const ls_match *match);
uint32_t ls_occupants_taken(const ls_match *match);

#endif
