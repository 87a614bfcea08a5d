// A client of `duel` in the simulator, which keeps count of its callbacks as a game would see them.
// A callback that breaks the rules, such as a second `entered`, fails the simulation.
#ifndef LS_TESTS_DUEL_PLAYER_H
#define LS_TESTS_DUEL_PLAYER_H

#include "netsim/duel.h"
#include "netsim/netsim.h"

enum { DUEL_MAX_SEEN = 4096, DUEL_FRAME_MS = 5 };

typedef struct duel_player {
    client *who;
    ls_entity seen[DUEL_MAX_SEEN];
    uint32_t seen_count;
    ls_entity pilot;                                     // Its own.
    uint32_t bolts_entered, bolts_left, bolts_destroyed; // Of any shooter.
    uint32_t own_entered;
    ls_entity own_bolt; // The latest.
    uint32_t bangs[DUEL_PLAYERS], echoes[DUEL_PLAYERS];
    uint32_t stages[LS_NOTICE_IS_CANCELLED + 1];
    uint8_t notice_stages[DUEL_MAX_SEEN]; // By number: how many stages have come.
    uint64_t oldest_notice_tick;
} duel_player;

netsim *duel_start(uint64_t seed);
duel_player *duel_add_planned(netsim *sim, client_kind kind, client_plan plan);
duel_player *duel_add(netsim *sim, client_kind kind, uint32_t round_trip_ms);
// Ends the match. Returns the first failure, or "" if each player is left with the server's
// entities and values, and with no notice unsettled.
const char *duel_finish(netsim *sim);
void duel_destroy(netsim *sim);

#define assert_duel_finishes(sim)                                                                  \
    do {                                                                                           \
        assert_string_equal(duel_finish(sim), "");                                                 \
        duel_destroy(sim);                                                                         \
    } while (0)

// Runs the statement that follows for both sources of a prediction.
#define FOR_BOTH_SOURCES(kind) for (client_kind kind = THIN; kind <= SIMULATING; kind++)

ls_predictor *duel_predictor(const duel_player *player);
void duel_hold(duel_player *player, Stick stick);
void duel_order(duel_player *player, ls_value order);
// From the predicted present.
bool duel_read(const duel_player *player, ls_entity entity, const ls_type *type, void *value);
ls_entity duel_pilot_of(const duel_player *player, ls_player seat);
double duel_drawn_x(const duel_player *player, ls_entity entity);

#endif
