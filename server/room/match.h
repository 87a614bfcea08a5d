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
    bool unclaimed; // The seat is inherited, and nobody has taken it over.
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    // What the join brings, until it is sealed.
    int team;            // Or LS_DEFAULT_TEAM.
    uint8_t *join_value; // Packed, or NULL.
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
    uint64_t behind_since_ns; // 0 while its ticks are on time.
    // After the end, players who are away may return for the result until this time.
    uint64_t awaits_absent_until_ns;
    ls_player_slot *slots; // By seat number, up to the highest ever taken.
    uint32_t slot_count, slot_capacity;
    ls_accounts accounts;
};

// ---- match.c

// The match owns the world from here on.
ls_match *ls_match_create(ls_room *room, ls_world *world, const ls_accounts *accounts);
void ls_match_destroy(ls_match *match);
void ls_match_record(ls_match *match, const ls_recording_sink *sink);
// The next tick is due one period from now.
void ls_match_restart_clock(ls_match *match);
uint64_t ls_match_advance(ls_match *match);
ls_tick_window ls_match_window(const ls_match *match);
bool ls_match_set(ls_match *match, const char *key, const char *text, ls_error *error);

// ---- kicks.c

bool ls_match_kick(ls_match *match, const ls_kick *kick, ls_error *error);
// Kicks the players whom the game has asked to remove.
void ls_match_obey_removals(ls_match *match);

// ---- accounts.c

// Of the seat's latest player, who may be joining or have left. Empty if that player had none.
const char *ls_match_account(const ls_match *match, ls_player player);
// The seat that the account holds or is joining, or LS_NO_SEAT.
int32_t ls_match_seat_of(const ls_match *match, const char *account);
void ls_match_set_account(ls_match *match, ls_player player, const char *account);
// Voids the seat's resume tokens.
void ls_match_count_takeover(ls_match *match, ls_player player);
bool ls_match_bar(ls_match *match, const char *account, ls_error *error);
// Writes all of them to the recording again.
void ls_match_record_accounts(ls_match *match);

// ---- player_slots.c

// Makes a slot for each seat of a restored world. Occupied ones wait for their resume tokens.
void ls_player_slots_restore(ls_match *match);
ls_player_slot_state ls_player_slot_state_of(const ls_match *match, uint32_t seat);
// The lowest free seat, or LS_NO_SEAT if the room is full.
int32_t ls_player_slot_find_free(const ls_match *match);
// The seat must be free, and the join allowed by the game.
void ls_player_slot_take(ls_match *match, ls_player player, const ls_join *join);
// Adds a joining slot's join to the tick's inputs.
void ls_player_slot_seal_join(ls_match *match, ls_player player);
// The seat that a resume token names, or LS_NO_SEAT unless it was issued to the present player
// since the seat was last taken over.
int32_t ls_player_slot_claim(const ls_match *match, ls_bytes token);
void ls_player_slot_attach(ls_match *match, ls_room_client *client);
void ls_player_slot_send_token(ls_match *match, const ls_room_client *client);
// Takes a closed client out of its slot. `code` decides whether the seat is held or given up.
void ls_player_slot_detach(ls_match *match, const ls_room_client *client, ls_bye_code code,
                           const char *reason);
// For a seat whose player is away.
void ls_player_slot_give_up(ls_match *match, ls_player player, const char *reason);
// Gives up the seats that have been held for too long.
void ls_player_slots_expire(ls_match *match);
// Whether a player who was away at the end may yet come back for the result.
bool ls_player_slots_awaited(const ls_match *match);
uint32_t ls_player_slots_taken(const ls_match *match);

#endif
