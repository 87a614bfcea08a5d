// A live match: its seats, the sealing of each tick's inputs, and the step.
#ifndef LS_ROOM_MATCH_H
#define LS_ROOM_MATCH_H

#include "room/internal.h"

typedef enum ls_player_slot_state {
    LS_PLAYER_SLOT_FREE,
    LS_PLAYER_SLOT_JOINING, // The join is an input of the next tick.
    LS_PLAYER_SLOT_SEATED,
    LS_PLAYER_SLOT_LEAVING // The leave follows the last of its orders.
} ls_player_slot_state;

typedef struct ls_player_slot {
    ls_player_slot_state state;
    ls_room_client *client; // NULL while the seat waits for its resume token.
    uint64_t lost_ns;
    bool lagging, throttled;
    bool saw_end;
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    ls_player_inputs inputs;
    ls_fifo notices; // Recent messages by tick, which a lost link may have swallowed.
    bool thin;
} ls_player_slot;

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
    ls_player_slot *slots;           // Those ever taken.
    uint32_t slot_count, slot_capacity;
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

// ---- player_slots.c

// Takes over the seats that the world has.
void ls_player_slots_restore(ls_match *match);
// LS_NO_SEAT if the room is full.
int32_t ls_player_slot_take(ls_match *match, const char *name);
// LS_NO_SEAT unless the token is that of a seat's present player.
int32_t ls_player_slot_claim(const ls_match *match, ls_bytes token);
void ls_player_slot_attach(ls_match *match, ls_room_client *client);
void ls_player_slot_send_token(ls_match *match, const ls_room_client *client);
// The client has gone for this reason, which decides whether its seat is held.
void ls_player_slot_detach(ls_match *match, const ls_room_client *client, ls_bye_code code,
                           const char *reason);
void ls_player_slot_give_up(ls_match *match, ls_player player, bool keep_orders,
                            const char *reason);
// Gives up the seats that have been held for too long.
void ls_player_slots_expire(ls_match *match);
// Whether a player who was away at the end may yet come back for the result.
bool ls_player_slots_awaited(const ls_match *match);
uint32_t ls_player_slots_taken(const ls_match *match);

#endif
