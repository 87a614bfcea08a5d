// A live match: its player slots, the sealing of each tick's inputs, and the step. A seat is the
// world's record of a player. A player slot is what the room keeps for that seat outside the world.
#ifndef LS_ROOM_MATCH_H
#define LS_ROOM_MATCH_H

#include "room/internal.h"

typedef enum ls_player_slot_state {
    LS_PLAYER_SLOT_FREE,
    LS_PLAYER_SLOT_JOINING, // The join is an input of the next tick.
    LS_PLAYER_SLOT_SEATED,
    LS_PLAYER_SLOT_LEAVING // The leave is sealed after the last of its orders.
} ls_player_slot_state;

typedef struct ls_player_slot {
    ls_player_slot_state state;
    ls_room_client *client; // NULL while the seat waits for its resume token.
    uint64_t lost_ns;
    bool lagging, throttled;
    bool saw_end;
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    ls_player_inputs inputs;
    ls_fifo notices; // Recent `notices` messages by tick, to send again after a reconnect.
    bool thin;
} ls_player_slot;

struct ls_match {
    ls_room *room;
    ls_world *world;
    ls_inputs *inputs;
    ls_recording_sink sink; // All zeros if nothing is recorded.
    uint8_t *settings;      // Packed, as they will be from the next tick.
    bool settings_changed;
    uint64_t origin_ns, ticks_since_origin;
    bool waited;
    // After the end, players who are away may return for the result until this time.
    uint64_t awaits_absent_until_ns;
    ls_player_slot *slots; // By seat number, up to the highest ever taken.
    uint32_t slot_count, slot_capacity;
};

// ---- match.c

// The match owns the world from here on.
ls_match *ls_match_create(ls_room *room, ls_world *world);
void ls_match_destroy(ls_match *match);
void ls_match_record(ls_match *match, const ls_recording_sink *sink);
// The next tick is due one period from now.
void ls_match_restart_clock(ls_match *match);
uint64_t ls_match_advance(ls_match *match);
ls_tick_window ls_match_window(const ls_match *match);
bool ls_match_set(ls_match *match, const char *key, const char *text, ls_error *error);

// ---- player_slots.c

// Makes a slot for each seat of a restored world. Occupied ones wait for their resume tokens.
void ls_player_slots_restore(ls_match *match);
// Takes the lowest free slot and returns its seat number, or LS_NO_SEAT if the room is full.
int32_t ls_player_slot_take(ls_match *match, const char *name);
// The seat that a resume token names, or LS_NO_SEAT unless it was issued to the present player.
int32_t ls_player_slot_claim(const ls_match *match, ls_bytes token);
void ls_player_slot_attach(ls_match *match, ls_room_client *client);
void ls_player_slot_send_token(ls_match *match, const ls_room_client *client);
// Takes a closed client out of its slot. `code` decides whether the seat is held or given up.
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
